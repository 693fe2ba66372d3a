"""A model of how atc chooses element types and formats."""

PASSES: tuple[str, ...] = (
    "assign-precision",
    "insert-conversions",
)
