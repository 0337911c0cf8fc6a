"""Labelled outlier sets: CSV files from a folder, or a generated stand-in."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.skeleton.tables import read_table

MAX_ROWS = 9_000


@dataclass(frozen=True)
class OutlierSet:
    """Vectors (n, features), and which of them (n,) are outliers."""

    name: str
    vectors: np.ndarray
    is_outlier: np.ndarray


def read_outlier_sets(folder: Path, outlier_label: str) -> list[OutlierSet]:
    """One set for each CSV file in `folder`, or for the one file that it names."""
    if not folder.exists():
        raise ShapefilterError(f"{folder}: no such folder.")
    paths = [folder] if folder.is_file() else sorted(folder.glob("[!.]*.[cC][sS][vV]"))
    if not paths:
        raise ShapefilterError(f"{folder}: no CSV files directly in this folder.")
    return [_read_set(path, outlier_label) for path in paths]


def _read_set(path: Path, outlier_label: str) -> OutlierSet:
    table = read_table(path)
    is_outlier = np.array([label.casefold() == outlier_label.casefold() for label in table.labels])
    if not is_outlier.any():
        error = unknown_choice("label", outlier_label, np.unique(table.labels)[:10].tolist())
        raise ShapefilterError(f"{path}: {error} Name the outliers' label in data.outlier_label.")
    if is_outlier.sum() < 2 or (~is_outlier).sum() < 3 or len(is_outlier) > MAX_ROWS:
        raise ShapefilterError(
            f"{path}: {is_outlier.sum():,} outliers in {len(is_outlier):,} rows. A set needs at "
            f"least 2 outliers and 3 normal rows, and may have up to {MAX_ROWS:,} rows."
        )
    return OutlierSet(path.stem, table.features, is_outlier)


def stand_in_set(seed: int) -> OutlierSet:
    """Two flattened Gaussian clusters in eight dimensions, among 20 scattered outliers."""
    rng = np.random.default_rng(seed)
    clusters = [
        rng.normal(size=8) + 0.4 * rng.normal(size=(150, 8)) @ rng.uniform(-1, 1, (8, 8))
        for _ in range(2)
    ]
    vectors = np.concatenate([*clusters, rng.normal(scale=1.3, size=(20, 8))])
    return OutlierSet("generated-stand-in", vectors, np.arange(len(vectors)) >= 300)
