"""What is measured on one normalised sequence, (frames, people, joints, 3) in body radii."""

import itertools

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import gaussian_filter1d, median_filter

_MAX_FRAMES = 256
_DISTANCE_JOINTS = 20
_CONTACT_SOFTNESS = 0.3  # body radii
_STEPS = 32
_PATH_SHARE = 0.5  # of the clock that follows movement; the rest follows the frames
_CHUNK_WIDTH = 0.6  # a soft chunk's standard deviation, in chunks
_PLACES, _PLACE_WIDTH = np.linspace(-2, 2, 9), 0.4  # body radii from the body's centre
_HEADINGS = np.vstack([np.eye(3), -np.eye(3), [*itertools.product((-1, 1), repeat=3)] / np.sqrt(3)])
_VELOCITY_WEIGHT, _TIME_WEIGHT = 1 / 6, 0.3  # to the size of a joint's displacement
_STILL = 1e-3  # less movement than this is rounding, not to be magnified


def chunk_means(values: np.ndarray, chunks: int) -> np.ndarray:
    """(frames, ...) -> (chunks, ...): the mean over each of `chunks` equal spans of time.

    A frame that straddles two spans counts in both, by its share. So no span is empty, even with
    fewer frames than chunks, and repeating every frame changes nothing.
    """
    frames = len(values)
    edges = np.linspace(0, frames, chunks + 1)
    whole = np.minimum(edges.astype(int), frames - 1)
    flat = values.reshape(frames, -1)
    integral = (np.cumsum(flat, 0) - flat)[whole] + (edges - whole)[:, None] * flat[whole]
    return (np.diff(integral, axis=0) * (chunks / frames)).reshape(chunks, *values.shape[1:])


def paper_measures(points: np.ndarray, chunks: int) -> list[np.ndarray]:
    """The paper's description: each joint's mean position in each chunk, joint after joint."""
    return [np.moveaxis(chunk_means(points, chunks), 0, 2)]


def full_measures(points: np.ndarray, chunks: int) -> list[np.ndarray]:
    """Positions, poses, motion and distances by chunk, and extremes over the whole sequence."""
    if len(points) > _MAX_FRAMES:
        points = chunk_means(points, _MAX_FRAMES)
    frames, people = points.shape[:2]
    pose = points - points.mean(2, keepdims=True)
    velocity = np.gradient(points, axis=0) * frames if frames > 1 else np.zeros_like(points)
    speed = np.sqrt(np.linalg.norm(velocity, axis=3))
    limbs, contact = _distances(points)

    series = [points, pose, points - points.mean(0), velocity, speed, limbs]
    overall = [points.std(0), np.stack([pose.min(0), pose.max(0)])]
    if people > 1:
        series.append(contact)
        overall.append(contact.min(0))
    return [chunk_means(values, chunks) for values in series] + overall


def motion_measures(points: np.ndarray, chunks: int) -> list[np.ndarray]:
    """For each joint: where it stays, which ways it moves, and the shape of its path.

    Histograms keep what a mean would cancel, such as a wave to and fro. Movement is scaled to one
    total, so that the vigour of a performer does not count.
    """
    points = even_pace(points)
    time = (np.arange(_STEPS) + 0.5) / _STEPS
    apart = (time * chunks - np.arange(chunks)[:, None] - 0.5) / _CHUNK_WIDTH
    weights = np.exp(-np.square(apart) / 2)
    weights /= weights.sum(1, keepdims=True)

    def by_chunk(values: np.ndarray) -> np.ndarray:
        return np.tensordot(weights, values, 1)

    pose = points - points.mean(2, keepdims=True)
    places = np.exp(-np.square((pose[..., None] - _PLACES) / _PLACE_WIDTH))
    velocity = np.gradient(points, time, axis=0)
    speed = np.linalg.norm(velocity, axis=3, keepdims=True)
    headings = np.square(np.maximum(velocity @ _HEADINGS.T, 0)) / (speed + _STILL)
    measures = [
        np.sqrt(by_chunk(places)),
        _unit(np.sqrt(by_chunk(headings))),
        _unit(_path_shapes(points, velocity)),
    ]
    if points.shape[1] > 1:
        _, contact = _distances(points)
        measures += [by_chunk(contact), contact.min(0)]
    return measures


def even_pace(points: np.ndarray) -> np.ndarray:
    """A fixed number of frames, without one-frame glitches, and with the waits cut short."""
    points = median_filter(points, 3, mode="nearest", axes=0)
    if not 1 < len(points) <= _MAX_FRAMES:
        points = chunk_means(points, _MAX_FRAMES)
    frames = len(points)
    blur = max(frames / _STEPS, 0.5)
    smooth = gaussian_filter1d(points.reshape(frames, -1), blur, axis=0, mode="nearest")
    moved = np.linalg.norm(np.diff(smooth, axis=0), axis=1)
    ticks = _PATH_SHARE * moved / (moved.sum() + _STILL) + (1 - _PATH_SHARE) / (frames - 1)
    clock = np.append(0, np.cumsum(ticks))
    path = make_interp_spline(clock, points, k=1)
    return chunk_means(path(np.linspace(0, clock[-1], _MAX_FRAMES)), _STEPS)


def _path_shapes(points: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """The matrix root of each joint's second moments of displacement, velocity and time.

    They tell a line from a loop, which way a loop runs, and where the joint ends up.
    """
    time = np.linspace(-1, 1, len(points))[:, None, None, None] * np.ones_like(points[..., :1])
    parts = [points - points.mean(0), _VELOCITY_WEIGHT * velocity, _TIME_WEIGHT * time]
    state = np.moveaxis(np.concatenate(parts, 3), 0, 2)
    _, spreads, axes = np.linalg.svd(state, full_matrices=False)
    root = axes.swapaxes(2, 3) @ (spreads[..., None] * axes)
    rows, columns = np.triu_indices(state.shape[3])
    return root[:, :, rows, columns] * np.where(rows == columns, 1, np.sqrt(2))


def _unit(values: np.ndarray) -> np.ndarray:
    return values / (np.linalg.norm(values) + _STILL)


def _distances(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By frame: the distances within bodies, and the logarithms of those between bodies."""
    frames, _, joints, _ = points.shape
    chosen = np.linspace(0, joints - 1, min(joints, _DISTANCE_JOINTS)).round().astype(int)
    few = points[:, :, chosen].reshape(frames, -1, 3)
    squares = np.square(few).sum(2)
    first, second = np.triu_indices(few.shape[1], 1)
    inner = (few @ few.transpose(0, 2, 1))[:, first, second]
    distances = np.sqrt(np.maximum(squares[:, first] + squares[:, second] - 2 * inner, 0))
    same_body = first // len(chosen) == second // len(chosen)
    return distances[:, same_body], np.log(distances[:, ~same_body] + _CONTACT_SOFTNESS)


MEASURES = {"motion": motion_measures, "full": full_measures, "paper": paper_measures}
