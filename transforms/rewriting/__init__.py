"""
How passes edit a graph. Start at `rewriter.py`, the `GraphRewriter` that all of them
use, and at `patterns.py`, which applies rules with it.
"""
