"""TV-SVM training on a CUDA card: recorded graphs and batched models against a plain eager loop.

python benchmarks/tvsvm_gpu.py

The eager loop has the same fast kernels, rows and steps, with torch.optim.Adam and no read-back.
The problem has the size of an SBU fold with mirror images: 450 rows, 128 features, 8 classes.
"""

import statistics
import sys
import time

import torch
from sklearn.base import clone
from sklearn.datasets import make_classification

from shapefilter.pipeline import Table
from shapefilter.tvsvm import TVSVM, fit_together, settings
from shapefilter.tvsvm.network import DeepKernel, Network
from shapefilter.tvsvm.training import Trainer

CUDA = torch.device("cuda")
FOLDS = SEEDS = 5


def seconds(function, repeats=3):
    """The median wall time, after a first call that loads the libraries."""
    times = []
    for _ in range(1 + repeats):
        torch.cuda.synchronize()
        start = time.perf_counter()
        function()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def eager(problem, plan):
    def tensor(values):
        return torch.tensor(values, dtype=torch.float32, device=CUDA)

    x, signs, gains = tensor(problem.x), tensor(problem.signs), tensor(problem.gains)[None]
    vectors, *logits = (tensor(part)[None] for part in (problem.vectors, *problem.logits))
    alpha = x.new_zeros(1, vectors.shape[1], signs.shape[1])
    bias, cost = x.new_zeros(1, 1, signs.shape[1]), tensor(problem.C * plan.steps)
    parameters = [part.requires_grad_() for part in (vectors, alpha, bias, *logits)]
    optimiser = torch.optim.Adam(parameters, lr=0.01)
    for _ in range(plan.epochs):
        for rows in torch.randperm(len(x), device=CUDA).chunk(plan.steps):
            optimiser.zero_grad()
            kernel = DeepKernel(plan.kernels, gains, [layer.softmax(2) for layer in logits])
            network = Network(kernel, vectors, alpha, bias)
            network.objective(x[rows][None], signs[rows][None], cost, plan.loss).backward()
            optimiser.step()


def recorded(problems, plan):
    """Set-up and recording count in the time. Any synchronisation in an epoch is an error."""
    trainer = Trainer(problems, plan, CUDA)
    epoch = trainer.epoch()
    torch.cuda.set_sync_debug_mode("error")
    trainer.run(epoch)
    torch.cuda.set_sync_debug_mode("default")


def measure(name, template):
    folds = [
        make_classification(450, 128, n_informative=30, n_classes=8, random_state=fold)
        for fold in range(FOLDS)
    ]
    models = [clone(template).set_params(random_state=s) for s in range(SEEDS) for _ in folds]
    data, prepared = folds * SEEDS, {}
    problems = [m._pose(*fold, prepared) for m, fold in zip(models, data, strict=True)]
    plan = settings.plan(template.get_params(), 450)
    plain = seconds(lambda: eager(problems[0], plan))
    alone = seconds(lambda: recorded(problems[:1], plan))
    batch = seconds(lambda: recorded(problems, plan))
    whole = seconds(lambda: fit_together(models, data), 1)
    gain = plain * len(models) / batch
    return [name, plan.epochs * plan.steps, plain, alone, plain / alone, batch, gain, whole]


if __name__ == "__main__":
    if not torch.cuda.is_available():
        sys.exit("This benchmark needs a CUDA card.")
    cases = {
        "Defaults": TVSVM(scaling="none"),
        "Batches of 50": TVSVM(scaling="none", batch_size=50, epochs=100),
        "12 kernels, 2 layers": TVSVM(scaling="none", kernel="all", layers=2),
    }
    columns = ["Model", "Steps", "Eager, 1 model (s)", "Graph, 1 model (s)", "Speed-up"]
    columns += ["Graph, 25 models (s)", "Speed-up a model", "fit_together with tuning (s)"]
    rows = [measure(name, model) for name, model in cases.items()]
    print(Table(f"{torch.cuda.get_device_name()}, torch {torch.__version__}", columns, rows))
