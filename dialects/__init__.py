"""The `ge` dialect, and the diagnostics that everything built on it reports through."""
