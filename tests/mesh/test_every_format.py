"""Each kind of awkwardness and of fault, crossed with every format and random spellings."""

import gzip

import numpy as np
import pytest

from shapefilter.mesh import MeshError
from tests.mesh import writers
from tests.mesh.writers import EXTENSIONS, TRIANGLES_ONLY, area, is_closed, load, prism, volume


@pytest.fixture(params=EXTENSIONS, ids=lambda writer: writer.__name__)
def writer(request):
    return request.param


@pytest.fixture
def read(writer, tmp_path):
    return lambda *mesh: load(tmp_path, f"m.{EXTENSIONS[writer]}", writer(*mesh))


def solids(writer, count):
    for seed in range(count):
        rng = np.random.default_rng(seed)
        yield rng, *prism(rng, triangles=writer in TRIANGLES_ONLY or seed % 3 == 2)


def test_round_trip(writer, read):
    for rng, vertices, faces, true_area, true_volume in solids(writer, 80):
        mesh = read(vertices, faces, rng)
        assert (area(mesh), volume(mesh)) == pytest.approx((true_area, true_volume), rel=1e-12)
        assert len(mesh.vertices) == len(vertices) and is_closed(mesh)


def test_soup_with_repeated_reversed_and_degenerate_faces(writer, read):
    for rng, vertices, faces, true_area, _ in solids(writer, 15):
        faces = [*faces, *(np.roll(f[::-1], rng.integers(9)) for f in faces), *faces[:3], [0, 0, 1]]
        soup = np.vstack([*(vertices[face] for face in faces), [1e9, np.nan, 0]])
        ends = np.cumsum([len(face) for face in faces])
        mesh = read(soup, np.split(np.arange(ends[-1]), ends[:-1]), rng)
        assert area(mesh) == pytest.approx(true_area, rel=1e-12)
        assert len(mesh.vertices) == len(vertices) and is_closed(mesh)


@pytest.mark.parametrize(("scale", "shift"), [(2.0**-32, 0), (2.0**32, 0), (1, 2.0**17)])
def test_units_and_offsets(writer, read, scale, shift):
    for rng, vertices, faces, true_area, _ in solids(writer, 6):
        mesh = read(vertices * scale + shift, faces, rng)
        assert area(mesh) / scale**2 == pytest.approx(true_area, rel=1e-8)
        assert is_closed(mesh)


def test_gzip_and_upper_case_names(writer, tmp_path):
    for rng, vertices, faces, true_area, _ in solids(writer, 2):
        name = f"M.{EXTENSIONS[writer]}".upper() + writers.pick(rng, "", ".gz")
        packed = gzip.compress(writer(vertices, faces, rng))
        assert area(load(tmp_path, name, packed)) == pytest.approx(true_area)
        with pytest.raises(MeshError, match="gzip data is truncated"):
            load(tmp_path, name, packed[:-5])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_non_finite_vertex(writer, read, value):
    for rng, vertices, faces, *_ in solids(writer, 6):
        vertices[rng.integers(len(vertices)), rng.integers(3)] = value
        with pytest.raises(MeshError, match="NaN or infinite"):
            read(vertices, faces, rng)


def test_no_faces_or_no_area(writer, read):
    for rng, vertices, faces, *_ in solids(writer, 6):
        with pytest.raises(MeshError, match="no faces"):
            read(vertices, [], rng)
        with pytest.raises(MeshError, match="no area"):
            read(vertices[:, :1] * [1, 2, -3], faces, rng)


@pytest.mark.parametrize("writer", [w for w, name in EXTENSIONS.items() if name != "stl"])
@pytest.mark.parametrize("index", [9999, -9999])
def test_index_out_of_range(writer, read, index):
    for rng, vertices, faces, *_ in solids(writer, 6):
        with pytest.raises(MeshError, match="vertex index"):
            read(vertices, [*faces, [0, 1, index]], rng)


@pytest.mark.parametrize("writer", [w for w in EXTENSIONS if w is not writers.obj])
def test_truncation(writer, tmp_path):
    for rng, vertices, faces, *_ in solids(writer, 10):
        data = writer(vertices, faces, rng)
        for end in rng.integers(len(data) * 0.75, size=15):
            with pytest.raises(MeshError):
                load(tmp_path, f"m.{EXTENSIONS[writer]}", data[:end])


def test_damaged_bytes_give_a_mesh_or_a_refusal(writer, tmp_path):
    refused = 0
    for rng, vertices, faces, *_ in solids(writer, 60):
        data = np.frombuffer(writer(vertices, faces, rng), np.uint8).copy()
        data[rng.integers(len(data), size=20)] = rng.integers(256, size=20)
        try:
            assert area(load(tmp_path, f"m.{EXTENSIONS[writer]}", data.tobytes())) > 0
        except MeshError:
            refused += 1
    assert refused
