"""SVDD and the one-class SVM with learned kernel weights. Knows only kernels and vectors."""
