"""Ranking quality: the paper's method, each addition, and the peers, on the same seeded queries.

    python benchmarks/results.py SET... [--draws 5]

A SET has one folder per class, and the peers' descriptors in `peers.npz` (see peers.py).
Every other class, in alphabetical order, is one that the defaults were tuned on.
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score
from threadpoolctl import threadpool_limits

from shapefilter.evaluation.queries import Draw, draw_queries, shape_classes
from shapefilter.kernels.describe import describe
from shapefilter.kernels.dictionary import GROUPS, PATH_KERNELS, WHOLE_SHAPE_SIZES
from shapefilter.kernels.gram import gram_rows
from shapefilter.pipeline import Table
from shapefilter.retrieval.describing import describe_shapes
from shapefilter.retrieval.diffusion import diffusion_rows
from shapefilter.retrieval.paper import score_as_paper
from shapefilter.retrieval.scoring import score_pool
from shapefilter.retrieval.settings import Settings, Work
from shapefilter.storage.cache import Cache
from shapefilter.synthetic.shapes import KINDS, generate

PATHS = tuple(dict.fromkeys(GROUPS[: len(PATH_KERNELS)]))
WHOLE = tuple(WHOLE_SHAPE_SIZES)
BARE = Settings(groups=PATHS, conditioning=False, contrast=False, diffusion=False)
ADDITIONS = {
    "+ explicit features, pull towards uniform, C = 1": BARE,
    "+ conditioning on the pool": replace(BARE, conditioning=True),
    "+ whole-shape kernels": Settings(contrast=False, diffusion=False),
    "+ contrast prior": Settings(diffusion=False),
    "**+ diffusion (the default)**": Settings(),
}
LEFT_OUT = {"path": PATHS, "view": WHOLE[:6], "histogram": WHOLE[6:10], "intrinsic": WHOLE[10:]}
Method = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, float]]  # scores and threshold


@dataclass
class Collection:
    name: str
    labels: np.ndarray
    descriptions: np.ndarray
    files: list[Path]
    peers: dict[str, np.ndarray]

    @classmethod
    def read(cls, folder: Path) -> "Collection":
        peers = dict(np.load(folder / "peers.npz"))
        names = peers.pop("files")
        files = [folder / name for name in names]
        values = described(files, "default")[1]
        labels = np.array([Path(name).parts[0] for name in names])
        return cls(folder.name, labels, np.array(values), files, peers)

    def queries(self, examples: int, draws: int) -> list[Draw]:
        classes = shape_classes({i: (label,) for i, label in enumerate(self.labels)}, [])
        return draw_queries(classes, examples, draws, 0)

    @cached_property
    def exact_gram(self) -> np.ndarray:
        keys, bags = described(self.files, "paper")
        return gram_rows(keys, bags, range(len(keys)), Cache())

    def ours(self, settings: Settings) -> Method:
        def method(like, candidates, unlike=()):
            signs = np.repeat([1, -1], [len(like), len(unlike)])
            examples = self.descriptions[[*like, *unlike]]
            scores = score_pool(examples, signs, self.descriptions, candidates, settings)
            return scores.values, scores.threshold

        return method

    def paper(self, like, candidates):
        cross, settings = self.exact_gram[:, like], Settings(method="paper")
        scores = score_as_paper(cross[:, :, like], cross, np.ones(len(like)), settings)
        return scores.values[candidates], scores.threshold

    def peer(self, name: str, reduce: Callable) -> Method | None:
        vectors = self.peers.get(name)
        if vectors is None:
            return None
        return lambda like, rest: (-reduce(cdist(vectors[like], vectors[rest]) ** 2, 0), np.nan)

    def conditioned_dinov2(self, diffusion: float) -> Method:
        def method(like, candidates):
            vectors = self.peers["dinov2"][np.r_[like, candidates]].astype(float)
            vectors -= vectors.mean(0)
            gram = vectors @ vectors.T
            gram = np.linalg.solve(gram + 2 * gram.diagonal().mean() * np.eye(len(gram)), gram)
            gram /= np.sqrt(np.outer(gram.diagonal(), gram.diagonal()))
            rows = gram[: len(like)] + diffusion * diffusion_rows(gram, len(like), 7)
            return rows.mean(0)[len(like) :], np.nan

        return method

    def figures(self, method: Method | None, queries: Iterable[Draw]) -> dict[str, float | None]:
        """Means over the queries: AUC on all classes and each half, and the other measures."""
        if method is None:
            return dict.fromkeys(("auc", "tuning", "other", "ap", "f1"))
        tuning, rows = set(np.unique(self.labels)[::2]), []
        for query in queries:
            scores, threshold = method(query.examples, query.candidates)
            truth = np.isin(query.candidates, query.of.members)
            ranked = roc_auc_score(truth, scores), average_precision_score(truth, scores)
            rows.append((*ranked, f1_score(truth, scores >= threshold), query.of.name in tuning))
        auc, ap, f1, half = np.array(rows).T
        means = {"auc": auc, "tuning": auc[half > 0], "other": auc[half == 0], "ap": ap, "f1": f1}
        means |= {"f1 tuning": f1[half > 0], "f1 other": f1[half == 0]}
        return {
            name: float(values.mean()) if len(values) else None for name, values in means.items()
        }


def described(files: list[Path], method: str) -> tuple[list, list]:
    shapes = describe_shapes(files, Settings(method=method), Work())
    places = {source.path: i for i, source in enumerate(shapes.sources)}
    order = [places[str(file)] for file in files]
    return [shapes.keys[i] for i in order], [shapes.values[i] for i in order]


def peer_methods(found: Collection) -> dict[str, Method | None]:
    names = {"dinov2": "DINOv2", "shapedna": "ShapeDNA", "d2": "D2"}
    return {
        f"{title}, {how} example": found.peer(name, reduce)
        for name, title in names.items()
        for how, reduce in (("mean", np.mean), ("nearest", np.min))
    }


def comparison(sets: list[Collection], draws: int) -> list[Table]:
    rows, details = {}, []
    for found in sets:
        methods = {"The paper as written": found.paper}
        methods |= {name: found.ours(settings) for name, settings in ADDITIONS.items()}
        for name, groups in LEFT_OUT.items():
            rest = tuple(group for group in PATHS + WHOLE if group not in groups)
            methods[f"The default without {name} kernels"] = found.ours(Settings(groups=rest))
        methods["The default without the pull"] = found.ours(Settings(uniformity=0))
        methods |= peer_methods(found)
        methods["DINOv2 + conditioning"] = found.conditioned_dinov2(0)
        methods["DINOv2 + conditioning + diffusion"] = found.conditioned_dinov2(1.25)
        for name, method in methods.items():
            figures = found.figures(method, found.queries(5, draws))
            rows.setdefault(name, []).extend(figures[key] for key in ("auc", "tuning", "other"))
            if "**" in name:
                details.append(
                    [found.name, *(figures[k] for k in ("ap", "f1", "f1 tuning", "f1 other"))]
                )
    columns = [name for found in sets for name in (found.name, "tuning half", "other half")]
    return [
        Table("AUC, five examples", ["", *columns], [[k, *v] for k, v in rows.items()], 4),
        Table("The default", ["", "Average precision", "F1", "tuning half", "other half"], details),
    ]


def with_rivals(query: Draw, count: int, random: np.random.Generator, matches: bool = True) -> Draw:
    rivals = random.choice(query.of.rivals, min(count, len(query.of.rivals)), replace=False)
    rest = np.setdiff1d(query.of.members, query.examples)[: None if matches else 0]
    return replace(query, candidates=random.permutation(np.r_[rest, rivals]))


def other_queries(sets: list[Collection], draws: int) -> list[Table]:
    ranked, cut = {}, {}
    for found in sets:
        random, ours, five = (
            np.random.default_rng(0),
            found.ours(Settings()),
            found.queries(5, draws),
        )
        crowded = [
            with_rivals(query, max(1, (len(query.of.members) - 5) // 6), random)
            for query in found.queries(5, 5 * draws)
        ]
        cases = {"One example": found.queries(1, draws), "Three examples": found.queries(3, draws)}
        for name, queries in (cases | {"Six matches to one other": crowded}).items():
            peers = [
                found.figures(found.peer("dinov2", f), queries)["auc"] for f in (np.mean, np.min)
            ]
            ranked.setdefault(name, []).extend([found.figures(ours, queries)["auc"], max(peers)])
        for name, count, matches in (("Only matches", 0, True), ("No match", 10**6, False)):
            pools = [with_rivals(query, count, random, matches) for query in five]
            results = [ours(pool.examples, pool.candidates) for pool in pools]
            share = np.mean([np.mean(scores >= least) for scores, least in results])
            cut.setdefault(name, []).append(float(share))
    columns = [name for found in sets for name in (found.name, "DINOv2")]
    return [
        Table(
            "AUC beside the better DINOv2", ["", *columns], [[k, *v] for k, v in ranked.items()], 4
        ),
        Table(
            "Share accepted", ["Pool", *(s.name for s in sets)], [[k, *v] for k, v in cut.items()]
        ),
    ]


def counter_examples(sets: list[Collection], draws: int) -> Table:
    rows = {"the two wrong shapes ranked highest": [], "two random wrong shapes": []}
    for found in sets:
        random, ours, aucs = np.random.default_rng(0), found.ours(Settings()), []
        for query in found.queries(5, draws):
            like, pool = query.examples, query.candidates
            ranked = pool[np.argsort(-ours(like, pool)[0])]
            wrong = ranked[~np.isin(ranked, query.of.members)]
            for unlike in (wrong[:2], random.choice(wrong, 2, replace=False)):
                rest = pool[~np.isin(pool, unlike)]
                truth = np.isin(rest, query.of.members)
                aucs += [roc_auc_score(truth, ours(like, rest, used)[0]) for used in ((), unlike)]
        for row, pair in zip(rows.values(), np.reshape(aucs, (-1, 2, 2)).mean(0), strict=True):
            row += pair.tolist()
    columns = [f"{found.name}, {side}" for found in sets for side in ("without", "with")]
    return Table("AUC and counter-examples", ["", *columns], [[k, *v] for k, v in rows.items()], 4)


def generated_pools(draws: int) -> Table:
    """A good generator's output: 200 of the wanted kind, and 33 of its family's other kinds."""
    rows, random = [], np.random.default_rng(0)
    for kind in ("humanoid.standing", "humanoid.walking", "chair.low", "chair.with_arms"):
        family = [k for k in KINDS if k != kind and k.split(".")[0] == kind.split(".")[0]]
        kinds = [kind] * 205 + [family[i % len(family)] for i in range(200)]
        values = np.array([describe(generate(k, 500 + i)) for i, k in enumerate(kinds)])
        ours, figures = Collection(kind, np.array(kinds), values, [], {}).ours(Settings()), []
        for _ in range(4 * draws):
            like, matches = np.split(random.permutation(205), [5])
            scores, least = ours(like, np.r_[matches, 205 + random.choice(200, 33, replace=False)])
            truth = np.arange(233) < 200
            shares = [np.mean(np.greater_equal(*ours(like, p))) for p in (matches, np.r_[205:405])]
            figures.append(
                [roc_auc_score(truth, scores), f1_score(truth, scores >= least), *shares]
            )
        rows.append([kind, *np.mean(figures, 0).tolist()])
    columns = ["", "AUC, 200 + 33", "F1, 200 + 33", "Accepted of 200 + 0", "Accepted of 0 + 200"]
    return Table("Generated pools of matches + others", columns, rows)


def large_path(sets: list[Collection], draws: int, distractors: Path | None) -> Table:
    """The figures count only the set's own candidates, also where others are mixed in."""
    extra = describe_shapes(distractors, Settings(), Work()).values[:] if distractors else None
    rows = {}
    for found in sets:
        methods = {
            "Exact": found.ours(Settings()),
            "Working set of half the pool": lambda like, pool, found=found: found.ours(
                Settings(working_set=max(16, len(pool) // 2))
            )(like, pool),
        }
        if extra is not None:
            mixed = replace(found, descriptions=np.concatenate([found.descriptions, extra]))
            others = len(found.labels) + np.arange(len(extra))
            for size in (Settings().working_set, 2000):

                def method(like, pool, ours=mixed.ours(Settings(working_set=size)), others=others):  # noqa: B008
                    order = np.random.default_rng(like).permutation(len(pool) + len(others))
                    scores, threshold = ours(like, np.r_[pool, others][order])
                    return scores[np.argsort(order)][: len(pool)], threshold

                methods[f"Among {len(extra):,} others, working set {size:,}"] = method
        for name, method in methods.items():
            figures = found.figures(method, found.queries(5, draws))
            rows.setdefault(name, []).extend([figures["auc"], figures["ap"]])
    columns = [name for found in sets for name in (f"{found.name} AUC", "AP")]
    return Table("The large-collection path", ["", *columns], [[k, *v] for k, v in rows.items()], 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--draws", type=int, default=5, help="queries per class")
    parser.add_argument("--large", action="store_true", help="only the large-collection path")
    parser.add_argument(
        "--among", type=Path, help="with --large: a big folder to mix the sets into"
    )
    arguments = parser.parse_args()
    sets, draws = [Collection.read(folder) for folder in arguments.sets], arguments.draws
    with threadpool_limits(1):
        if arguments.large:
            tables = [large_path(sets, draws, arguments.among)]
        else:
            tables = [*comparison(sets, draws), *other_queries(sets, draws)]
            tables += [counter_examples(sets, draws), generated_pools(draws)]
    print(*tables, sep="\n\n")


if __name__ == "__main__":
    main()
