"""Kernels, layouts, the simulated AICPU and the graph runner."""
