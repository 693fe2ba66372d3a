"""From the ge dialect to MLIR's own dialects."""

PASSES: tuple[str, ...] = ("convert-ge-to-linalg",)
