"""Batches of shapes, such as the output of generators or checkpoints, side by side."""
