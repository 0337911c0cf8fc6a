"""A labelled set of distinct shapes, described once for many queries."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from shapefilter.collection.describing import Describer, Shapes
from shapefilter.collection.pool import Pool
from shapefilter.collection.sight import Eyes, Sight
from shapefilter.collection.work import Work
from shapefilter.mesh import save_mesh
from shapefilter.ranking.cues import NO_CUES, Cues
from shapefilter.ranking.query import Query
from shapefilter.ranking.stages import Stages
from shapefilter.storage.cache import cache_folder
from shapefilter.synthetic import solids
from shapefilter.synthetic.shapes import KINDS, write_collection

LARGE_KINDS = {"humanoid.standing": 210, "chair.low": 210, "humanoid.walking": 120}


@dataclass(frozen=True, eq=False)
class Labelled:
    """The shapes are in the order of their fingerprints, as in a pool."""

    name: str
    folder: Path
    shapes: Shapes
    labels: np.ndarray
    stages: Stages

    @classmethod
    def read(cls, argument: str) -> "Labelled":
        """From FOLDER or FOLDER:UP, with one folder in it for each class."""
        folder, _, up = argument.partition(":")
        shapes = Describer(up=up or "auto").transform(folder).distinct()
        labels = [Path(file.path).relative_to(folder).parts[0] for file in shapes.sources]
        uncached = replace(shapes, work=Work(cache_dir=False, workers=1))  # Pools serve once.
        return cls(Path(folder).name, Path(folder), uncached, np.array(labels), Stages(Describer()))

    @classmethod
    def generated(cls) -> "Labelled":
        """25 of each kind from shapefilter's own generator, and many more of a few."""
        folder = cache_folder(None) / "benchmarks" / "synthetic"
        for kind in KINDS:
            count = LARGE_KINDS.get(kind, 25)
            if len(list(folder.glob(f"{kind}/*.obj"))) < count:
                write_collection(folder, [kind], count, seed=500)
        return cls.read(str(folder))

    @classmethod
    def lumps(cls) -> "Labelled":
        """A narrow domain that the built-in background lacks: any two shapes of it are alike."""
        folder, sphere = cache_folder(None) / "benchmarks" / "lumps", solids.sphere()
        for kind, size in enumerate([12, 20, 35] * 6 + [100]):
            for seed in range(size):
                plan, own = np.random.default_rng(kind), np.random.default_rng([kind, seed + 1])
                wobble = plan.uniform(0.08, 0.25)
                towards = plan.normal(size=(7, 3)) + wobble * own.normal(size=(7, 3))
                lengths = np.linalg.norm(towards, axis=1)
                bumps = np.exp(12 * (sphere.vertices @ towards.T / lengths - 1)) @ lengths
                vertices = sphere.vertices * (1 + 0.6 * bumps[:, None])
                if not (path := folder / str(kind) / f"{seed}.obj").exists():
                    save_mesh(path, vertices, sphere.faces)
        return cls.read(str(folder))

    @property
    def argument(self) -> str:
        """What `read` takes."""
        return f"{self.folder}:{self.shapes.up}"

    def by_the_paper(self) -> "Labelled":
        """The same shapes in the same order, as bags of paths."""
        bags = Describer(up=self.shapes.up, method="paper").transform(self.shapes.sources)
        return replace(self, shapes=replace(bags, work=self.shapes.work))

    @cached_property
    def classes(self) -> list[str]:
        """Those with five examples and three matches. Failures of any kind are no class."""
        names, sizes = np.unique(self.labels, return_counts=True)
        return [name for name in names[sizes >= 8].tolist() if not name.endswith("broken")]

    @cached_property
    def groups(self) -> np.ndarray:
        """Each shape's, for classes that are named `group.class`."""
        return np.array([label.rpartition(".")[0] for label in self.labels])

    @property
    def grouped(self) -> bool:
        """Whether a class is told from its own group."""
        return bool(self.groups[0])

    def members(self, name: str) -> np.ndarray:
        return np.flatnonzero(self.labels == name)

    def rivals(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """All other shapes, and those of the same group."""
        others = np.flatnonzero(self.labels != name)
        kin = others[self.groups[others] == name.rpartition(".")[0]]
        return others, kin if len(kin) else others

    def query(self, like: np.ndarray, unlike: np.ndarray, cues: Cues = NO_CUES) -> Query:
        return Query.of(self.shapes.take(like), self.shapes.take(unlike), cues)

    @cached_property
    def words(self) -> dict[str, str]:
        """For each class that the set's peers.npz has words for."""
        peers = np.load(self.folder / "peers.npz")
        return dict(zip(peers["classes"].tolist(), peers["words"].tolist(), strict=True))

    @cached_property
    def eyes(self) -> Eyes:
        """They have seen every shape, through the user's cache."""
        eyes = Eyes(None, Work(progress=True))
        eyes.views(replace(self.shapes, work=eyes.work))
        return eyes

    def seen_pool(self, places: np.ndarray) -> Pool:
        """Queries on it choose their views as ever, but need not wait for them."""
        pool = self.stages.pool(self.shapes.take(places))
        vars(pool)["sight"] = Sight(pool.distinct, self.eyes)
        return pool
