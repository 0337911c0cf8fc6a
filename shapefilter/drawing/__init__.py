"""Shaded pictures of meshes, for people and for the vision model."""
