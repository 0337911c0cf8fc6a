"""What the page can change: queries, their judgements, and where their matches go."""

import base64
import io
import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path

import numpy as np

from shapefilter.collection.sources import content_key, name_of
from shapefilter.errors import ShapefilterError
from shapefilter.filters import library
from shapefilter.filters.copying import copy_files, tally
from shapefilter.filters.files import clean_name
from shapefilter.mesh import MeshFile, find_meshes
from shapefilter.mesh.lists import list_text
from shapefilter.ranking.cues import Cues
from shapefilter.ranking.query import Query
from shapefilter.ranking.stages import NOT_WITH_VECTORS
from shapefilter.report.app.looking import Looking
from shapefilter.report.app.pile import Pile, Snapshot
from shapefilter.report.app.queries import GoneError, Judgement, Mark, Queries, Saved
from shapefilter.report.app.review import Review
from shapefilter.report.app.shelf import Shelf
from shapefilter.storage.cache import digest
from shapefilter.text import csv_text, printable


class Browser:
    """One collection with its queries. Its methods may run in many threads at once.

    With `vision`, a query that starts from a shape lets the vision model look.
    """

    def __init__(self, pile: Pile, store: Queries, vision: bool = False) -> None:
        self.pile, self.store, self.vision, self.looking = pile, store, vision, Looking()
        self._collection = digest(*sorted(map(os.path.realpath, pile.inputs)))
        self._reviews: dict[int, tuple[int, Review]] = {}
        self._outside: dict[int, Shelf] = {}

    @property
    def snapshot(self) -> Snapshot:
        """The latest."""
        if self.pile.snapshot is None:
            raise ShapefilterError("No shape has been read yet.")
        return self.pile.snapshot

    def queries(self) -> list[Saved]:
        """Those that were made on these paths, or that judge a shape of this collection."""
        return [
            saved
            for saved in self.store.all()
            if saved.collection == self._collection
            or (self.pile.snapshot and self.review_of(saved).is_about_the_collection)
        ]

    def review(self, query: int) -> Review:
        """As it is on the disk now."""
        return self.review_of(self._saved(query))

    def review_of(self, saved: Saved) -> Review:
        """It is made once for each revision and snapshot."""
        snapshot, (revision, review) = self.snapshot, self._reviews.get(saved.id, (None, None))
        if review is None or revision != saved.revision or review.snapshot is not snapshot:
            outside, log = self._own_examples(saved.id), self.store.log(saved.id)
            review = Review(snapshot, outside, log, self._cues(saved))
            self._reviews[saved.id] = saved.revision, review
        return review

    def shelf_of(self, shape: str, query: int | None) -> Shelf:
        """The collection's, or else that of the query's own examples."""
        shelf = self.snapshot.shelf
        if shape not in shelf.places and query is not None:
            shelf = self.review(query).outside
        if shape not in shelf.places:
            raise GoneError("Its file has been changed or removed.")
        return shelf

    def files_of(self, shape: str, query: int | None) -> dict[str, MeshFile]:
        """As `Shelf.unchanged`, but never none. It follows a file that was renamed."""
        if not (files := self.shelf_of(shape, query).unchanged(shape)):
            self.pile.refresh()
            if not (files := self.shelf_of(shape, query).unchanged(shape)):
                raise GoneError("Its file has been changed, moved or removed.")
        return files

    def start(self, shape: str, query: int | None = None) -> int:
        """A new query with one example, which is named after it."""
        by_content = self.files_of(shape, query)
        files = list(by_content.values())
        new = self._create(Path(files[0].path).stem)
        self._keep(new, [] if shape in self.snapshot.shelf.places else files)
        self.store.judge(new, _judgements(by_content, "good"))
        if self.vision:
            self._set_cues(new, Cues(vision=True))
        return new

    def search(self, text: str = "", picture: str = "", query: int | None = None) -> int:
        """A query from words, or from a picture in base 64.

        It takes the place of the open `query`, if that is a search which nothing has come of.
        """
        cues = Cues.read(text or None, [io.BytesIO(_decoded(picture))] if picture else None)
        if not cues.stand_alone:
            raise ShapefilterError("Type some words, or choose a picture.")
        self._check(cues)
        queries = self.queries()
        for saved in queries:
            if not picture and saved.text == cues.text:
                return saved.id
        for saved in queries:
            if saved.id == query and saved.name == saved.text and not self.store.log(saved.id):
                self.store.delete(saved.id)
        self._set_cues(new := self._create(cues.text or "picture"), cues)
        return new

    def refine(self, query: int, text: str, vision: bool) -> None:
        """Change a query's words, or whether the vision model looks. Its pictures stay."""
        pictures = self._cues(self._saved(query)).pictures
        cues = Cues.read(text.strip() or None, pictures, vision)
        self._check(cues)
        self._set_cues(query, cues)

    def open(self, name: str | None, examples: Query | None) -> int:
        """The query of that name or, without one, that began with these examples; or a new one."""
        cues = examples.cues if examples else Cues(vision=self.vision)
        sources = (
            [] if examples is None else zip(examples.shapes.sources, examples.signs, strict=True)
        )
        files = {file: sign for file, sign in sources if isinstance(file, MeshFile)}
        given = [
            Judgement(content_key(file) or "", "good" if sign > 0 else "bad", printable(file.path))
            for file, sign in files.items()
        ]
        name = None if name is None else _clean(name)
        fitting = [
            saved.id
            for saved in sorted(self.store.all(), key=lambda s: s.collection == self._collection)
            if (saved.name == name if name else self._began_with(saved, given, cues))
        ]
        stems = (Path(file.path).stem for file in sorted(files) if files[file] > 0)
        query = (
            fitting[-1] if fitting else self._create(name or cues.text or next(stems, "picture"))
        )
        self.store.adopt(query, self._collection)
        if cues.vision:
            old = self._cues(self._saved(query))
            self._set_cues(query, Cues(cues.text or old.text, cues.pictures or old.pictures, True))
        inside = {os.path.realpath(name_of(source)) for source in self.pile.sources if files}
        self._keep(query, [file for file in files if os.path.realpath(file.path) not in inside])
        marks = {judgement.content: judgement.mark for _, judgement in self.store.log(query)}
        # Running the same command again must not take back what was judged since.
        new = [j for j in given if (marks.get(j.content) != j.mark if name else not fitting)]
        if new:
            self.store.judge(query, new)
        return query

    def judge(self, query: int, marks: dict[str, Mark | None]) -> None:
        """Mark shapes, by their ids, as one step."""
        saved = self._saved(query)
        parts = [_judgements(self.files_of(shape, query), mark) for shape, mark in marks.items()]
        self.store.judge(saved.id, chain.from_iterable(parts))

    def undo(self, query: int, step: int) -> None:
        """Take back a step."""
        self.store.undo(self._saved(query).id, step)

    def rename(self, query: int, name: str) -> None:
        """Two queries of one collection cannot share a name."""
        name = _clean(name)
        if any(saved.name == name and saved.id != query for saved in self.queries()):
            raise ShapefilterError(f"There is already a query named {name!r}.")
        self.store.rename(self._saved(query).id, name)

    def delete(self, query: int) -> None:
        """With all its judgements."""
        self.store.delete(self._saved(query).id)

    def listing(self, query: int, probable: bool, csv: bool) -> str:
        """The matches' absolute paths, as a list that every command takes."""
        rows = [
            (os.path.abspath(file.path), score, judgement)  # noqa: PTH100 (links keep their names)
            for file, score, judgement in self._matches(query, probable)
        ]
        if not csv:
            return list_text(path for path, _, _ in rows)
        # Without a byte order mark, Excel would not read the names as UTF-8.
        return "\ufeff" + csv_text([("path", "score", "judgement"), *rows])

    def copy(self, query: int, probable: bool, folder: str, link: bool) -> str:
        """Copy or link the matches' files into the folder that the user typed."""
        if not folder.strip() or "\0" in folder:
            raise ShapefilterError("Name a folder.")
        path = Path(os.path.expanduser(folder.strip().strip('"'))).absolute()  # noqa: PTH111
        copies = copy_files([row[0] for row in self._matches(query, probable)], path, link=link)
        return printable(tally(copies, path, link))

    def save_filter(self, query: int, name: str, replace: bool) -> bool:
        """Learn a filter from the judgements. False if the name is taken and is to stay so."""
        if self.pile.stages.kernels.vectors:
            raise ShapefilterError("A filter scores new meshes, so it cannot use your own vectors.")
        if not replace and library.is_saved(name):
            return False
        review = self.review(query)
        like, unlike = (
            [next(iter(self.files_of(shape, query).values())) for shape in side]
            for side in review.sides()
        )
        describer, among = self.pile.describer, self.snapshot.shelf.files
        options = {**vars(describer.work), "up": describer.up, "replace": replace}
        options |= {"text": review.cues.text, "image": review.cues.pictures}
        options |= {"vision": review.cues.vision, "model": self.pile.stages.kernels.model}
        library.learn(name, like, unlike=unlike, among=among, **options)
        return True

    def _matches(self, query: int, probable: bool) -> list[tuple[MeshFile, float, str]]:
        """Every file of each, under the name that it has now."""
        if not self.pile.complete:
            raise ShapefilterError("Some shapes are still being read. Try again when all are.")
        self.pile.refresh()
        review = self.review(query)
        shelf, places = review.snapshot.shelf, review.probable if probable else np.arange(0)
        shapes = [(shape, 1.0, "match") for shape in reversed(review.found)]
        shapes += [(shelf.ids[place], float(review.scores[place]), "") for place in places]
        return [(shelf.files[at], s, j) for shape, s, j in shapes for at in shelf.copies(shape)]

    def _saved(self, query: int) -> Saved:
        for saved in self.queries():
            if saved.id == query:
                return saved
        raise GoneError("That query has been deleted.")

    def _own_examples(self, query: int) -> Shelf:
        if query not in self._outside:
            files: list[MeshFile] = []
            with suppress(ShapefilterError):  # Most queries have none.
                files = find_meshes(self.store.examples_folder(query))
            self._outside[query] = Shelf(self.pile.describer.here().describe(files))
        return self._outside[query]

    def _keep(self, query: int, files: Sequence[MeshFile]) -> None:
        if files:
            copy_files(files, self.store.examples_folder(query))
            self._outside.pop(query, None)

    def _create(self, name: str) -> int:
        taken, name = {saved.name for saved in self.queries()}, _clean(name.strip() or "query")
        names = (name if number == 1 else f"{name} {number}" for number in count(1))
        return self.store.create(next(n for n in names if n not in taken), self._collection)

    def _began_with(self, saved: Saved, given: Sequence[Judgement], cues: Cues) -> bool:
        if saved.collection != self._collection or saved.text != cues.text:
            return False
        log = self.store.log(saved.id) if given else []
        first = {judgement[:2] for step, judgement in log if step == log[0][0]}
        return first == {j[:2] for j in given} and self._cues(saved).pictures == cues.pictures

    def _cues(self, saved: Saved) -> Cues:
        files = self.store.pictures(saved.id) if saved.vision else []
        return Cues.read(saved.text, list(map(io.BytesIO, files)), saved.vision)

    def _set_cues(self, query: int, cues: Cues) -> None:
        files = [io.BytesIO() for _ in cues.pictures]
        for picture, file in zip(cues.pictures, files, strict=True):
            picture.save(file, "PNG")
        self.store.set_cues(query, cues.text, cues.vision, [file.getvalue() for file in files])

    def _check(self, cues: Cues) -> None:
        """Refuse what could never be ranked, before it is saved."""
        if cues.vision and self.pile.stages.kernels.vectors:
            raise ShapefilterError(NOT_WITH_VECTORS)
        if cues.vision:
            eyes = self.snapshot.collection.pool.sight.eyes
            if cues.text:
                eyes.of_text(cues.text)


def _judgements(files: dict[str, MeshFile], mark: Mark | None) -> list[Judgement]:
    return [Judgement(content, mark, printable(file.path)) for content, file in files.items()]


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError as error:
        raise ShapefilterError("The picture did not arrive whole.") from error


def _clean(name: str) -> str:
    return printable(clean_name(name, "query"))
