"""Run a job from a TOML file: settings, and stages built into a scikit-learn Pipeline."""

from shapefilter.pipeline.results import Output, Result
from shapefilter.pipeline.runner import Plan, load_pipeline, run_pipeline
from shapefilter.text import Table

__all__ = ["Output", "Plan", "Result", "Table", "load_pipeline", "run_pipeline"]
