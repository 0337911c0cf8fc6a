"""Geodesic distances and the Laplacian's low spectrum, on the surface graph."""

from dataclasses import dataclass

import numpy as np

from shapefilter.jit import vectorised
from shapefilter.reeb.surface import Surface

PROBES = 96
LANDMARKS = 32
MODES = 20


@dataclass(frozen=True)
class Intrinsic:
    """What bending a shape leaves unchanged."""

    probes: np.ndarray  # (PROBES,) evenly spread cells; the first LANDMARKS are the landmarks
    probe_of: np.ndarray  # (n,) the nearest probe
    distances: np.ndarray  # (n, LANDMARKS) geodesic
    landmark_areas: np.ndarray  # (LANDMARKS,) shares that sum to one
    eigenvalues: np.ndarray  # (MODES,) rising, without the constant's zero
    eigenfunctions: np.ndarray  # (n, MODES), each of unit mean square


def intrinsic_geometry(surface: Surface) -> Intrinsic:
    """Measure distances from landmarks, and solve the Laplacian in a smooth basis around them."""
    probes, probe_of = farthest_points(np.ascontiguousarray(surface.points.T), PROBES)
    distances = _geodesics(surface.edges, surface.lengths, len(surface.areas), probes[:LANDMARKS])
    nearest = distances.min(1, keepdims=True)
    width = max(1.8 * float(np.sqrt(surface.areas @ nearest[:, 0] ** 2)), surface.cell_size)
    basis = np.exp(np.maximum((nearest**2 - distances**2) / np.float32(width**2), -15))
    basis /= basis.sum(1, keepdims=True)
    eigenvalues, eigenfunctions = _spectrum(surface, basis)
    return Intrinsic(
        probes, probe_of, distances, surface.areas @ basis, eigenvalues, eigenfunctions
    )


def _conductances(surface: Surface) -> np.ndarray:
    """Edge weights of a diffusion operator, normalised for density (Coifman and Lafon 2006)."""
    first, second = surface.edges.T
    areas, size = surface.areas, np.float32(surface.cell_size)
    closeness = np.exp(-0.5 * np.minimum(surface.lengths / size, 3) ** 2)
    density = areas + np.bincount(first, closeness * areas[second], len(areas))
    density += np.bincount(second, closeness * areas[first], len(areas))
    reach = areas / np.sqrt(density)
    weights = closeness * reach[first] * reach[second]
    if surface.bridges:  # strong enough that a floater does not take the lowest mode
        weights[-surface.bridges :] = 1 / len(areas)
    return (4 * weights / size**2).astype(np.float32)


def _spectrum(surface: Surface, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rayleigh-Ritz approximation of the lowest modes within the span of `basis` (n, k)."""
    stiffness = basis.T @ _laplacian_times(surface.edges, _conductances(surface), basis)
    mass = ((basis.T * surface.areas) @ basis).astype(np.float64)
    mass += 1e-4 * mass.diagonal().mean() * np.eye(len(mass))
    whiten = np.linalg.inv(np.linalg.cholesky(mass))
    values, vectors = np.linalg.eigh(whiten @ stiffness @ whiten.T)
    modes = (whiten.T @ vectors[:, 1 : MODES + 1]).astype(np.float32)
    return np.maximum(values[1 : MODES + 1], 1e-4), basis @ modes


@vectorised
def _laplacian_times(edges: np.ndarray, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    result = np.zeros(values.shape, np.float32)
    flow = np.empty(LANDMARKS, np.float32)
    for edge in range(len(edges)):
        a, b, weight = np.uint32(edges[edge, 0]), np.uint32(edges[edge, 1]), weights[edge]
        for k in range(LANDMARKS):
            flow[k] = weight * (values[a, k] - values[b, k])
        for k in range(LANDMARKS):
            result[a, k] += flow[k]
        for k in range(LANDMARKS):
            result[b, k] -= flow[k]
    return result


@vectorised
def farthest_points(columns: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Pick points (3, n), each farthest from those before, starting farthest from the origin."""
    size = columns.shape[1]
    chosen, nearest = np.empty(count, np.int32), np.zeros(size, np.int32)
    gap = np.empty(size, np.float32)
    order = gap.view(np.int32)  # non-negative floats sort as their bits do, and those vectorise
    for i in range(size):
        gap[i] = 100 + columns[0, i] ** 2 + columns[1, i] ** 2 + columns[2, i] ** 2
    for k in range(count):
        widest = np.int64(0)
        for i in range(size):
            widest = np.maximum(widest, (np.int64(order[i]) << 32) + i)
        chosen[k] = widest & 0xFFFFFFFF
        x, y, z = columns[0, chosen[k]], columns[1, chosen[k]], columns[2, chosen[k]]
        for i in range(size):
            dx, dy, dz = columns[0, i] - x, columns[1, i] - y, columns[2, i] - z
            distance = dx * dx + dy * dy + dz * dz
            nearest[i] = np.int32(k) if distance < gap[i] else nearest[i]
            gap[i] = min(gap[i], distance)
    return chosen, nearest


@vectorised
def _geodesics(edges: np.ndarray, lengths: np.ndarray, size: int, starts: np.ndarray) -> np.ndarray:
    """Shortest paths from all landmarks at once: relax whole rows until none changes."""
    offsets = np.zeros(size + 2, np.int32)
    for edge in range(len(edges)):
        offsets[edges[edge, 0] + 2] += 1
        offsets[edges[edge, 1] + 2] += 1
    for cell in range(size):
        offsets[cell + 2] += offsets[cell + 1]
    others, steps = np.empty(2 * len(edges), np.uint32), np.empty(2 * len(edges), np.float32)
    for edge in range(len(edges)):
        for end in range(2):
            slot = offsets[edges[edge, end] + 1]
            others[slot], steps[slot] = edges[edge, 1 - end], lengths[edge]
            offsets[edges[edge, end] + 1] += 1

    # Sweeping to and fro in breadth-first order carries a distance across the shape in one go.
    order, stale = np.zeros(size, np.uint32), np.zeros(size, np.bool_)
    order[0], stale[starts[0]], queued = starts[0], True, 1
    for reached in order:
        for slot in range(offsets[reached], offsets[reached + 1]):
            if not stale[others[slot]]:
                order[queued], stale[others[slot]] = others[slot], True
                queued += 1

    distances, best = np.empty((size, LANDMARKS), np.float32), np.empty(LANDMARKS, np.float32)
    for cell in range(size):
        for k in range(LANDMARKS):
            distances[cell, k] = 0 if cell == starts[k] else 1e9
    changed, forwards = True, True
    while changed:
        changed, forwards = False, not forwards
        for position in range(size):
            cell = order[position if forwards else size - 1 - position]
            if not stale[cell]:
                continue
            stale[cell] = False
            for k in range(LANDMARKS):
                best[k] = distances[cell, k]
            for slot in range(offsets[cell], offsets[cell + 1]):
                other, step = others[slot], steps[slot]
                for k in range(LANDMARKS):
                    best[k] = min(best[k], distances[other, k] + step)
            gain = np.float32(0)
            for k in range(LANDMARKS):
                gain += distances[cell, k] - best[k]
                distances[cell, k] = best[k]
            if gain > 0.05:  # summed over the landmarks, so far below a cell each
                changed = True
                for slot in range(offsets[cell], offsets[cell + 1]):
                    stale[others[slot]] = True
    return distances
