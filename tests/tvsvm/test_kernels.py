import pytest
import torch

from benchmarks import tvsvm_literal as literal
from shapefilter.tvsvm.intersection import intersection, slopes_in_blocks, sums_in_blocks
from shapefilter.tvsvm.kernels import FORMULAS, Kernels


def uniform(*shape, seed=0):
    return torch.rand(*shape, dtype=torch.float64, generator=torch.Generator().manual_seed(seed))


def test_there_are_twelve_kernels():
    assert len(FORMULAS) == 12


@pytest.mark.parametrize("name", [name for name in FORMULAS if name != "intersection"])
@pytest.mark.parametrize(("degree", "power", "b"), [(2, 1.0, 1.0), (3, 1.5, 0.3)])
def test_kernel_equals_the_activations_of_table_one(name, degree, power, b):
    x, z = uniform(7, 5) - 0.5, uniform(4, 5, seed=1) - 0.5
    p, b = (degree, 0.0) if name == "polynomial" else (power, b)
    (fast,) = Kernels((name,), degree, power, b)(x[None], z[None])
    torch.testing.assert_close(fast[0], literal.kernel(name, x, z, p=p, b=b))


@pytest.mark.parametrize("name", ["sigmoid", "tanh", "gaussian", "laplacian", "cauchy"])
def test_the_widths_of_table_one_are_a_scale_on_the_inputs(name):
    x, z, scale = uniform(7, 5), uniform(4, 5, seed=1), 0.6
    (fast,) = Kernels((name,))(scale * x[None], scale * z[None])
    beta = scale if name == "laplacian" else scale**2
    torch.testing.assert_close(fast[0], literal.kernel(name, x, z, beta=beta))


def test_intersection_is_the_limit_of_table_one_with_beta_negated():
    # The double exponential stays within float64 only where |beta (1 - t)| is small.
    x, z, beta = 1 + uniform(7, 5) / 100, 1 + uniform(4, 5, seed=1) / 100, 2000.0
    exact = intersection(x[None], z[None])[0]
    gap = exact - literal.kernel("intersection", x, z, sharpness=-beta)
    assert 0 <= gap.min() <= gap.max() <= 5 * 0.6932 / beta  # log(2) / beta for each feature
    x, z = x - 0.01, z - 0.01
    as_printed = literal.kernel("intersection", x, z, sharpness=beta)
    maxima = torch.maximum(x[:, None], z).sum(2)
    torch.testing.assert_close(as_printed, maxima, atol=5 * 0.6932 / beta, rtol=0)


def test_both_forms_of_intersection_match_autograd_with_ties():
    x, z = (uniform(2, 9, 37) * 4).round(), (uniform(2, 5, 37, seed=1) * 4).round()
    z.requires_grad_()
    grad = uniform(2, 9, 5, seed=2)
    plain, fast = torch.minimum(x[:, :, None], z[:, None]).sum(3), intersection(x, z)
    (slopes,) = torch.autograd.grad(plain, z, grad)
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(torch.autograd.grad(fast, z, grad)[0], slopes)
    torch.testing.assert_close(sums_in_blocks(x, z.detach()), plain)
    torch.testing.assert_close(slopes_in_blocks(x, z.detach(), grad), slopes)


@pytest.mark.parametrize("name", FORMULAS)
def test_a_vector_on_a_sample_has_a_finite_gradient(name):
    x = uniform(1, 6, 4).float()
    z = x.clone().requires_grad_()
    (values,) = Kernels((name,))(x, z)
    assert torch.autograd.grad(values.sum(), z)[0].abs().max() < 1e3


@pytest.mark.parametrize("name", FORMULAS)
def test_kernels_called_definite_are(name):
    x = uniform(1, 40, 3) * 4 - 2
    kernels = Kernels((name,))
    assert kernels.definite == bool(torch.linalg.eigvalsh(kernels(x, x)[0]).min() > -1e-5)
