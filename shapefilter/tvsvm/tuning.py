"""Choose the feature scaling, the kernel width and C from the training rows alone.

With enough learned vectors a TV-SVM approaches the full kernel machine. The least-squares form of
that machine has exact leave-one-out predictions for every C from one eigendecomposition, so it
stands in for cross-validating the network itself.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from shapefilter.tvsvm.kernels import Kernels
from shapefilter.tvsvm.network import DeepKernel

SCALINGS = ("none", "range", "standard")
_PROBE_ROWS = 800
_MAX_WIDTH_STEPS = 6
_WIDTH_STEP = 2.5
_FIRST_GAMMA = 0.4
_RIDGES = np.logspace(-3, 1.5, 10)
_WORTHWHILE = 0.99  # a change of setting must cut the leave-one-out loss to this share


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
    probe, targets = x[rows] - center, torch.from_numpy(signs[rows]).float()
    searching = "auto" in (scaling, gamma, C)

    def attempt(scaling: str, gamma: float) -> Tuned:
        scale = np.divide(1, spreads[scaling], out=np.zeros_like(center), where=deviation > 0)
        scale *= np.sqrt(gamma) / (np.linalg.norm(deviation * scale) or 1)
        gram, gains = _even_mixture(torch.from_numpy(probe * scale).float()[None], kernels)
        if C == "auto":
            costs = 1 / (2 * _RIDGES * max(float(_variance(gram).abs()), 1e-6))
        else:
            costs = np.array([C], float)
        losses = leave_one_out(gram, targets, costs) if searching else np.zeros(1)
        best = int(np.argmin(losses))
        return Tuned(center, scale, gains, scaling, gamma, float(costs[best]), losses[best])

    first = _FIRST_GAMMA if gamma == "auto" else float(gamma)
    options = SCALINGS if scaling == "auto" else (scaling,)
    best = min((attempt(option, first) for option in options), key=lambda tuned: tuned.loss)
    if gamma == "auto":
        for factor in (_WIDTH_STEP, 1 / _WIDTH_STEP):
            for _ in range(_MAX_WIDTH_STEPS):
                trial = attempt(best.scaling, best.gamma * factor)
                if not trial.loss < _WORTHWHILE * best.loss:
                    break
                best = trial
            if best.gamma != first:
                break
    return best


def leave_one_out(gram: Tensor, targets: Tensor, costs: np.ndarray) -> np.ndarray:
    """Mean squared hinge of a least-squares SVM's leave-one-out predictions, for each C."""
    if not torch.isfinite(gram).all():
        return np.full(len(costs), np.inf)
    centred = gram - gram.mean(0) - gram.mean(1, keepdim=True) + gram.mean()
    values, basis = torch.linalg.eigh(centred.double())
    basis = basis - basis.mean(0)  # the bias is not penalised
    inverse = 1 / (values.abs() + torch.from_numpy(1 / (2 * costs))[:, None])
    alpha = basis @ (inverse[:, :, None] * (basis.T @ targets.double()))
    residuals = alpha / (inverse @ basis.square().T)[:, :, None]
    return torch.relu(targets * residuals).square().mean((1, 2)).nan_to_num(np.inf).numpy()


def _deviations(x: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Each feature's standard deviation, exactly zero for a constant, without copying `x`."""
    blocks = np.array_split(x, -(-len(x) // 4096))
    squares = sum(np.square(block - center).sum(0) for block in blocks)
    return np.sqrt(squares / len(x)) * (np.ptp(x, axis=0) > 0)


def _probe_rows(x: np.ndarray) -> np.ndarray:
    """A fixed sample of distinct rows: a left-out row's copy would give its label away."""
    rows = np.random.default_rng(0).permutation(len(x))[: 4 * _PROBE_ROWS]
    distinct = {x[row].tobytes(): row for row in rows}
    return np.array(list(distinct.values())[:_PROBE_ROWS])


def _variance(gram: Tensor) -> Tensor:
    """The variance of the rows in the kernel's feature space."""
    return gram.diagonal().mean() - gram.mean()


def _even_mixture(x: Tensor, kernels: Kernels) -> tuple[Tensor, np.ndarray]:
    """The Gram matrix under equal weights, and the kernels' gains.

    The multi-quadratic kernel is conditionally negative definite, so its gain is negative. In a
    mixture the gains also give every kernel unit variance; otherwise the largest would drown the
    rest. The paper has no gains.
    """
    gains = torch.tensor([-1.0 if name == "multiquadratic" else 1.0 for name in kernels.names])
    weights = []
    if len(gains) > 1:
        gains /= torch.stack([_variance(gram[0]) for gram in kernels(x, x)]).abs().clamp(min=1e-2)
        weights = [torch.full((1, 1, len(gains)), 1 / len(gains))]
    return DeepKernel(kernels, gains[None], weights)(x, x)[0], gains.double().numpy()
