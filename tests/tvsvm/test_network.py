import pytest
import torch

from benchmarks import tvsvm_literal as literal
from shapefilter.tvsvm.kernels import FORMULAS, Kernels
from shapefilter.tvsvm.network import LOSSES, DeepKernel, Network

EVERY = tuple(FORMULAS)
LAYERS = [[(1, 12)], [(3, 12), (1, 3)], [(3, 12), (2, 3), (1, 2)]]


def normal(*shapes):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, dtype=torch.float64, generator=generator) for shape in shapes]


def objective(names, loss, x, signs, z, alpha, bias, *logits):
    gains = torch.ones(len(x), len(names), dtype=torch.float64)
    kernel = DeepKernel(Kernels(names), gains, [layer.softmax(2) for layer in logits])
    return Network(kernel, z, alpha, bias).objective(x, signs.sign(), torch.tensor(2.0), loss)


def test_objective_is_equation_seven_for_each_model_of_a_batch():
    x, signs, z, alpha, bias = normal((2, 9, 3), (2, 9, 4), (2, 5, 3), (2, 5, 4), (2, 1, 4))
    expected = [
        literal.objective(x[m], signs[m].sign(), z[m], alpha[m], bias[m], 2.0) for m in range(2)
    ]
    found = objective(("gaussian",), "logistic", x, signs, z, alpha, bias)
    torch.testing.assert_close(found, torch.stack(expected))


@pytest.mark.parametrize("shapes", LAYERS)
def test_deep_kernel_is_equation_four(shapes):
    x, z, gains, *logits = normal((1, 6, 3), (1, 4, 3), (1, 12), *[(1, *s) for s in shapes])
    units = [gain * k[0] for gain, k in zip(gains[0], Kernels(EVERY)(x, z), strict=True)]
    for layer in logits:
        betas = layer[0].exp() / layer[0].exp().sum(1, keepdim=True)
        sums = [sum(beta * unit for beta, unit in zip(row, units, strict=True)) for row in betas]
        units = [torch.where(total > 0, total, 0.01 * total) for total in sums]
    deep = DeepKernel(Kernels(EVERY), gains, [layer.softmax(2) for layer in logits])
    torch.testing.assert_close(deep(x, z)[0], units[0])


@pytest.mark.parametrize(
    ("names", "shapes", "loss"),
    [((name,), [], "logistic") for name in EVERY]
    + [(EVERY, shapes, "logistic") for shapes in LAYERS]
    + [(("gaussian",), [], loss) for loss in LOSSES],
)
def test_gradients_match_finite_differences(names, shapes, loss):
    x, signs, *parameters = normal(
        (1, 5, 2), (1, 5, 2), (1, 3, 2), (1, 3, 2), (1, 1, 2), *[(1, *s) for s in shapes]
    )
    assert torch.autograd.gradcheck(
        lambda *values: objective(names, loss, x, signs, *values),
        [parameter.requires_grad_() for parameter in parameters],
    )


def test_objective_is_bounded_where_the_papers_regulariser_is_not():
    (x,) = normal((1, 12, 2))
    values, axes = torch.linalg.eigh(Kernels(("tanh",))(x, x)[0])
    assert values[0, 0] < -0.1
    downhill = 1e6 * axes[:, :, :1]
    assert objective(("tanh",), "hinge", x, x[:, :, :1], x, downhill, torch.zeros(1)) > 1e10
