"""GE's files and MLIR text, in and out. `files` is the way in."""
