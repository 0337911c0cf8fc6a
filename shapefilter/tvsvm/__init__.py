"""The total-variation SVM, whose support vectors are learned. The only package that uses torch."""

from shapefilter.errors import import_extra

import_extra("torch", "torch")

from shapefilter.tvsvm.actions import load_action_model, save_action_model  # noqa: E402
from shapefilter.tvsvm.estimator import TVSVM, fit_together  # noqa: E402

__all__ = ["TVSVM", "fit_together", "load_action_model", "save_action_model"]
