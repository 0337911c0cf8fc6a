"""The deep kernel (eq. 4), the decision function (eq. 8) and the objective (eq. 7).

Every tensor has a leading axis of models, so that folds and seeds run as one batch.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from shapefilter.tvsvm.kernels import Kernels

LEAK = 0.01
_OVERSHOOT = 0.2

LOSSES: dict[str, Callable[[Tensor], Tensor]] = {
    "hinge": torch.relu,
    "logistic": functional.softplus,
    "squared_hinge": lambda slack: torch.relu(slack).square(),
    "leaky_hinge": lambda slack: functional.leaky_relu(slack, _OVERSHOOT).square(),
    "squared": torch.square,
}
"""Each loss as a function of the slack 1 - y f(x). "logistic" is the paper's smooth hinge.

"leaky_hinge" is the squared hinge plus a small charge for scores beyond the margin, which keeps
learned vectors from overfitting a small set.
"""


@dataclass(frozen=True)
class DeepKernel:
    """Elementary kernels, mixed by layers of convex weights with a leaky ReLU after each.

    It is the hard max(a k, k). The paper's appendix argues with log(exp(a k) + exp(k)).
    """

    kernels: Kernels
    gains: Tensor
    """(models, kernels) constant factors on the elementary kernels."""
    weights: Sequence[Tensor]
    """(models, units out, units in) for each layer; rows sum to one. Empty for a single kernel."""

    def __call__(self, x: Tensor, z: Tensor) -> Tensor:
        """(models, rows, D) and (models, vectors, D) -> (models, rows, vectors)."""
        values = self.kernels(x, z)
        if not self.weights:
            return values[0] if self.kernels.definite else values[0] * self.gains[:, :, None]
        units = torch.stack(values, 1).flatten(2)
        for weights in (self.weights[0] * self.gains[:, None], *self.weights[1:]):
            units = functional.leaky_relu(torch.bmm(weights, units), LEAK)
        return units.view(values[0].shape)


@dataclass(frozen=True)
class Network:
    """A batch of TV-SVMs. Each output is one class against the rest, on shared vectors."""

    kernel: DeepKernel
    vectors: Tensor
    """(models, vectors, D)"""
    alpha: Tensor
    """(models, vectors, outputs)"""
    bias: Tensor
    """(models, 1, outputs)"""

    def decide(self, x: Tensor) -> Tensor:
        """(models, rows, D) -> (models, rows, outputs)."""
        return torch.baddbmm(self.bias, self.kernel(x, self.vectors), self.alpha)

    def objective(self, x: Tensor, signs: Tensor, costs: Tensor, loss: str) -> Tensor:
        """Eq. 7 for each model, (models,).

        `signs` is y = +-1, (models, rows, outputs), and `costs` each row's C, (models, rows, 1).
        The paper's regulariser alpha' K alpha has no lower bound when K is indefinite, as it is
        for sigmoid, tanh and deep kernels. Its absolute value is used, which changes nothing
        where the paper's is a norm.
        """
        rows = x.shape[1]
        sums = torch.bmm(self.kernel(torch.cat([x, self.vectors], 1), self.vectors), self.alpha)
        at_rows, at_vectors = sums.split([rows, sums.shape[1] - rows], 1)
        slack = 1 - signs * (at_rows + self.bias)
        norms = (at_vectors * self.alpha).sum(1).abs().sum(1)
        return torch.add((costs * LOSSES[loss](slack)).sum((1, 2)), norms, alpha=0.5)
