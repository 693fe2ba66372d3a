"""Whether a pass kept what a graph does."""
