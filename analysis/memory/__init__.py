"""The memory model of docs/memory.md, and the conflicts that it shows in a graph."""

from xdsl_ge.analysis.memory.conflicts import Conflict, find_conflicts

__all__ = ["Conflict", "find_conflicts"]
