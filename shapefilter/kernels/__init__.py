"""Kernels between shapes: bags of paths on their Reeb graphs, and whole-shape kernels."""
