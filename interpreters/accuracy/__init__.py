"""Measures how far the numbers of one form of a model are from another's, and why."""
