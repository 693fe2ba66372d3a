"""Further ops."""
