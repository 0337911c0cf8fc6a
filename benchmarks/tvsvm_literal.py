"""The TV-SVM exactly as the paper draws it: the peer of tvsvm_speed.py and the tests' oracle.

A kernel is sigma3(sum_d sigma2(sigma1(x_d) sigma4(z_d))) (eq. 9), with Table I's activations.
"""

import torch
from torch import exp, log, sqrt


def activations(name, beta=1.0, p=2, b=1.0, sharpness=-40.0):
    """(sigma1, sigma2, sigma3, sigma4). `beta` also stands for Table I's a and 1 / sigma^2.

    The histogram-intersection row is a soft maximum as printed; a negative `sharpness` (its beta)
    makes it the minimum.
    """

    def same(t):
        return t

    def tower(t):
        return exp(exp(-sharpness * (1 - t)))

    inner = {
        "linear": same,
        "polynomial": lambda t: t**p,
        "sigmoid": lambda t: 1 / (1 + exp(-beta * t)),
        "tanh": lambda t: torch.tanh(beta * t + b),
    }
    distance = {
        "gaussian": lambda t: exp(-beta * t),
        "laplacian": lambda t: exp(-beta * sqrt(t)),
        "power": lambda t: -(t ** (p / 2)),
        "multiquadratic": lambda t: sqrt(t + b**2),
        "inverse_multiquadratic": lambda t: 1 / sqrt(t + b**2),
        "log": lambda t: -log(t ** (p / 2) + 1),
        "cauchy": lambda t: 1 / (1 + beta * t),
    }
    if name in inner:
        return same, same, inner[name], same
    if name in distance:
        return exp, lambda t: log(t) ** 2, distance[name], lambda t: exp(-t)
    return tower, lambda t: log(log(t)) / sharpness + 1, same, tower


def kernel(name, x, z, **parameters):
    """(rows, D) and (vectors, D) -> (rows, vectors), through a (rows, vectors, D) tensor."""
    sigma1, sigma2, sigma3, sigma4 = activations(name, **parameters)
    return sigma3(sigma2(sigma1(x)[:, None] * sigma4(z)[None]).sum(2))


def objective(x, signs, z, alpha, bias, C):
    """Eq. 7 with the Gaussian kernel and the paper's smooth hinge."""
    slack = 1 - signs * (kernel("gaussian", x, z) @ alpha + bias)
    norms = (alpha * (kernel("gaussian", z, z) @ alpha)).sum()
    return norms / 2 + C * torch.nn.functional.softplus(slack).sum()


def train(x, signs, start, C, rate, epochs=1000, batch=50):
    """SGD from the vectors `start`, with the 0.99 step rule. Returns the final objective."""
    z = start.clone().requires_grad_()
    alpha = x.new_zeros(len(z), signs.shape[1], requires_grad=True)
    bias = x.new_zeros(signs.shape[1], requires_grad=True)
    optimiser = torch.optim.SGD([z, alpha, bias], lr=rate)
    previous = previous_speed = None
    for _ in range(epochs):
        values = []
        for rows in torch.randperm(len(x)).split(batch):
            optimiser.zero_grad()
            value = objective(x[rows], signs[rows], z, alpha, bias, C * len(x) / len(rows))
            (value / (C * len(x))).backward()
            optimiser.step()
            values.append(value.item())
        current = sum(values) / len(values)
        speed = None if previous is None else abs(current - previous)
        if previous_speed is not None:
            optimiser.param_groups[0]["lr"] *= 0.99 if speed > previous_speed else 1 / 0.99
        previous, previous_speed = current, speed
    with torch.no_grad():
        return objective(x, signs, z, alpha, bias, C).item()
