"""Read one skeleton sequence, as (frames, people, joints, 3) with NaN where nothing was tracked."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.skeleton.cells import Row, is_missing, is_number, read_rows, read_text, to_numbers
from shapefilter.skeleton.spellings import word_key
from shapefilter.skeleton.tables import has_header
from shapefilter.skeleton.tracks import Track, join_tracks

SUFFIXES = (".csv", ".npy", ".skeleton", ".txt")
SBU_NAME = "skeleton_pos.txt"
MAX_PEOPLE, MAX_JOINTS, MAX_POINTS = 8, 1024, 20_000_000
_MAX_COORDINATE = 1e12
_SBU_SHAPE = (2, 15, 3)
_NTU_PEOPLE, _NTU_BODY_FIELDS, _NTU_JOINT_FIELDS = 2, 10, 12
_COUNTER = re.compile(r"|id|index|frames?|t|time|timestamp|(frame|time)[ _(].*", re.IGNORECASE)
_AXIS = re.compile(r"(?:^|[^a-zA-Z])([xyzXYZ])(?![a-zA-Z])|[a-z]([XYZ])(?![a-zA-Z])")


class NobodyTracked(ShapefilterError):
    """The file is well formed, but no frame of it holds a skeleton."""


def read_sequence(path: str | os.PathLike, *, people: int = 1) -> np.ndarray:
    """Read an SBU `.txt`, NTU RGB+D `.skeleton`, `.npy` or `.csv` file.

    `people` says how many people share a row of a CSV file that has one row for each frame.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise ShapefilterError(f"{path}: {unknown_choice('skeleton format', suffix, SUFFIXES)}")
    readers = {".npy": _read_npy, ".skeleton": _read_ntu, ".txt": _read_sbu}
    points = _read_csv(path, people) if suffix == ".csv" else readers[suffix](path)
    return as_sequence(points, path)


def as_sequence(points: object, name: object) -> np.ndarray:
    """Check an array of (frames, people, joints, 3), or of (frames, joints, 3) for one person."""
    array = np.asarray(points)
    if array.dtype.kind not in "fiu" or array.ndim not in (3, 4) or array.shape[-1] != 3:
        raise ShapefilterError(
            f"{name}: expected numbers shaped (frames, people, joints, 3) or (frames, joints, 3), "
            f"not {array.dtype} shaped {array.shape}"
        )
    array = array[:, None] if array.ndim == 3 else array
    frames, people, joints, _ = array.shape
    _check_size(frames, people, joints, name)
    array = np.array(array, float)
    wild = np.abs(array) > _MAX_COORDINATE
    if wild.any():
        raise ShapefilterError(
            f"{name}, frame {np.argwhere(wild)[0, 0] + 1}: a coordinate is {array[wild][0]}"
        )
    if not np.nan_to_num(array)[~np.isnan(array).any(3)].any():
        raise NobodyTracked(f"{name}: nobody is tracked in any frame")
    return array


def _check_size(frames: int, people: int, joints: int, name: object) -> None:
    if people > MAX_PEOPLE or joints > MAX_JOINTS or frames * people * joints > MAX_POINTS:
        raise ShapefilterError(
            f"{name}: {frames} frames of {people} people with {joints} joints. The limits are "
            f"{MAX_PEOPLE} people, {MAX_JOINTS} joints and {MAX_POINTS:,} points in all."
        )


def _read_npy(path: str | os.PathLike) -> np.ndarray:
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise ShapefilterError(f"{path}: {error.strerror or error}") from error
    except (ValueError, EOFError) as error:
        raise ShapefilterError(f"{path}: damaged, or not an NPY array ({error})") from error


def _read_sbu(path: str | os.PathLike) -> np.ndarray:
    """Rows of a frame number and 2 x 15 x 3 image-like coordinates, which become metres."""
    rows, separator = read_rows(path, points=True)
    line, cells = rows[0]
    if len(cells) != 1 + np.prod(_SBU_SHAPE):
        raise ShapefilterError(
            f"{path}, line {line}: {len(cells)} values, where an SBU file has 91. "
            "Name a plain table of coordinates .csv."
        )
    points = _coordinates(rows, list(range(1, len(cells))), separator, path).reshape(
        -1, *_SBU_SHAPE
    )
    metres = points * [-2.56, -1.92, 1.28] + [1.28, 0.96, 0]
    return np.where(points.any(3, keepdims=True), metres, np.nan)


def _read_ntu(path: str | os.PathLike) -> np.ndarray:
    """Bodies are followed by id and place. The two that move most stay; others are furniture."""
    lines = _numbered_fields(read_text(path))

    def take(fields: int, what: str, used: int = 1) -> Row:
        line, cells = next(lines, (0, []))
        if not line:
            raise ShapefilterError(f"{path}: the file ends where {what} should be")
        if len(cells) != fields:
            raise ShapefilterError(
                f"{path}, line {line}: {len(cells)} values, where {what} has {fields}"
            )
        return line, cells[:used]

    def count(what: str) -> int:
        line, (cell,) = take(1, what)
        if not (cell.isdecimal() and len(cell) < 10):
            raise ShapefilterError(f"{path}, line {line}: {cell[:40]!r} is not {what}")
        return int(cell)

    frames, joints = count("the frame count"), 0
    tracks: dict[str, Track] = {}
    for frame in range(frames):
        for _ in range(count("a body count")):
            line, (body,) = take(_NTU_BODY_FIELDS, "a body")
            found = count("a joint count")
            if not found or found != (joints := joints or found):
                raise ShapefilterError(f"{path}, line {line + 1}: a body with {found} joints")
            rows = [take(_NTU_JOINT_FIELDS, "a joint", 3) for _ in range(joints)]
            tracks.setdefault(body, {})[frame] = _ntu_joints(rows, path)
    for line, _ in lines:
        raise ShapefilterError(f"{path}, line {line}: more data after the last of {frames} frames")

    def movement(track: Track) -> float:
        return len(track) * np.nan_to_num(np.std(list(track.values()), axis=0)).sum()

    kept = sorted(join_tracks(tracks.values()), key=movement, reverse=True)[:_NTU_PEOPLE]
    _check_size(frames, len(kept), joints, path)
    points = np.full((frames, len(kept), joints, 3), np.nan)
    for person, track in enumerate(kept):
        points[list(track), person] = list(track.values())
    return points


def _numbered_fields(text: str) -> Iterator[Row]:
    return ((n, line.split()) for n, line in enumerate(text.split("\n"), 1) if line.strip())


def _ntu_joints(rows: list[Row], path: str | os.PathLike) -> np.ndarray:
    try:
        return np.array([cells for _, cells in rows], float)  # NaN marks a lost joint
    except ValueError:
        return _coordinates(rows, [0, 1, 2], " ", path, "xyz")


def _read_csv(path: str | os.PathLike, people: int) -> np.ndarray:
    rows, separator = read_rows(path, points=True)
    if {"frame", "joint", "x", "y", "z"} <= {name.casefold() for name in rows[0][1]}:
        return _from_joint_rows(rows, separator, path)

    header = rows.pop(0)[1] if has_header(rows) else []
    if not rows:
        raise ShapefilterError(f"{path}: no rows of numbers")
    kept = list(range(len(rows[0][1])))
    _check_row_is_frame(header, rows, path)
    if header:
        kept = [column for column in kept if not _COUNTER.fullmatch(header[column])]
        _check_axis_order([header[column] for column in kept], path)
    values = _coordinates(rows, kept, separator, path)
    if values.shape[1] % 3 == 1 and values.shape[1] > 1:
        # A frame number or a time. Recorders repeat some, and each row is still a new pose.
        for step in np.flatnonzero(np.diff(values[:, 0]) < 0):
            raise ShapefilterError(
                f"{path}, line {rows[step + 1][0]}: the first column goes down, so it is no frame "
                "number. Sort the rows, or remove the column that is not an x, y or z."
            )
        values = values[:, 1:]
    elif not header and values.shape[1] % 3 == 0 and _starts_with_counter(values):
        raise ShapefilterError(
            f"{path}: the first column is a frame number, so a column of x, y or z is missing or "
            "empty. Restore it, or add a header."
        )
    if people < 1 or not values.size or values.shape[1] % (3 * people):
        raise ShapefilterError(
            f"{path}: {values.shape[1]} columns are not x, y, z for each joint of {people} "
            "person(s), after an optional frame number. Check the columns, or set people."
        )
    return values.reshape(len(values), people, -1, 3)


def _starts_with_counter(values: np.ndarray) -> bool:
    """Whether the first column rises in whole numbers, beside columns of fractions."""
    first, fractions = values[:, 0], (values % 1 > 0).any(0)
    rises = len(values) > 2 and (np.diff(first) >= 0).all() and first[-1] > first[0]
    return bool(rises and not fractions[0] and fractions[1:].all())


def _check_row_is_frame(header: list[str], rows: list[Row], path: str | os.PathLike) -> None:
    """Refuse a table with a row for each joint, which would pass for one or two joints."""
    columns = list(zip(*(cells for _, cells in rows), strict=True))
    if header:
        counters = [c for c, name in enumerate(header) if _COUNTER.fullmatch(name)]
        axes = sum(bool(_AXIS.search(name)) for name in header)
        others = len(header) - len(counters)
        narrow, unknown = 3 in (axes, others), axes == 3 < others
    else:
        keys = columns[:-3] or [("",)]
        narrow, unknown, counters = len(columns) <= 6, False, [0]
        narrow &= len(columns) == 4 or all(cell.isdecimal() for key in keys for cell in key)
    if unknown or (narrow and any(2 * len(set(columns[c])) <= len(rows) for c in counters)):
        raise ShapefilterError(
            f"{path}: this looks like a row for each joint. That needs a header with the columns "
            "frame, joint, x, y and z, and person if there are several."
        )


def _check_axis_order(columns: list[str], path: str | os.PathLike) -> None:
    """Where the header names the axes, they must run x, y, z for one joint after another."""
    axes = ["".join(found[-1]).lower() if (found := _AXIS.findall(c)) else "" for c in columns]
    if {"x", "y"} <= set(axes):
        for index, (name, axis) in enumerate(zip(columns, axes, strict=True)):
            if axis != "xyz"[index % 3]:
                raise ShapefilterError(
                    f"{path}: column {name!r} stands where {'xyz'[index % 3]} should. "
                    "Columns must run x, y, z for one joint after another."
                )


def _coordinates(
    rows: list[Row], columns: list[int], separator: str, path: str | os.PathLike, names: str = ""
) -> np.ndarray:
    """The numbers in these columns. An empty cell or NaN is a joint that was not tracked."""
    cells = [[row[column] for column in columns] for _, row in rows]
    lost = np.array([[is_missing(cell) for cell in row] for row in cells], bool)
    for row, column in np.argwhere(lost):
        cells[row][column] = "0"
    numbered = [(line, row) for (line, _), row in zip(rows, cells, strict=True)]
    values = to_numbers(numbered, names or [str(column + 1) for column in columns], path, separator)
    return np.where(lost, np.nan, values)


def _from_joint_rows(rows: list[Row], separator: str, path: str | os.PathLike) -> np.ndarray:
    """One row for each frame, person and joint, in any order. Absent rows are untracked."""
    (_, header), *rows = rows
    if not rows:
        raise ShapefilterError(f"{path}: no rows of numbers")
    position = {name.casefold(): column for column, name in enumerate(header)}

    def ranks(name: str) -> np.ndarray:
        """People and joints may be words, which rank alphabetically."""
        keys = [(line, [row[position[name]] if name in position else "0"]) for line, row in rows]
        if name == "frame" or is_number(keys[0][1][0]):
            values = to_numbers(keys, [repr(name)], path, separator)[:, 0]
        else:
            values = np.array([word_key(key) for _, (key,) in keys])
        return np.unique(values, return_inverse=True)[1]

    index = [ranks(name) for name in ("frame", "person", "joint")]
    seen: Counter[tuple] = Counter()
    turns = np.empty(len(rows), int)
    for row, key in enumerate(zip(*index, strict=True)):
        turns[row] = seen[key]
        seen[key] += 1
    if 2 * len(set(index[0][turns > 0])) > index[0].max():  # too often for a recorder's slip
        raise ShapefilterError(
            f"{path}, line {rows[np.argmax(turns > 0)][0]}: this frame, person and joint came "
            "before, as in most frames. Several people need a column named person."
        )
    index[0] = np.unique(index[0] * len(rows) + turns, return_inverse=True)[1]
    frames, people, joints = (int(codes.max()) + 1 for codes in index)
    _check_size(frames, people, joints, path)
    points = np.full((frames, people, joints, 3), np.nan)
    points[tuple(index)] = _coordinates(rows, [position[a] for a in "xyz"], separator, path)
    return points
