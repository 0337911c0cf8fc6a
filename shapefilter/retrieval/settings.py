"""What decides a ranking, and what only decides how the work gets done."""

from dataclasses import dataclass

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.kernels.dictionary import GROUPS
from shapefilter.mesh.up import up_name
from shapefilter.storage.cache import CacheDir

METHODS = ("default", "paper")


@dataclass(frozen=True)
class Settings:
    """`C`, `slim` and `uniformity` are those of `simple_mkl`; None takes the method's own value.

    The fields from `groups` on serve ablations, and do not apply to the paper's method.
    """

    method: str = "default"
    up: str = "y"
    problem: str = "svdd"
    C: float | None = None
    slim: float = 0.01
    uniformity: float | None = None
    groups: tuple[str, ...] | None = None  # of kernels to use, from GROUPS; None is all
    conditioning: bool = True
    contrast: bool = True
    diffusion: bool = True
    working_set: int = 640  # a larger pool takes the large-collection path

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise unknown_choice("method", self.method, METHODS)
        object.__setattr__(self, "up", up_name(self.up))
        for group in set(self.groups or ()) - set(GROUPS):
            raise unknown_choice("kernel group", group, set(GROUPS))
        if self.working_set < 16:
            raise ShapefilterError(f"working_set must be 16 or more, not {self.working_set}.")

    @property
    def solver(self) -> dict:
        """Keyword arguments for `simple_mkl`."""
        bound, uniformity = (0.2, 0.0) if self.method == "paper" else (1.0, 0.5)
        return {
            "problem": self.problem,
            "C": bound if self.C is None else self.C,
            "slim": self.slim,
            "uniformity": uniformity if self.uniformity is None else self.uniformity,
        }


@dataclass(frozen=True)
class Work:
    """None of these changes a result."""

    cache_dir: CacheDir = None  # None is the user's cache folder, and False keeps nothing
    workers: int | None = None  # None is every core that the job can use
    progress: bool | None = None  # None shows a bar in a terminal or a notebook
    scheduler: str | None = None  # the address of a Dask cluster to describe shapes on
