"""The structure of an Extended Reeb graph: connected pieces of a function's bands."""

import numpy as np

from shapefilter.jit import compiled
from shapefilter.mesh.sets import numbered, root, singletons, unite

BANDS = 8
MAX_NODES = 48
_SPECK = 0.003  # a piece with a smaller share of the area merges into a neighbour
_ENDS = np.array([_SPECK, 1 - _SPECK], np.float32)
_NARROWEST = 0.08  # bands are never thinner, so a nearly constant function gives one node


def band_numbers(values: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Cut the range into equal bands. Floaters beyond it fall into the end bands."""
    order = values.argsort()
    low, high = values[order[areas[order].cumsum().searchsorted(_ENDS)]].tolist()
    count = min(max(int((high - low) / _NARROWEST), 1), BANDS)
    bands = (values - low) * (count / max(high - low, _NARROWEST))
    return np.minimum(np.maximum(bands, 0), count - 1).astype(np.int32)


@compiled
def band_pieces(
    band: np.ndarray, areas: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's node, and the (nodes, nodes) adjacency matrix of a connected graph."""
    parent = singletons(len(band))
    crossing = np.empty(len(edges), np.int32)
    crossings = 0
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        if band[a] != band[b]:
            crossing[crossings] = edge
            crossings += 1
        elif parent[a] != parent[b]:
            unite(parent, a, b)
    piece, pieces = numbered(parent)
    size, level = np.zeros(pieces), np.zeros(pieces, np.int32)
    for cell in range(len(band)):
        size[piece[cell]] += areas[cell]
        level[piece[cell]] = band[cell]
    ends = np.empty((crossings, 2), np.int32)
    for k in range(crossings):
        ends[k, 0], ends[k, 1] = piece[edges[crossing[k], 0]], piece[edges[crossing[k], 1]]

    merged = singletons(pieces)
    for remaining in range(pieces, 1, -1):
        speck = host = -1
        for other in range(pieces):
            if merged[other] == other and (speck < 0 or size[other] < size[speck]):
                speck = other
        if size[speck] >= _SPECK and remaining <= MAX_NODES:
            break
        for k in range(crossings):
            a, b = root(merged, ends[k, 0]), root(merged, ends[k, 1])
            other = int(a + b - speck)
            if a != b and speck in (a, b) and (host < 0 or size[other] > size[host]):
                host = other
        unite(merged, np.int32(speck), np.int32(host))
        size[min(speck, host)], level[min(speck, host)] = size[speck] + size[host], level[host]

    # An edge that skips a band is an artefact of the cell size, unless nothing else connects.
    node, nodes = numbered(merged)
    adjacent, linked = np.zeros((nodes, nodes), np.bool_), singletons(nodes)
    for skipping in (False, True):
        for k in range(crossings):
            a, b = node[ends[k, 0]], node[ends[k, 1]]
            if a == b or adjacent[a, b]:
                continue
            step = abs(level[root(merged, ends[k, 0])] - level[root(merged, ends[k, 1])])
            if (step != 1) == skipping and (unite(linked, a, b) or not skipping):
                adjacent[a, b] = adjacent[b, a] = True
    for cell in range(len(band)):
        piece[cell] = node[piece[cell]]
    return piece, adjacent
