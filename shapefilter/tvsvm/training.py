"""Minimise eq. 7 for a batch of models, by preconditioned Adam or by the paper's SGD.

All state lives in tensors that are updated in place, and no value is read back before the last
epoch ends. On CUDA that lets each piece of an epoch be recorded once and replayed as a graph.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from shapefilter.tvsvm.kernels import Kernels
from shapefilter.tvsvm.network import DeepKernel, Network

_PRIME = 2**31 - 1
_STEP_RULE = 0.99
_MOMENTUM, _SQUARE_MOMENTUM = 0.9, 0.99
_WARM_UP_SHARE = 0.05
_ALPHA_RATE = 0.5
_VECTOR_RATE = 0.7
_START_ROWS = 4096
_DAMPING = 1e-4
_CPU_CELLS = 1 << 19
_CELL_BYTES = 256  # generous: a kernel value, its gradients and what autograd keeps


@dataclass(frozen=True)
class Plan:
    """What the models of one batch have in common."""

    kernels: Kernels
    learn_vectors: bool
    loss: str
    solver: str
    epochs: int
    steps: int
    """Steps in an epoch."""
    learning_rate: float


@dataclass(frozen=True)
class Problem:
    """One model's data and starting point."""

    x: np.ndarray
    """(rows, D) scaled features, float32."""
    signs: np.ndarray
    """(rows, outputs) targets +-1, float32."""
    C: float
    gains: np.ndarray
    vectors: np.ndarray
    logits: Sequence[np.ndarray]
    """Each layer's weights before the softmax."""
    seed: int


def batch_limit(problem: Problem, plan: Plan, device: torch.device) -> int:
    """How many such models to train at once: to stay in a CPU's cache, or in a card's memory."""
    count, features = problem.vectors.shape
    rows = max(math.ceil(len(problem.x) / plan.steps), min(len(problem.x), _START_ROWS))
    cells = (rows + count) * (count * len(plan.kernels.names) + features)
    if device.type == "cpu":
        return max(1, _CPU_CELLS // cells)
    return max(1, torch.cuda.get_device_properties(device).total_memory // (_CELL_BYTES * cells))


class Trainer:
    """The parameters, data and optimiser state of a batch of models on one device."""

    def __init__(self, problems: Sequence[Problem], plan: Plan, device: torch.device) -> None:
        self.plan, self.device = plan, device
        self._load_rows(problems)
        self._start_parameters(problems)
        models = len(problems)
        self.moments = self.parameters.new_zeros(2, *self.parameters.shape)
        self.clock = torch.zeros(1, dtype=torch.long, device=device)
        self.history = self.x.new_zeros(plan.epochs * plan.steps, models)
        self.step_size = self.x.new_full((models, 1), plan.learning_rate)
        self.trend = self.x.new_full((2, models), torch.nan)
        self.schedule = self._tensor(_adam_schedule(len(self.history), plan.learning_rate))

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(np.asarray(values), dtype=torch.float32, device=self.device)

    def _load_rows(self, problems: Sequence[Problem]) -> None:
        """Pool the data sets. Each model has a slot a row, padded with slots that cost nothing."""
        shared = {id(problem.x): problem for problem in problems}
        sizes = [len(problem.x) for problem in shared.values()]
        starts = dict(zip(shared, np.cumsum([0, *sizes]), strict=False))
        pooled = [self._tensor(problem.x) for problem in shared.values()]
        self.x = torch.cat(pooled) if len(pooled) > 1 else pooled[0]
        self.signs = torch.cat([self._tensor(problem.signs) for problem in shared.values()])
        slots = np.arange(math.ceil(max(sizes) / self.plan.steps) * self.plan.steps)
        rows, costs, keys = [], [], []
        for problem in problems:
            rows.append(starts[id(problem.x)] + slots % len(problem.x))
            costs.append(problem.C * self.plan.steps * (slots < len(problem.x)))
            keys.append(np.random.default_rng(problem.seed).integers(1, _PRIME, len(slots)))
        self.rows, self.keys = (torch.from_numpy(np.array(a)).to(self.device) for a in (rows, keys))
        self.costs = self._tensor(costs)
        self.units = self._tensor([1 / (problem.C * len(problem.x)) for problem in problems])
        self.slot_rows, self.slot_costs = self._by_step(self.rows), self._by_step(self.costs)

    def _by_step(self, values: Tensor) -> Tensor:
        """(models, slots) -> a new (steps, models, batch)."""
        steps = values.view(len(values), self.plan.steps, -1).transpose(0, 1)
        return steps.clone(memory_format=torch.contiguous_format)

    def _start_parameters(self, problems: Sequence[Problem]) -> None:
        """Lay each model's parameters out in one row, so that one update moves them all."""
        self.gains = self._tensor([problem.gains for problem in problems])
        vectors = self._tensor([problem.vectors for problem in problems])
        logits = [self._tensor(layer) for layer in zip(*(p.logits for p in problems), strict=True)]
        models, count, _ = vectors.shape
        self.basis = self._tensor(np.eye(count, dtype=np.float32)).expand(models, -1, -1)
        if not self.plan.kernels.definite:
            self.basis = self.basis - 1 / count  # the alphas sum to zero
        self.mean = vectors.new_zeros(models, 1, count)
        coefficients = vectors.new_zeros(models, count, self.signs.shape[1])
        bias = vectors.new_zeros(models, 1, self.signs.shape[1])
        spread = vectors.var(1, correction=0).mean(1).sqrt()[:, None, None]
        rates = [torch.ones_like(spread)] * (3 + len(logits))
        if self.plan.solver == "adam":
            coefficients, bias = self._precondition(problems, vectors, logits)
            rates[0] = rates[0] * (_ALPHA_RATE / math.sqrt(count))
            rates[2] = spread * _VECTOR_RATE
        rates[2] = rates[2] * self.plan.learn_vectors
        parts = [coefficients, bias, vectors, *logits]
        self.shapes = [part.shape for part in parts]
        self.parameters = torch.cat([part.flatten(1) for part in parts], 1).requires_grad_()
        self.rates = torch.cat(
            [rate.expand_as(part).flatten(1) for rate, part in zip(rates, parts, strict=True)], 1
        )

    def _precondition(
        self, problems: Sequence[Problem], vectors: Tensor, logits: Sequence[Tensor]
    ) -> tuple[Tensor, Tensor]:
        """Write alpha in a basis where the least-squares objective is round; return its minimum.

        Kernel values are strongly correlated, which is why plain SGD on alpha needs so many epochs.
        """
        kernel = DeepKernel(self.plan.kernels, self.gains, [layer.softmax(2) for layer in logits])
        sample = self.keys.argsort(stable=True)[:, :_START_ROWS]
        rows, share = self.rows.gather(1, sample), self.costs.gather(1, sample).double()
        share = (share / share.sum(1, keepdim=True))[:, None]
        basis, signs = self.basis.double(), self.signs[rows].double()
        values = kernel(self.x[rows], vectors).double()
        mean = share @ values
        values = (values - mean) @ basis
        gram = basis @ kernel(vectors, vectors).double() @ basis
        curvature = (values.mT * share) @ values + gram * self.units[:, None, None] / 2
        spectrum, axes = torch.linalg.eigh(curvature.nan_to_num(0, 0, 0))
        spectrum = spectrum.abs()
        spectrum += _DAMPING * spectrum.mean(1, keepdim=True) + 1e-12
        whitening = (axes * spectrum.rsqrt()[:, None]) @ axes.mT
        self.basis, self.mean = (basis @ whitening).float(), mean.float()
        return (whitening @ (values.mT * share) @ signs).float(), (share @ signs).float()

    def network(self) -> Network:
        """The models as they stand. Eq. 10 is the gradient of a softmax, left to autograd."""
        parts = self.parameters.split([shape[1:].numel() for shape in self.shapes], 1)
        coefficients, bias, vectors, *logits = map(Tensor.view, parts, self.shapes)
        alpha = torch.bmm(self.basis, coefficients)
        kernel = DeepKernel(self.plan.kernels, self.gains, [layer.softmax(2) for layer in logits])
        vectors = vectors if self.plan.learn_vectors else vectors.detach()
        return Network(kernel, vectors, alpha, torch.baddbmm(bias, self.mean, alpha, alpha=-1))

    def _estimate(self, network: Network, step: Tensor) -> Tensor:
        """Eq. 7 as estimated from one step's rows, (models,)."""
        rows = self.slot_rows.index_select(0, step)[0]
        costs = self.slot_costs.index_select(0, step)[0, :, :, None]
        return network.objective(self.x[rows], self.signs[rows], costs, self.plan.loss)

    def _shuffle(self) -> None:
        """Deal the rows out anew, from integer keys that give one order on every device."""
        self.keys.copy_((self.keys * self.keys + self.clock + 1) % _PRIME)
        order = self.keys.argsort(stable=True)
        self.slot_rows.copy_(self._by_step(self.rows.gather(1, order)))
        self.slot_costs.copy_(self._by_step(self.costs.gather(1, order)))

    def _step(self) -> None:
        with torch.enable_grad():
            objective = self._estimate(self.network(), self.clock % self.plan.steps)
        (gradient,) = torch.autograd.grad(objective, self.parameters, self.units)
        if self.plan.solver == "adam":
            mean, square = self.moments
            mean.lerp_(gradient, 1 - _MOMENTUM)
            square.lerp_(gradient * gradient, 1 - _SQUARE_MOMENTUM)
            rates = self.rates * self.schedule.index_select(0, self.clock)
            self.parameters.addcdiv_(mean * rates, square.sqrt().add_(1e-10), value=-1)
        else:
            self.parameters.addcmul_(gradient, self.step_size, value=-1)
        self.history.index_copy_(0, self.clock, objective.detach()[None])
        self.clock += 1

    def _adapt_step_size(self) -> None:
        """The paper's rule: a smaller step when the objective changes faster, else a larger."""
        steps = self.clock - 1 - torch.arange(self.plan.steps, device=self.device)
        objective = self.history.index_select(0, steps).mean(0)
        previous, previous_speed = self.trend
        speed = (objective - previous).abs()
        exponent = (speed - previous_speed).nan_to_num(0).sign()
        self.step_size *= _STEP_RULE ** exponent[:, None]
        self.trend.copy_(torch.stack([objective, speed]))

    @torch.no_grad()
    def epoch(self) -> list[Callable[[], None]]:
        """The calls that make up one epoch: on CUDA, replays of recorded graphs."""
        prepare = self._record if self.device.type == "cuda" else lambda action: action
        calls = [prepare(self._shuffle)] if self.plan.steps > 1 else []
        calls += [prepare(self._step)] * self.plan.steps
        if self.plan.solver == "paper":
            calls.append(prepare(self._adapt_step_size))
        return calls

    def _record(self, action: Callable[[], None]) -> Callable[[], None]:
        """Record a CUDA graph. Libraries must have run once first; that trial run is undone."""
        state = [self.parameters, self.moments, self.keys, self.step_size, self.trend, self.clock]
        saved = [tensor.clone() for tensor in state]
        self.clock += self.plan.steps * (action == self._adapt_step_size)
        graph, stream = torch.cuda.CUDAGraph(), _side_stream(self.device)
        stream.wait_stream(torch.cuda.current_stream(self.device))
        with torch.cuda.stream(stream):
            action()
            stream.synchronize()
            torch.cuda.empty_cache()  # nothing else frees the memory of earlier graphs
            graph.capture_begin()
            try:
                action()
            except BaseException:
                # An open capture breaks all later CUDA work. Ending a spoilt one raises too.
                with suppress(RuntimeError):
                    graph.capture_end()
                raise
            graph.capture_end()
        for tensor, value in zip(state, saved, strict=True):
            tensor.copy_(value)
        return graph.replay

    @torch.no_grad()
    def run(self, epoch: Sequence[Callable[[], None]]) -> None:
        """Train for the planned number of epochs. On CUDA this only queues work."""
        for _ in range(self.plan.epochs):
            for call in epoch:
                call()

    @torch.no_grad()
    def fit(self, after_epoch: Callable[[], None] = lambda: None) -> Tensor:
        """Train, and return eq. 7 for each model.

        Adam's start can be optimal already, as for the linear kernel. If it was better, it stays.
        """
        start, before = self.parameters.clone(), self.objective()
        self.run([*self.epoch(), after_epoch])
        if self.plan.solver == "adam":
            worse = self.objective() > before
            self.parameters.copy_(torch.where(worse[:, None], start, self.parameters))
        return self.objective()

    def objective(self) -> Tensor:
        """Eq. 7 over all rows, (models,)."""
        network, steps = self.network(), torch.arange(self.plan.steps, device=self.device)
        return torch.stack([self._estimate(network, step) for step in steps[:, None]]).mean(0)


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """Graphs cannot be recorded on the default stream, and each new one costs cuBLAS a buffer."""
    return torch.cuda.Stream(device)


def _adam_schedule(steps: int, peak: float) -> np.ndarray:
    """Each step's rate: a short rise, a cosine fall, and Adam's correction of its zero start."""
    count = np.arange(1, steps + 1)
    rise = np.minimum(1, count / (_WARM_UP_SHARE * steps))
    fall = (1 + np.cos(np.pi * (count - 1) / steps)) / 2
    return peak * rise * fall * np.sqrt(1 - _SQUARE_MOMENTUM**count) / (1 - _MOMENTUM**count)
