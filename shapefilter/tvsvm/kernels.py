"""The twelve elementary kernels of the paper's Table I, from matrix products.

Table I writes each kernel as four activations on a rows x vectors x features tensor, which is
slow and overflows; the tests keep that form as the oracle. Its widths (beta, a, 1 / sigma^2) are
all a scale on the inputs, so here they are one and the estimator scales its inputs instead.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from shapefilter.tvsvm.intersection import intersection

_MIN_SQUARED_DISTANCE = 1e-12


@dataclass(frozen=True)
class Kernels:
    """Which elementary kernels to use, and their parameters, which the paper cross-validates."""

    names: tuple[str, ...]
    degree: int = 2
    """p of the polynomial kernel."""
    power: float = 1.0
    """p of the power and log kernels."""
    coef0: float = 1.0
    """b of tanh and the multi-quadratics. Also added inside the polynomial, unlike in Table I."""

    @property
    def definite(self) -> bool:
        """Whether this is one kernel that is positive semi-definite on all inputs."""
        return len(self.names) == 1 and self.names[0] in _DEFINITE

    def __call__(self, x: Tensor, z: Tensor) -> list[Tensor]:
        """(models, rows, D) and (models, vectors, D) -> one (models, rows, vectors) a kernel."""
        pairs = _Pairs(x, z)
        return [FORMULAS[name](pairs, self) for name in self.names]


class _Pairs:
    """What the kernels share, computed on first use."""

    def __init__(self, x: Tensor, z: Tensor) -> None:
        self.x, self.z = x, z

    @cached_property
    def inner(self) -> Tensor:
        return torch.bmm(self.x, self.z.mT)

    @cached_property
    def minus_squared(self) -> Tensor:
        """Minus the squared distances. Two more columns fold the norms into the product."""
        x_norms, z_norms = ((v * v).sum(2, keepdim=True) for v in (self.x, self.z))
        left = torch.cat([self.x, x_norms, torch.ones_like(x_norms)], 2)
        right = torch.cat([2 * self.z, torch.full_like(z_norms, -1), -z_norms], 2)
        return torch.bmm(left, right.mT)

    @cached_property
    def squared(self) -> Tensor:
        """Squared distances, kept above zero: a learned vector can sit on a sample."""
        return (-self.minus_squared).clamp_(min=_MIN_SQUARED_DISTANCE)

    @cached_property
    def distance(self) -> Tensor:
        return self.squared.sqrt()

    def powered(self, power: float) -> Tensor:
        return self.distance if power == 1 else self.squared ** (power / 2)


FORMULAS: dict[str, Callable[[_Pairs, Kernels], Tensor]] = {
    "linear": lambda pairs, _: pairs.inner,
    "polynomial": lambda pairs, k: (pairs.inner + k.coef0) ** k.degree,
    "sigmoid": lambda pairs, _: torch.sigmoid(pairs.inner),
    "tanh": lambda pairs, k: torch.tanh(pairs.inner + k.coef0),
    "gaussian": lambda pairs, _: torch.exp(pairs.minus_squared),
    "laplacian": lambda pairs, _: torch.exp(-pairs.distance),
    "power": lambda pairs, k: -pairs.powered(k.power),
    "multiquadratic": lambda pairs, k: torch.sqrt(pairs.squared + k.coef0**2),
    "inverse_multiquadratic": lambda pairs, k: torch.rsqrt(pairs.squared + k.coef0**2),
    "log": lambda pairs, k: -torch.log1p(pairs.powered(k.power)),
    "cauchy": lambda pairs, _: torch.reciprocal(1 + pairs.squared),
    "intersection": lambda pairs, _: intersection(pairs.x, pairs.z),
}
_DEFINITE = {"linear", "polynomial", "gaussian", "laplacian", "inverse_multiquadratic", "cauchy"}
