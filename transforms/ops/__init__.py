"""Passes that hold each node to its op's definition."""

PASSES: tuple[str, ...] = ("prepare-for-atc",)
