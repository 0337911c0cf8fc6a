"""Fitted estimators in a versioned archive that holds no pickle and no device."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from shapefilter.errors import ShapefilterError
from shapefilter.storage.files import load_archive, save_archive


def write(
    path: str | os.PathLike, kind: str, version: int, stages: Mapping[str, BaseEstimator]
) -> None:
    """Numeric arrays go into the archive; settings, labels and scalars into its header."""
    meta, arrays = {}, {}
    for stage, estimator in stages.items():
        check_is_fitted(estimator)
        fitted = {name: value for name, value in vars(estimator).items() if name.endswith("_")}
        for name, value in list(fitted.items()):
            if isinstance(value, np.ndarray) and value.dtype != object:
                arrays[f"{stage}.{name}"] = fitted.pop(name)
        params = {k: v for k, v in estimator.get_params().items() if k != "device"}
        meta[stage] = {"settings": _plain(params), "fitted": _plain(fitted)}
    save_archive(path, kind, version, meta, arrays)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return None if isinstance(value, np.random.RandomState) else value


@contextmanager
def reading(
    path: str | os.PathLike, kind: str, version: int, stages: Mapping[str, BaseEstimator]
) -> Iterator[None]:
    """Fill `stages`. An error in the block, which checks them, is blamed on the file."""
    meta, arrays = load_archive(path, kind, version)
    try:
        for stage, estimator in stages.items():
            estimator.set_params(**meta[stage]["settings"])
            fitted = meta[stage]["fitted"] | {
                name.removeprefix(f"{stage}."): array
                for name, array in arrays.items()
                if name.startswith(f"{stage}.")
            }
            vars(estimator).update({k: v for k, v in fitted.items() if k.endswith("_")})
        yield
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise ShapefilterError(f"{path}: a damaged {kind} ({error})") from error
