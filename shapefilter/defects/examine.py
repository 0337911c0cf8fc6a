"""From a whole mesh to its findings."""

import numpy as np

from shapefilter.defects.build import build_of
from shapefilter.defects.fabric import Fabric
from shapefilter.defects.findings import Amount, Findings
from shapefilter.defects.holes import holes
from shapefilter.defects.pieces import islands, pieces_apart, specks
from shapefilter.defects.texture import texture
from shapefilter.mesh import Mesh
from shapefilter.mesh.plates import plates
from shapefilter.mesh.sample import draw
from shapefilter.mesh.subject import subject_of

_SAMPLES = 2048


def examine(mesh: Mesh, up: str) -> Findings:
    """All but the floor and the specks is measured on the object alone."""
    subject, whole = subject_of(mesh, up), Fabric.of(mesh)
    floor = float(whole.areas @ subject.floor / whole.areas.sum())
    fabric = whole if subject.mesh is mesh else Fabric.of(subject.mesh)
    plate = bool(plates(*draw(fabric.vertices, fabric.faces, _SAMPLES)[:2]))
    loose, build = specks(whole, subject), build_of(subject.mesh, up)
    if len(mesh.vertices) == mesh.faces.size:  # A cloud's skin, whose seams and facets mean nothing
        return Findings(floor, plate, loose, Amount(), Amount(), 0.0, 0.0, build)
    used, grounded = np.zeros((2, len(mesh.vertices)), bool)
    used[mesh.faces[~subject.floor & (subject.speck == 0)]] = True
    grounded[mesh.faces[subject.floor]] = True
    if fabric.is_even:
        loose, apart = loose + islands(fabric, grounded[used]), Amount()
    else:
        apart = pieces_apart(fabric)
    return Findings(
        floor, plate, loose, apart, holes(fabric, grounded[used]), *texture(fabric), build
    )
