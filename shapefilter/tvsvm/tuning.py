"""Choose the feature scaling, the kernel width and C from the training rows alone.

With enough learned vectors a TV-SVM approaches the full kernel machine. The least-squares form of
that machine has exact leave-one-out predictions for every C from one eigendecomposition, so it
stands in for cross-validating the network itself.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from shapefilter.tvsvm.kernels import Kernels
from shapefilter.tvsvm.network import DeepKernel

SCALINGS = ("none", "range", "standard")
_PROBE_ROWS, _MAX_PROBE_ROWS = 700, 2000
_MAX_WIDTH_STEPS = 8
_WIDTH_STEP = 2.0
_WIDTH_GROWTH = 0.25
_FIRST_GAMMA = 0.5
_RIDGES = np.logspace(-3, 1.5, 10)
_STRETCHES = (1, 1.4, 2, 2.8, 4)
_AS_GOOD = 1.01  # the smallest C with a loss this near the best is taken
_WORTHWHILE = 0.998  # a change of setting must cut the leave-one-out loss to this share


@dataclass(frozen=True)
class Tuned:
    """The kernels see `(x - center) * scale`; `scale` includes the square root of gamma."""

    center: np.ndarray
    scale: np.ndarray
    gains: np.ndarray
    scaling: str
    gamma: float
    C: float
    loss: float


def tune(
    x: np.ndarray,
    signs: np.ndarray,
    kernels: Kernels,
    scaling: str,
    gamma: float | str,
    C: float | str,
) -> Tuned:
    """Settle whichever of `scaling`, `gamma` and `C` is "auto".

    `x` is (rows, D), and `signs` the targets +-1, (rows, outputs).
    """
    center = x.mean(0, dtype=float)
    deviation = _deviations(x, center)
    spreads = {"none": np.ones_like(center), "range": np.ptp(x, axis=0), "standard": deviation}
    rows = _probe_rows(x)
    searching = "auto" in (scaling, gamma, C)

    def attempt(scaling: str, gamma: float, size: int) -> Tuned:
        scale = np.divide(1, spreads[scaling], out=np.zeros_like(center), where=deviation > 0)
        scale *= np.sqrt(gamma) / (np.linalg.norm(deviation * scale) or 1)
        probe = torch.from_numpy((x[rows[:size]] - center) * scale).float()
        gram, gains = _even_mixture(probe[None], kernels)
        if C == "auto":
            costs = 1 / (2 * _RIDGES * max(float(_variance(gram).abs()), 1e-6))
        else:
            costs = np.array([C], float)
        cost, loss = costs[0], np.inf
        if searching and torch.isfinite(gram).all():
            cost, loss = _judge(gram, torch.from_numpy(signs[rows[:size]]), costs)
        return Tuned(center, scale, gains, scaling, gamma, float(cost), loss)

    def climb(best: Tuned, factor: float, size: int) -> Tuned:
        for _ in range(_MAX_WIDTH_STEPS):
            trial = attempt(best.scaling, best.gamma * factor, size)
            if not trial.loss < _WORTHWHILE * best.loss:
                break
            best = trial
        return best

    first = _FIRST_GAMMA if gamma == "auto" else float(gamma)
    options = SCALINGS if scaling == "auto" else (scaling,)
    best = min((attempt(o, first, _PROBE_ROWS) for o in options), key=lambda tuned: tuned.loss)
    if gamma != "auto":
        return best
    best = climb(best, _WIDTH_STEP, _PROBE_ROWS)
    if best.gamma == first:
        best = climb(best, 1 / _WIDTH_STEP, _PROBE_ROWS)
    if len(rows) > 2 * _PROBE_ROWS:  # more rows can carry a narrower kernel
        best = climb(attempt(best.scaling, best.gamma, len(rows)), _WIDTH_STEP, len(rows))
    if len(rows) == _MAX_PROBE_ROWS:  # and so can the rows that the probe has no room for
        growth = (len(x) / len(rows)) ** _WIDTH_GROWTH
        best = replace(best, gamma=best.gamma * growth, scale=best.scale * np.sqrt(growth))
    return best


def leave_one_out(gram: Tensor, targets: Tensor, costs: np.ndarray) -> Tensor:
    """A least-squares SVM's scores for each row when that row is left out, (C, rows, outputs)."""
    centred = gram - gram.mean(0) - gram.mean(1, keepdim=True) + gram.mean()
    values, basis = (part.double() for part in torch.linalg.eigh(centred))
    basis = basis - basis.mean(0)  # the bias is not penalised
    inverse = 1 / (values.abs() + torch.from_numpy(1 / (2 * costs))[:, None])
    alpha = basis @ (inverse[:, :, None] * (basis.T @ targets.double()))
    return (targets - alpha / (inverse @ basis.square().T)[:, :, None]).nan_to_num(0, 0, 0)


def _judge(gram: Tensor, targets: Tensor, costs: np.ndarray) -> tuple[float, float]:
    """The best C, and a loss by which to compare kernels.

    A narrow kernel shrinks all scores, which does not change a label. So kernels are compared on
    the true class's lead over its best rival, stretched by whichever factor suits.
    """
    scores = leave_one_out(gram, targets, costs)
    losses = torch.relu(1 - targets * scores).square().mean((1, 2)).numpy()
    best = np.where(losses <= _AS_GOOD * losses.min(), costs, np.inf).argmin()
    right, scores = targets > 0, scores[best]
    if targets.shape[1] == 1:
        lead = targets * scores
    else:
        lead = (scores[right] - scores.masked_fill(right, -torch.inf).amax(1)) / 2
    return costs[best], min(float(torch.relu(1 - s * lead).square().mean()) for s in _STRETCHES)


def _deviations(x: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Each feature's standard deviation, exactly zero for a constant, without copying `x`."""
    blocks = np.array_split(x, -(-len(x) // 4096))
    squares = sum(np.square(block - center).sum(0) for block in blocks)
    return np.sqrt(squares / len(x)) * (np.ptp(x, axis=0) > 0)


def _probe_rows(x: np.ndarray) -> np.ndarray:
    """A fixed sample of distinct rows: a left-out row's copy would give its label away."""
    rows = np.random.default_rng(0).permutation(len(x))[: 2 * _MAX_PROBE_ROWS]
    distinct = {x[row].tobytes(): row for row in rows}
    return np.array(list(distinct.values())[:_MAX_PROBE_ROWS])


def _variance(gram: Tensor) -> Tensor:
    """The variance of the rows in the kernel's feature space."""
    return gram.diagonal().mean() - gram.mean()


def _even_mixture(x: Tensor, kernels: Kernels) -> tuple[Tensor, np.ndarray]:
    """The Gram matrix under equal weights, and the kernels' gains.

    The multi-quadratic kernel is conditionally negative definite, so its gain is negative. In a
    mixture the gains also give every kernel unit variance; otherwise the largest would drown the
    rest. The paper has no gains.
    """
    gains = x.new_tensor([-1.0 if name == "multiquadratic" else 1.0 for name in kernels.names])
    weights = []
    if len(gains) > 1:
        grams = kernels(x[:, :_PROBE_ROWS], x[:, :_PROBE_ROWS])
        gains /= torch.stack([_variance(gram[0]) for gram in grams]).abs().clamp(min=1e-2)
        weights = [x.new_full((1, 1, len(gains)), 1 / len(gains))]
    mixture = DeepKernel(kernels, gains[None], weights)
    return torch.cat([mixture(rows, x)[0] for rows in x.split(256, 1)]), gains.double().numpy()
