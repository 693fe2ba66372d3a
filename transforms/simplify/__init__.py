"""Passes that make a graph smaller, and keep its results."""

PASSES: tuple[str, ...] = ("ge-cse",)
