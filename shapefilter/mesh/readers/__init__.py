"""One module or package a format.

Each has `read(data, source)`, which may alter `data`. It gives `Polygons`, or (n, 3) points if the
file itself shows that it was saved without faces. A format whose header has counts adds
`check_counts(start, source)`, and one that links to other files `locate_companions(source)`.
"""
