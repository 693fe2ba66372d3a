"""Passes that check, add and remove copies by the memory model."""

PASSES: tuple[str, ...] = ("check-memory", "resolve-memory-conflicts", "elide-copies")
