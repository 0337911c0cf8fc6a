"""From a mesh to its rows: the kernel dictionary, its features and the exact kernels."""
