"""The ways to turn a mesh into a row. Their work is imported only once there is some to do."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from shapefilter.features.dictionary import ALGORITHM, EXACT, EXPLICIT, Dictionary
from shapefilter.mesh import Mesh
from shapefilter.mesh.up import AUTO


@dataclass(frozen=True)
class FeatureSource:
    """Rows are stored under the `id`, which changes whenever they would."""

    id: str
    dictionary: Dictionary
    row: Callable[[Mesh, str], bytes]  # of a mesh and its up axis
    # If there is one, rows are made within it: by threads of this process, or on a cluster.
    shared: Callable[[], AbstractContextManager] | None = None
    title: str = "Reading shapes"  # of the progress bar
    draws: bool = False  # whether it needs an up axis, even where that has to be guessed
    whole: bool = False  # whether it is given the floor and the stray specks too

    def stored_as(self, up: str) -> str:
        """Rows that were made with no up axis share a store with those of Y."""
        return f"{self.id} auto" if up == AUTO else self.id


def _description(mesh: Mesh, up: str) -> bytes:
    from shapefilter.features.describe import describe

    return describe(mesh, up).tobytes()


def _bags(mesh: Mesh, up: str) -> bytes:
    from shapefilter.features.describe import bags_of
    from shapefilter.features.paths import pack

    return pack(bags_of(mesh, up))


DESCRIPTIONS = FeatureSource(f"descriptions {ALGORITHM}", EXPLICIT, _description)
BAGS = FeatureSource(f"bags {ALGORITHM}", EXACT, _bags)
VIEWS = "views 2"  # Raise the number with any change to what the model is shown of a mesh.
DEFECTS = f"findings {ALGORITHM}.2"  # and this one with any change to what `check` measures
METHODS = {"default": DESCRIPTIONS, "paper": BAGS}
