"""Shape inference: what can be known of each tensor before the graph runs."""
