"""Words and pictures as a query: how well the views of a shape fit them."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from shapefilter.collection.space import unit
from shapefilter.collection.work import Work
from shapefilter.errors import ShapefilterError
from shapefilter.oneclass.qp import solve_in_box

if TYPE_CHECKING:
    from PIL.Image import Image

    from shapefilter.collection.sight import Eyes, Usual

MOST_PICTURES, MOST_LETTERS = 32, 1000
AS_EXAMPLES = 2  # Words and pictures together weigh as so many examples.
_FITNESS_SPREAD = 0.3  # about its mean among shapes, and its standard deviation
_CANCELLED = 0.3  # Near misses lie among the matches, which would otherwise fall with them.
_RIDGE = 0.3
_BEST_THINGS = 3
_NAMING_SHARPNESS = 100  # of the choice among the things, when they stand for a picture


@dataclass(frozen=True, eq=False)
class Cues:
    """What a query asks of the vision model. With words or pictures, `vision` is set too."""

    text: str | None = None
    pictures: tuple["Image", ...] = ()
    vision: bool = False

    @classmethod
    def read(cls, text: Any = None, image: Any = None, vision: bool = False) -> "Cues":
        """From what the user gave. `image` is one picture or a list."""
        if text is not None:
            if not isinstance(text, str) or not any(map(str.isalnum, text[:MOST_LETTERS])):
                raise ShapefilterError(f'text must be words, such as "a chair", not {text!r:.80}.')
            if len(text := " ".join(text.encode(errors="replace").decode().split())) > MOST_LETTERS:
                raise ShapefilterError(f"text may have at most {MOST_LETTERS:,} letters.")
        images = (
            [] if image is None else list(image) if isinstance(image, list | tuple) else [image]
        )
        if len(images) > MOST_PICTURES:
            raise ShapefilterError(f"A query takes {MOST_PICTURES} pictures, not {len(images)}.")
        pictures: tuple[Image, ...] = ()
        if images:
            from shapefilter.vision.pictures import read_picture

            pictures = tuple(map(read_picture, images))
        return cls(text, pictures, bool(vision or text or pictures))

    @property
    def stand_alone(self) -> bool:
        """Whether they make a query without any example."""
        return bool(self.text or self.pictures)

    def kind(self, examples: bool) -> str:
        """Which of the chance model's sets of weights suits a query."""
        if not examples:
            return "words" if self.text else "pictures"
        return "examples and cues" if self.stand_alone else "vision" if self.vision else "examples"


NO_CUES = Cues()


def eyes_for(cues: Cues, model: str | os.PathLike | None, work: Work) -> "Eyes | None":
    """The vision model, if the cues need it."""
    if not cues.vision:
        return None
    from shapefilter.collection.sight import Eyes

    return Eyes(model, work)


@dataclass(frozen=True, eq=False)
class Probe:
    """The encoded words and pictures. Each counts alike."""

    usual: "Usual"
    things: np.ndarray
    directions: np.ndarray  # (k, d)
    names: np.ndarray  # (k, d) the words again; for a picture, the things that it is most like

    @classmethod
    def of(cls, cues: Cues, eyes: "Eyes", usual: "Usual") -> "Probe | None":
        """None if there are neither."""
        if not cues.stand_alone:
            return None
        things = eyes.references.things
        words = [eyes.of_text(cues.text)] if cues.text else []
        pictures = list(map(eyes.of_picture, cues.pictures))
        names = [unit(_softmax(_NAMING_SHARPNESS * things @ each) @ things) for each in pictures]
        directions = words + [usual.whitening.towards(picture) for picture in pictures]
        return cls(usual, things, np.array(directions), np.array(words + names))

    def scores(self, views: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(n,) about in standard deviations above a usual shape, and the `fitness` behind them."""
        alike, fitness = self.usual.standardised(views, self.directions), self.fitness(views)
        return (alike.mean(1) + (fitness - _FITNESS_SPREAD) / _FITNESS_SPREAD) / 2, fitness

    def fitness(self, views: np.ndarray) -> np.ndarray:
        """(n,) 0 if the cues fit a shape as any thing's name does, and 1 if as the best ones do.

        It needs no other shapes to compare with, so it can tell that none of them matches.
        """
        by_thing = views @ self.things.T
        best = np.partition(by_thing, -_BEST_THINGS, axis=1)[:, -_BEST_THINGS:].mean(1)
        usual = by_thing.mean(1)
        return ((views @ self.names.T).mean(1) - usual) / (best - usual + 1e-9)

    def clues(self, views: np.ndarray) -> dict[str, np.ndarray]:
        """What a saved filter's chances are a logistic function of."""
        scores, fitness = self.scores(views)
        return {"score": scores.astype(float), "fitness": fitness, "one": np.ones(len(views))}


def cancelling(gram: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(k,) a share of the least weights by which counter-examples would bring their `scores` to 0.

    `gram` (k, k) is their kernel, with a unit diagonal.
    """
    soft, none = (gram + gram.T) / 2 + _RIDGE * np.eye(len(gram)), np.zeros(len(gram))
    return _CANCELLED * solve_in_box(soft, 2.0 * scores, none, none + np.inf, none)


def _softmax(values: np.ndarray) -> np.ndarray:
    return np.exp(values - values.max())
