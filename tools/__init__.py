"""The commands, the Python API and the `xdsl.universe` entry point."""
