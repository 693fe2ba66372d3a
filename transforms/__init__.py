"""One pass to a file, and the graph edits that they share."""
