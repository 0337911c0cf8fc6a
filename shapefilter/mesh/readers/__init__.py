"""One module a format. Each has `read(data, source) -> Polygons`, and may alter `data`."""
