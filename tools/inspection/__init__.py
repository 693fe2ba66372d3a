"""The subcommands of `ge-inspect`. Each is a module here that defines `run`."""
