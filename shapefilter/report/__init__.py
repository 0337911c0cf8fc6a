"""Thumbnails, plots and HTML reports."""
