"""From the ge dialect to MLIR's own dialects."""

PASSES: tuple[str, ...] = ()
