"""GE's five passes, the rewriter and the pass manager. Other passes are in folders."""

PASSES: tuple[str, ...] = (
    "ge-pipeline",
    "aicpu-constant-folding",
    "merge-input-memcpy",
    "same-transdata-breadth-fusion",
    "subgraph",
    "memcpy-addr-async",
)
