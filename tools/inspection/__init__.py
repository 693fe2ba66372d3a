"""The subcommands of `ge-inspect`, and how they show their answers."""
