"""Labelled sets, protocols and metrics."""
