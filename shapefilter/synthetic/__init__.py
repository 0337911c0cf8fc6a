"""Seeded generators of shapes and other sample data."""
