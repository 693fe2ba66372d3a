"""GE's own files: ge_proto text, .air and .om."""
