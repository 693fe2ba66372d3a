"""A small array library, much like numpy, whose functions emit upstream MLIR."""
