"""Skeleton sequences and vector tables: reading them, and describing a sequence as a vector."""
