"""What only decides how the work gets done."""

from dataclasses import dataclass

from shapefilter.progress import Progress
from shapefilter.storage.cache import CacheDir


@dataclass(frozen=True)
class Work:
    """None of these changes a result."""

    cache_dir: CacheDir = None  # None is the user's cache folder, and False keeps nothing
    workers: int | None = None  # None is every core that the job can use
    progress: Progress = None  # None shows a bar in a terminal or a notebook
    scheduler: str | None = None  # the address of a Dask cluster to describe shapes on
