"""Check the estimator's settings, and work out those left to "auto" from the size of the data."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import torch

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.tvsvm.kernels import FORMULAS, Kernels
from shapefilter.tvsvm.network import LOSSES
from shapefilter.tvsvm.training import Plan
from shapefilter.tvsvm.tuning import SCALINGS

MAX_VECTORS = 8192
_COUNTS = {
    "n_vectors": (2, MAX_VECTORS),
    "layers": (1, 3),
    "width": (1, 256),
    "degree": (1, 10),
    "epochs": (1, 100_000),
    "batch_size": (1, 2**31),
}
_POSITIVE = ("C", "gamma", "power", "learning_rate")
_MAY_BE_AUTO = {"n_vectors", "epochs", "batch_size", "C", "gamma", "learning_rate"}
_SOLVERS: dict[str, dict[str, Any]] = {
    "adam": {"loss": "leaky_hinge", "batch_size": 512, "learning_rate": 0.1},
    "paper": {"loss": "logistic", "batch_size": 50, "learning_rate": 0.1, "epochs": 1000},
}
_CHOICES: dict[str, Iterable[str]] = {
    "solver": _SOLVERS,
    "loss": ("auto", *LOSSES),
    "scaling": ("auto", *SCALINGS),
}
_EASY_LOSS = 0.05
_FEW_STEPS, _MANY_STEPS, _EPOCHS = 300, 4000, 120


def check(settings: Mapping[str, Any]) -> None:
    """Raise `ShapefilterError` for a setting of the wrong type or out of range."""
    for name, value in settings.items():
        if name in _MAY_BE_AUTO and isinstance(value, str) and value == "auto":
            continue
        number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
        wanted = None
        if name in _CHOICES and not (isinstance(value, str) and value in _CHOICES[name]):
            raise unknown_choice(name, value, _CHOICES[name])
        if name in _COUNTS:
            low, high = _COUNTS[name]
            if not (number and isinstance(value, Integral) and low <= int(value) <= high):
                wanted = f"a whole number from {low} to {high}"
        elif name in _POSITIVE and not (number and value > 0):
            wanted = "a number above zero"
        elif name == "coef0" and not number:
            wanted = "a number"
        elif name == "learn_vectors" and value not in (True, False):
            wanted = "true or false"
        if wanted:
            auto = " or 'auto'" if name in _MAY_BE_AUTO else ""
            raise ShapefilterError(f"{name} must be {wanted}{auto}, not {value!r}")
    if len(kernels(settings).names) == 1 and settings["layers"] > 1:
        raise ShapefilterError("layers above 1 mix several kernels: set kernel to 'all' or a list")


def kernels(settings: Mapping[str, Any]) -> Kernels:
    """The elementary kernels that the settings ask for."""
    chosen = settings["kernel"]
    if not isinstance(chosen, list | tuple):
        chosen = list(FORMULAS) if chosen == "all" else [chosen]
    for name in chosen or [chosen]:
        if not (isinstance(name, str) and name in FORMULAS):
            raise unknown_choice("kernel", name, ["all", *FORMULAS])
    return Kernels(tuple(chosen), settings["degree"], settings["power"], settings["coef0"])


def layer_shapes(settings: Mapping[str, Any]) -> list[tuple[int, int]]:
    """(units out, units in) for each mixing layer. A single kernel has none."""
    inputs = len(kernels(settings).names)
    units = [inputs, *[settings["width"]] * (settings["layers"] - 1), 1]
    return list(zip(units[1:], units, strict=False)) if inputs > 1 else []


def vector_count(settings: Mapping[str, Any], rows: int, classes: int, loss: float) -> int:
    """How many vectors to start with. Fixed ones cannot outnumber the rows they are taken from.

    `loss` is the tuning's leave-one-out loss: a large set that is easy needs no more than a small.
    """
    if settings["n_vectors"] == "auto":
        by_size = max(min(512, rows // 4), min(1024, rows // 48))
        easy = rows > 4096 and loss < _EASY_LOSS
        return min(rows, max(256, 4 * classes, 0 if easy else by_size), MAX_VECTORS)
    return settings["n_vectors"] if settings["learn_vectors"] else min(settings["n_vectors"], rows)


def plan(settings: Mapping[str, Any], rows: int) -> Plan:
    """The training plan for data sets of up to `rows` rows."""
    given = {name: value for name, value in settings.items() if value != "auto"}
    chosen = _SOLVERS[settings["solver"]] | given
    steps = math.ceil(rows / chosen["batch_size"])
    total = max(_FEW_STEPS, min(_EPOCHS * steps, _MANY_STEPS), 5 * steps)
    return Plan(
        kernels=kernels(settings),
        learn_vectors=bool(chosen["learn_vectors"]),
        loss=chosen["loss"],
        solver=chosen["solver"],
        epochs=chosen.get("epochs", math.ceil(total / steps)),
        steps=steps,
        learning_rate=chosen["learning_rate"],
    )


def device(name: object) -> torch.device:
    """The device that `name` means here: "auto" is CUDA if there is a card, else the CPU."""
    cards = torch.cuda.device_count() if name != "cpu" and torch.cuda.is_available() else 0
    if name == "auto":
        name = "cuda" if cards else "cpu"
    valid = ["auto", "cpu", *["cuda"] * bool(cards), *(f"cuda:{card}" for card in range(cards))]
    if str(name).startswith("cuda") and not cards:
        raise ShapefilterError(f"device is {name!r}, but torch finds no CUDA card. Use 'auto'.")
    if str(name) not in valid:
        raise unknown_choice("device", name, valid)
    return torch.device(str(name))
