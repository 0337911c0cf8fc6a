"""One module or package a format.

Each has `read(data, source) -> Polygons`, which may alter `data`. A format whose header has counts
adds `check_counts(start, source)`, and one that links to other files `locate_companions(source)`.
"""
