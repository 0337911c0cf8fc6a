"""The index: a collection's descriptions, kept on disk and in step with its files."""
