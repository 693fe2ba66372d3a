"""The memory model of docs/memory.md, and the conflicts that it shows in a graph."""
