"""Shapes, their stored rows, and what is fitted on them before any query."""
