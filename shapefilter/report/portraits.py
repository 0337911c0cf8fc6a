"""What a page shows of one shape: a thumbnail, and a small model to turn with its six graphs."""

import base64
import gzip
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from shapefilter.collection.sources import Source, mesh_of, object_of, standing
from shapefilter.drawing.render import thumbnail
from shapefilter.drawing.view import View
from shapefilter.features.dictionary import ALGORITHM
from shapefilter.mesh import Mesh
from shapefilter.mesh.coarsen import coarsen
from shapefilter.mesh.subject import Subject, some_faces, subject_of
from shapefilter.reeb.export import to_networkx
from shapefilter.reeb.graphs import analyse
from shapefilter.threads import one_thread

VERSION = (ALGORITHM, 2)  # in cache keys: raise the number when portraits change
MODEL_RADIUS = 2000  # a model's coordinates are whole numbers, within this distance of zero
DETAILED_FACES = 12_000
THUMBNAIL_SIZE = 256


class Portrait(NamedTuple):
    """`thumbnail` is a WebP file, and `model` is what viewer.js reads."""

    thumbnail: bytes
    model: str
    faces: int  # of the whole mesh

    def arrays(self) -> dict[str, np.ndarray]:
        """As the cache keeps it."""
        thumbnail, model = (
            np.frombuffer(x, np.uint8) for x in (self.thumbnail, self.model.encode())
        )
        return {"thumbnail": thumbnail, "model": model, "faces": np.array(self.faces)}

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray]) -> "Portrait":
        """The reverse of `arrays`."""
        thumbnail, model = arrays["thumbnail"].tobytes(), arrays["model"].tobytes().decode()
        return cls(thumbnail, model, int(arrays["faces"]))


def portrait(source: Source, up: str, max_faces: int) -> Portrait:
    """Read a shape and draw it. The model's x runs right, y down and z away from the viewer.

    The model is framed on the object. Its last faces are the floor and the specks, if any.
    """
    whole = mesh_of(source)
    with one_thread():
        subject = subject_of(whole, up)
        mesh, upright = subject.mesh, standing(source, subject.mesh, up)
        graphs = to_networkx(analyse(mesh, upright))
        small, own_faces = _coarsened(whole, subject, max_faces)
        view = View.of(mesh, up=upright, elevation=0)
        picture = thumbnail(mesh, THUMBNAIL_SIZE, upright)
    centre = np.array([view.size / 2, view.size / 2, 0])
    scale = MODEL_RADIUS / np.linalg.norm(view.project(mesh.vertices) - centre, axis=1).max()

    def placed(points: Any) -> np.ndarray:
        return np.rint((view.project(points) - centre) * scale).astype(int)

    # In the order of first use, vertices and their numbers change by small steps, which pack well.
    used = small.faces.ravel()[np.sort(np.unique(small.faces, return_index=True)[1])]
    numbers = np.zeros(len(small.vertices), int)
    numbers[used] = np.arange(len(used))
    model = {
        "radius": MODEL_RADIUS,
        "steps": np.diff(placed(small.vertices[used]).T, prepend=0).tolist(),
        "cornerSteps": np.diff(numbers[small.faces].ravel(), prepend=0).tolist(),
        "ownFaces": own_faces,
        "placing": (scale * np.c_[view.matrix, view.offset - centre]).tolist(),  # from the file
        "graphs": {
            name: {
                "points": placed([[n[axis] for axis in "xyz"] for n in g.nodes.values()]).tolist(),
                "kinds": [node["kind"] for node in g.nodes.values()],
                "edges": list(g.edges),
            }
            for name, g in graphs.items()
        },
    }
    return Portrait(picture, packed(model), len(whole.faces))


def _coarsened(whole: Mesh, subject: Subject, max_faces: int) -> tuple[Mesh, int]:
    """The object and then the rest, and the number of the object's faces."""
    if subject.mesh is whole:
        small = coarsen(whole, max_faces)
        return small, len(small.faces)
    rest = coarsen(some_faces(whole, subject.floor | (subject.speck > 0)), max_faces // 4)
    own = coarsen(subject.mesh, max_faces - len(rest.faces))
    faces = np.r_[own.faces, rest.faces + len(own.vertices)]
    return Mesh(np.r_[own.vertices, rest.vertices], faces), len(own.faces)


def thumbnail_of(source: Source, size: int, up: str) -> bytes:
    """Read a shape and draw only its object's thumbnail."""
    mesh = object_of(source, up)
    return thumbnail(mesh, size, standing(source, mesh, up))


def packed(value: Any) -> str:
    """JSON, gzipped and in base 64, which is also safe anywhere in HTML."""
    text = json.dumps(value, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Each path's file name, with as many of its folders as it takes to tell it from the others."""
    waiting, short, depth = {name: PurePath(name).parts for name in names}, {}, 1
    while waiting:
        counts = Counter(parts[-depth:] for parts in waiting.values())
        for name, parts in list(waiting.items()):
            if counts[parts[-depth:]] == 1 or depth >= len(parts):
                short[name] = str(PurePath(*waiting.pop(name)[-depth:]))
        depth += 1
    return short
