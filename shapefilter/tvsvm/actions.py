"""Save and load a TV-SVM together with the stages that describe a skeleton sequence."""

import os

import numpy as np
from sklearn.pipeline import Pipeline

from shapefilter.skeleton.describe import Describe
from shapefilter.skeleton.normalise import Normalise
from shapefilter.tvsvm import files, settings
from shapefilter.tvsvm.estimator import TVSVM

_KIND, _VERSION = "skeleton action model", 2


def save_action_model(pipeline: Pipeline, path: str | os.PathLike) -> None:
    """Write a fitted pipeline of `Normalise`, `Describe` and `TVSVM`."""
    normalise, describe, model = pipeline
    stages = {"normalise": normalise, "describe": describe, "tvsvm": model}
    files.write(path, _KIND, _VERSION, stages)


def load_action_model(path: str | os.PathLike, *, device: str = "auto") -> Pipeline:
    """Read such a pipeline. Its `predict` takes a list of sequences."""
    settings.device(device)
    normalise, model = Normalise(), TVSVM(device=device)
    pipeline = Pipeline([("normalise", normalise), ("describe", Describe()), ("tvsvm", model)])
    with files.reading(path, _KIND, _VERSION, pipeline.named_steps):
        normalise.pairs_ = getattr(normalise, "pairs_", normalise.pairs)  # format 1 found none
        model._restore()
        pipeline.predict([np.broadcast_to(1.0, (2, normalise.people_, normalise.joints_, 3))])
    return pipeline
