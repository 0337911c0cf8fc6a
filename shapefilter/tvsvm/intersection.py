"""Histogram intersection, sum_d min(x_d, z_d), without a rows x vectors x features tensor."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shapefilter.jit import vectorised

_FEATURE_BLOCK = 16


def intersection(x: Tensor, z: Tensor) -> Tensor:
    """(models, rows, features) and (models, vectors, features) -> (models, rows, vectors)."""
    return _Intersection.apply(x, z)


class _Intersection(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, z: Tensor) -> Tensor:
        ctx.save_for_backward(x, z)
        return torch.from_numpy(_sums(*_arrays(x, z))) if x.is_cpu else sums_in_blocks(x, z)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        x, z = ctx.saved_tensors
        wants_x, wants_z = ctx.needs_input_grad
        return (
            _gradient(z, x, grad.mT) if wants_x else None,
            _gradient(x, z, grad) if wants_z else None,
        )


def _gradient(x: Tensor, z: Tensor, grad: Tensor) -> Tensor:
    """The gradient for z. A tie counts half, so that k(z, z) = sum(z) has slope one."""
    if x.is_cpu:
        return torch.from_numpy(_slopes(*_arrays(x, z, grad)))
    return slopes_in_blocks(x, z, grad)


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


@vectorised
def _sums(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    out = np.empty((x.shape[0], x.shape[1], z.shape[1]), x.dtype)
    for model in range(x.shape[0]):
        for row in range(x.shape[1]):
            for vector in range(z.shape[1]):
                total = x.dtype.type(0)
                for feature in range(x.shape[2]):
                    total += min(x[model, row, feature], z[model, vector, feature])
                out[model, row, vector] = total
    return out


@vectorised
def _slopes(x: np.ndarray, z: np.ndarray, grad: np.ndarray) -> np.ndarray:
    out = np.zeros(z.shape, z.dtype)
    zero, half = z.dtype.type(0), z.dtype.type(0.5)
    for model in range(x.shape[0]):
        for vector in range(z.shape[1]):
            for row in range(x.shape[1]):
                whole = grad[model, row, vector]
                for feature in range(x.shape[2]):
                    gap = x[model, row, feature] - z[model, vector, feature]
                    out[model, vector, feature] += (
                        whole if gap > 0 else half * whole if gap == 0 else zero
                    )
    return out


def _blocks(x: Tensor, z: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """A few features at a time, shaped to broadcast to (models, features, rows, vectors)."""
    xs = x.mT.contiguous()[..., None].split(_FEATURE_BLOCK, 1)
    zs = z.mT.contiguous()[..., None, :].split(_FEATURE_BLOCK, 1)
    return zip(xs, zs, strict=True)


def sums_in_blocks(x: Tensor, z: Tensor) -> Tensor:
    """The kernel from tensor operations alone, for a GPU."""
    total = x.new_zeros(x.shape[0], x.shape[1], z.shape[1])
    for x_block, z_block in _blocks(x, z):
        total += torch.minimum(x_block, z_block).sum(1)
    return total


def slopes_in_blocks(x: Tensor, z: Tensor, grad: Tensor) -> Tensor:
    """The gradient for z from tensor operations alone, for a GPU."""
    signs = [(a - b).sign_().mul_(grad[:, None]).sum(2) for a, b in _blocks(x, z)]
    return (torch.cat(signs, 1).mT + grad.sum(1)[..., None]) / 2
