"""ONNX models as GE graphs. `converter.py` says how to add an op."""
