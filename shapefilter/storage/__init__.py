"""Atomic, versioned files and the content-addressed cache."""
