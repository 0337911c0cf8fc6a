"""Write meshes as OBJ or OFF."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from shapefilter.errors import unknown_choice
from shapefilter.storage.atomic import atomic_write


def save_mesh(path: str | os.PathLike, vertices: ArrayLike, faces: ArrayLike) -> None:
    """Write (n, 3) `vertices` and (m, k) `faces`, numbered from 0, as the extension says."""
    points, rows = np.asarray(vertices, np.float64), np.asarray(faces, np.int64)
    vertex, face = "%r %r %r\n", " %d" * rows.shape[1] + "\n"
    ending = Path(path).suffix.lower()
    if ending == ".obj":
        header, vertex, face, rows = "", f"v {vertex}", f"f{face}", rows + 1
    elif ending == ".off":
        header, face = f"OFF\n{len(points)} {len(rows)} 0\n", f"{rows.shape[1]}{face}"
    else:
        raise unknown_choice("extension for a saved mesh", ending, (".obj", ".off"))
    with atomic_write(path, durable=False) as file:
        file.write(header.encode())
        for line, table in ((vertex, points), (face, rows)):
            file.write((line * len(table) % tuple(table.ravel().tolist())).encode())
