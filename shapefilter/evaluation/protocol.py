"""What an evaluation runs: how many examples, how often, and under which solver settings."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.ranking.stages import Ranker

PROTOCOLS = ("default", "paper", "standard")
PAPER_METHODS: dict[Any, str] = {"svdd": "Slim-MK-SVDD", "ocsvm": "Slim-MK-OCSVM"}
PAPER_GRID = tuple(product((0.01, 0.05, 0.1, 0.2), (0.0, 0.001, 0.01, 0.1, 1.0)))  # C, lambda
MAX_DRAWS = 1000
_USUAL_QUERIES = 300


@dataclass(frozen=True)
class Protocol:
    """Without `examples`, a query has five, or one to nine under the paper's protocol.

    Under the standard protocol, each shape is once the only example, and nothing is drawn.
    """

    protocol: str = "default"
    examples: tuple[int, ...] | None = None
    draws: int | None = None  # of examples, for each class
    seed: int = 0

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise unknown_choice("protocol", self.protocol, PROTOCOLS)
        if self.standard and (self.sizes != [1] or self.draws is not None):
            raise ShapefilterError(
                "The standard protocol takes each shape once as the only example. Leave out "
                "examples and draws, or set them to none in a pipeline."
            )
        if self.sizes[0] < 1:
            raise ShapefilterError(f"examples must be 1 or more, not {self.sizes[0]}.")
        if self.draws is not None and not 1 <= self.draws <= MAX_DRAWS:
            raise ShapefilterError(f"draws must be from 1 to {MAX_DRAWS}, not {self.draws}.")
        if self.seed < 0:
            raise ShapefilterError(f"seed must be 0 or more, not {self.seed}.")

    @property
    def standard(self) -> bool:
        """Whether it is the protocol of the Princeton and SHREC tables."""
        return self.protocol == "standard"

    @property
    def sizes(self) -> list[int]:
        """The numbers of examples, rising."""
        usual = range(1, 10) if self.protocol == "paper" else [1 if self.standard else 5]
        return sorted(set(self.examples or usual))

    def draws_for(self, classes: int) -> int:
        """Five, or as few as two where many classes make the overall mean steady anyway."""
        return self.draws or min(max(_USUAL_QUERIES // classes, 2), 5)

    def variants(self, ranker: Ranker, method: str) -> dict[str, list[Ranker]]:
        """By name: the settings fixed in advance, and then any that `PAPER_GRID` adds."""
        if self.protocol != "paper":
            return {PAPER_METHODS[ranker.problem] if method == "paper" else "default": [ranker]}
        variants = {}
        for problem, name in PAPER_METHODS.items():
            fixed = replace(ranker, problem=problem)
            variants[name] = [fixed, *(replace(fixed, C=C, slim=slim) for C, slim in PAPER_GRID)]
        return variants
