"""GE's five passes and the pass manager. Other passes are in folders, by family."""

PASSES: tuple[str, ...] = (
    "ge-pipeline",
    "aicpu-constant-folding",
    "merge-input-memcpy",
    "same-transdata-breadth-fusion",
    "subgraph",
    "memcpy-addr-async",
)
