"""The scikit-learn classifier, and fitting many of them as one batch."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shapefilter.errors import ShapefilterError
from shapefilter.progress import Progress, progress_bar
from shapefilter.tvsvm import files, settings
from shapefilter.tvsvm.network import DeepKernel, Network
from shapefilter.tvsvm.training import Plan, Problem, Trainer, batch_limit
from shapefilter.tvsvm.tuning import tune

_KIND, _VERSION = "TV-SVM model", 1
_PREDICTION_CELLS = 1 << 17
_GPU_PREDICTION_CELLS = 1 << 24


class TVSVM(ClassifierMixin, BaseEstimator):
    """An SVM whose support vectors are learned along with its weights and its kernel.

    Parameters
    ----------
    n_vectors : how many support vectors. "auto" is 256 to 1,024, growing with the data.
    kernel : a name from Table I, a list of names to mix, or "all" to mix the twelve.
    layers, width : the depth (1 to 3) and hidden units of the network that mixes several kernels.
    learn_vectors : False holds the vectors at the training rows that they start from.
    C : the weight of the loss in eq. 7. "auto" chooses it from the training rows.
    gamma : the kernels see centred rows with this mean squared length. "auto" as for C.
    scaling : divide each feature by its "range", its "standard" deviation, or "none".
    degree, power, coef0 : p of the polynomial kernel, p of power and log, and b, in Table I.
    solver : "adam", or "paper" for SGD on batches of 50 for 1,000 epochs with the 0.99 step rule.
    loss : "leaky_hinge", "squared_hinge", "squared", "hinge" or "logistic".
    epochs, batch_size, learning_rate : for these and the loss, "auto" follows the solver.
    device : "cpu", "cuda", "cuda:N", or "auto" for CUDA if there is a card.
    random_state : seeds the starting vectors and the order of the rows.

    Attributes
    ----------
    support_vectors_ : (vectors, features), in the units of the input.
    dual_coef_, intercept_ : alpha (outputs, vectors) and b (outputs,); two classes share an output.
    kernel_weights_ : (units out, units in) convex weights for each layer.
    center_, scale_, kernel_gains_ : the kernels see `(x - center_) * scale_`, and are multiplied
        by their gains.
    C_, gamma_, scaling_ : the values used.
    objective_, objective_curve_ : eq. 7 at the end, and its running estimate in each epoch.
    """

    kernel_weights_: list[np.ndarray]

    def __init__(
        self,
        *,
        n_vectors: int | str = "auto",
        kernel: str | Sequence[str] = "gaussian",
        layers: int = 1,
        width: int = 8,
        learn_vectors: bool = True,
        C: float | str = "auto",
        gamma: float | str = "auto",
        scaling: str = "auto",
        degree: int = 2,
        power: float = 1.0,
        coef0: float = 1.0,
        solver: str = "adam",
        loss: str = "auto",
        epochs: int | str = "auto",
        batch_size: int | str = "auto",
        learning_rate: float | str = "auto",
        device: str = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.n_vectors = n_vectors
        self.kernel = kernel
        self.layers = layers
        self.width = width
        self.learn_vectors = learn_vectors
        self.C = C
        self.gamma = gamma
        self.scaling = scaling
        self.degree = degree
        self.power = power
        self.coef0 = coef0
        self.solver = solver
        self.loss = loss
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.device = device
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from (rows, features) and a label for each row."""
        fit_together([self], [(X, y)])
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Eq. 8: (rows, classes), higher is likelier; for two, (rows,), positive is the second."""
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, dtype=[np.float64, np.float32])
        scores = self._scores(x)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def _scores(self, x: np.ndarray) -> np.ndarray:
        device = settings.device(self.device)

        def tensor(values: np.ndarray) -> torch.Tensor:
            return torch.tensor(values[None], dtype=torch.float64, device=device)

        weights = [tensor(layer) for layer in self.kernel_weights_]
        network = Network(
            DeepKernel(self._kernels, tensor(self.kernel_gains_), weights),
            tensor((self.support_vectors_ - self.center_) * self.scale_),
            tensor(self.dual_coef_.T),
            tensor(self.intercept_[None]),
        )
        cells = _GPU_PREDICTION_CELLS if device.type == "cuda" else _PREDICTION_CELLS
        scores = np.empty((len(x), len(self.intercept_)))
        for rows in gen_batches(len(x), max(64, cells // max(self.support_vectors_.shape))):
            scores[rows] = (
                network.decide(tensor((x[rows] - self.center_) * self.scale_))[0].cpu().numpy()
            )
        return scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class of each row."""
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_vectors_")

    def save(self, path: str | os.PathLike) -> None:
        """Write the fitted model to a versioned NPZ file that holds no pickle."""
        files.write(path, _KIND, _VERSION, {"tvsvm": self})

    @classmethod
    def load(cls, path: str | os.PathLike, *, device: str = "auto") -> Self:
        """Read a saved model, whichever device it was trained on."""
        settings.device(device)
        model = cls(device=device)
        with files.reading(path, _KIND, _VERSION, {"tvsvm": model}):
            model._restore()
        return model

    def _restore(self) -> None:
        """Rebuild what a file holds as plain lists, and see that the parts fit together."""
        settings.check(self.get_params())
        self._kernels = settings.kernels(self.get_params())
        self.kernel_weights_ = [np.array(layer, float) for layer in self.kernel_weights_]
        for name in ("classes_", "feature_names_in_"):
            if isinstance(getattr(self, name, None), list):
                setattr(self, name, np.array(getattr(self, name), object))
        scores, classes = self._scores(self.support_vectors_[:1]), len(self.classes_)
        if scores.shape[1] != (1 if classes == 2 else classes) or not np.isfinite(scores).all():
            raise ValueError("its weights do not match its classes")

    def _pose(self, X: ArrayLike, y: ArrayLike, prepared: dict[tuple, Any]) -> Problem:
        """Check the input and choose the start. `prepared` shares the tuning between seeds."""
        chosen = self.get_params()
        settings.check(chosen)
        self.__dict__.pop("support_vectors_", None)
        x, labels = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ShapefilterError("Training needs at least two classes, but y holds one class.")
        self._kernels = settings.kernels(chosen)

        key = (id(X), id(y), self._kernels, self.scaling, self.gamma, self.C)
        if key not in prepared:
            outputs = np.arange(len(self.classes_) == 2, len(self.classes_))
            signs = np.where(codes[:, None] == outputs, np.float32(1), np.float32(-1))
            tuned = tune(x, signs, self._kernels, self.scaling, self.gamma, self.C)
            scaled = np.empty(x.shape, np.float32)
            for rows in gen_batches(len(x), 4096):
                scaled[rows] = (x[rows] - tuned.center) * tuned.scale
            prepared[key] = tuned, scaled, signs
        tuned, scaled, signs = prepared[key]
        self.center_, self.scale_, self.kernel_gains_ = tuned.center, tuned.scale, tuned.gains
        self.C_, self.gamma_, self.scaling_ = tuned.C, tuned.gamma, tuned.scaling

        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        random = np.random.default_rng(seed)
        count = settings.vector_count(chosen, len(x), len(self.classes_), tuned.loss)
        vectors = scaled[np.resize(_classes_in_turn(codes, random), count)]
        vectors[len(x) :] += random.normal(0, scaled[:4096].std() / 4, vectors[len(x) :].shape)
        logits = [random.normal(0, shape[0] > 1, shape) for shape in settings.layer_shapes(chosen)]
        return Problem(scaled, signs, tuned.C, tuned.gains, vectors, logits, seed)

    def _adopt(self, network: Network, index: int, objective: float, curve: np.ndarray) -> None:
        """Take the trained parameters of model `index` in the batch."""
        if not np.isfinite(objective):
            raise ShapefilterError(
                "Training diverged. Lower learning_rate, gamma or degree, or leave them at 'auto'."
            )

        def array(values: torch.Tensor) -> np.ndarray:
            return values[index].detach().cpu().double().numpy()

        vectors = array(network.vectors)
        offsets = np.divide(vectors, self.scale_, out=np.zeros_like(vectors), where=self.scale_ > 0)
        self.support_vectors_ = self.center_ + offsets
        self.dual_coef_, self.intercept_ = array(network.alpha).T, array(network.bias)[0]
        self.kernel_weights_ = [array(layer) for layer in network.kernel.weights]
        self.objective_, self.objective_curve_ = objective, curve


def _classes_in_turn(codes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The rows in a random order that takes one from each class in turn."""
    turn = np.empty(len(codes), int)
    for code in range(codes.max() + 1):
        members = codes == code
        turn[members] = random.permutation(members.sum())
    return np.lexsort((random.random(len(codes)), turn))


@torch.inference_mode(False)
def fit_together(
    models: Sequence[TVSVM],
    data: Iterable[tuple[ArrayLike, ArrayLike]],
    *,
    progress: Progress = False,
) -> None:
    """Fit each model on its own (X, y), training all that have the same shape as one batch.

    Models that differ only in their data, `random_state`, `C`, `gamma` or `scaling` share a batch.
    """
    data = list(data)
    prepared: dict[tuple, Any] = {}
    batches = defaultdict(list)
    with progress_bar("Tuning models", len(models), progress) as advance, _no_autocast("cpu"):
        for model, (X, y) in zip(models, data, strict=True):
            device = settings.device(model.device)
            problem = model._pose(X, y, prepared)
            plan = settings.plan(model.get_params(), len(problem.x))
            parts = (problem.signs[0], problem.vectors, *problem.logits)
            batches[plan, device, tuple(part.shape for part in parts)].append((model, problem))
            advance(1)

    epochs = sum(plan.epochs * len(members) for (plan, _, _), members in batches.items())
    with progress_bar("Training epochs", epochs, progress) as advance:
        for (plan, device, _), members in batches.items():
            card = device if device.type == "cuda" else -1
            for part in gen_batches(len(members), batch_limit(members[0][1], plan, device)):
                with torch.cuda.device(card), _no_autocast(device.type):
                    _train(members[part], plan, device, advance)


def _no_autocast(device_type: str) -> torch.autocast:
    """Half precision, if the caller has switched it on, is too coarse for squared distances."""
    return torch.autocast(device_type, enabled=False)


def _train(
    members: Sequence[tuple[TVSVM, Problem]],
    plan: Plan,
    device: torch.device,
    advance: Callable[[int], None],
) -> None:
    trainer = Trainer([problem for _, problem in members], plan, device)
    objectives, network = trainer.fit(lambda: advance(len(members))).tolist(), trainer.network()
    curves = trainer.history.view(plan.epochs, plan.steps, -1).mean(1).T.cpu().numpy()
    for index, (model, _) in enumerate(members):
        model._adopt(network, index, objectives[index], curves[index].astype(float))
