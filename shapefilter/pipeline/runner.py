"""Turn a pipeline file and its overrides into a job's settings and a scikit-learn Pipeline."""

import inspect
import os
import pkgutil
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, get_type_hints

from shapefilter.errors import ShapefilterError, unknown_choice
from shapefilter.pipeline import jobs
from shapefilter.pipeline.results import Result
from shapefilter.pipeline.values import BACKSLASH_HINT, Typed, convert
from shapefilter.progress import progress_bar

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

MAX_FILE_BYTES = 4 << 20
SHIPPED = Path(__file__).parent / "shipped"  # A wheel has its copy of `pipelines/` here.


@dataclass(frozen=True)
class Plan:
    """A checked pipeline file, ready to run."""

    job: ModuleType
    settings: Any
    pipeline: "Pipeline"


def run_pipeline(path: str | os.PathLike, overrides: Iterable[str] = ()) -> Result:
    """Run the job in the TOML file `path`, with `overrides` of the form "dotted.key=value".

    Relative paths, in the file and in the overrides, start from the working directory.
    """
    with progress_bar("Loading libraries", 1, None):  # scikit-learn and torch take seconds.
        plan = load_pipeline(path, overrides)
    return plan.job.run(plan.settings, plan.pipeline)


def load_pipeline(path: str | os.PathLike, overrides: Iterable[str] = ()) -> Plan:
    """Read and check what `run_pipeline` would run."""
    from sklearn.pipeline import Pipeline

    text = pipeline_text(path)
    with _blame(path):
        tables = _parse(text)
        job = _find_job(tables.pop("job", None))
        stages = _read_stages(tables.pop("stages", []), job)
    # The list of stages comes first, so that the other overrides can reach the stages it adds.
    for override in sorted(overrides, key=lambda line: line.partition("=")[0].strip() != "stages"):
        with _blame(f"--set {override}"):
            stages = _apply(override, job, tables, stages)
    with _blame(path):
        for name in tables.keys() & job.STAGES.keys():
            raise ShapefilterError(
                f'{name!r} is a stage: put its keys under [[stages]], after name = "{name}".'
            )
        settings = _build(job.Settings, tables, "")
        _check_sequence(list(stages), job)
        stages = {name: dict[str, Any]() for name in getattr(job, "IMPLIED", ())} | stages
        steps = [
            (name, _build(job.STAGES[name], keys, f"{name}.")) for name, keys in stages.items()
        ]
    return Plan(job, settings, Pipeline(steps))


def job_names() -> list[str]:
    """The jobs that a pipeline file can name."""
    found = pkgutil.iter_modules(jobs.__path__)
    return sorted(module.name for module in found if not module.name.startswith("_"))


@contextmanager
def _blame(source: object) -> Iterator[None]:
    """Name the file or override that an error comes from."""
    try:
        yield
    except ShapefilterError as error:
        raise ShapefilterError(f"{source}: {error}") from error


def pipeline_text(path: str | os.PathLike) -> str:
    """The file's text. Where there is no `pipelines/NAME.toml`, that means the installed one."""
    path = Path(path)
    places = [path.parent, SHIPPED] if path.parent == Path("pipelines") else [path.parent]
    found = next((place for place in places if (place / path.name).exists()), path.parent)
    try:
        with (found / path.name).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        others = ", ".join(sorted({p.name for place in places for p in place.glob("*.toml")}))
        hint = f" TOML files beside it: {others}." if others else ""
        raise ShapefilterError(f"{path}: {error.strerror}.{hint}") from error
    with _blame(path):
        if len(content) > MAX_FILE_BYTES:
            raise ShapefilterError(f"over {MAX_FILE_BYTES >> 20} MiB, a pipeline file's limit.")
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise ShapefilterError("not UTF-8 text. Save it as UTF-8, as TOML requires.") from error


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = f" {BACKSLASH_HINT}" if "\\" in text else ""
        raise ShapefilterError(f"not valid TOML: {error}.{hint}") from error


def _find_job(name: object) -> ModuleType:
    names = job_names()
    if name is None:
        raise ShapefilterError(
            f'needs a line job = "NAME" above its first table. Valid choices: {", ".join(names)}.'
        )
    if name not in names:
        raise unknown_choice("job", name, names)
    return import_module(f"{jobs.__name__}.{name}")


def _read_stages(entries: object, job: ModuleType) -> dict[str, dict[str, Any]]:
    """Each stage's keys, by name and in order. An entry is a table with a name, or only a name."""
    if not isinstance(entries, list):
        raise ShapefilterError("stages must be a list: head each one [[stages]], in two brackets.")
    stages: dict[str, dict[str, Any]] = {}
    for number, entry in enumerate(entries, 1):
        keys = dict(entry) if isinstance(entry, dict) else {"name": entry}
        name = keys.pop("name", None)
        if not isinstance(name, str):
            raise ShapefilterError(
                f'stage {number} needs a line name = "NAME". '
                f"Valid choices: {', '.join(sorted(job.STAGES))}."
            )
        if name not in job.STAGES:
            raise unknown_choice("stage", name, job.STAGES)
        if name in stages:
            raise ShapefilterError(f"the stage {name!r} is listed twice.")
        stages[name] = keys
    return stages


def _check_sequence(names: list[str], job: ModuleType) -> None:
    if not names:
        raise ShapefilterError(f"no stages. Valid choices: {', '.join(sorted(job.STAGES))}.")
    for name in getattr(job, "REQUIRED", ()):
        if name not in names:
            raise ShapefilterError(f"this job needs the stage {name!r}.")
    order = getattr(job, "ORDER", ())
    if [name for name in names if name in order] != [name for name in order if name in names]:
        raise ShapefilterError(f"the stages must keep the order {', '.join(order)}.")


def _apply(
    override: str, job: ModuleType, tables: dict[str, Any], stages: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    """Put one override into `tables` or `stages`, and return the stages that it leaves."""
    key, equals, text = override.partition("=")
    key = key.strip()
    if not equals or not key:
        raise ShapefilterError("write it as key=value, for example output.folder=results/mine.")
    if key == "stages":
        names = convert(Typed(text), list[Any], key)
        return {name: stages.get(name, keys) for name, keys in _read_stages(names, job).items()}
    *parents, last = parts = key.split(".")
    if parts[0] in job.STAGES and parts[0] not in stages:
        raise ShapefilterError(
            f"the stage {parts[0]!r} is not in this pipeline. Add it with stages=[...]."
        )
    sections = _key_types(job.Settings) | {name: job.STAGES[name] for name in stages}
    table: Any = stages if parts[0] in stages else tables
    types, prefix = sections, ""
    for part in parents:
        if part not in types:
            raise unknown_choice("table or stage", prefix + part, (prefix + n for n in types))
        if not (is_dataclass(types[part]) or table is stages):
            raise ShapefilterError(f"{prefix}{part} is a value, not a table.")
        types, prefix = _key_types(types[part]), f"{prefix}{part}."
        table = _as_table(table.setdefault(part, {}), prefix)
    if last not in types:
        raise unknown_choice("key", key, _dotted_keys(types, prefix, stages))
    if is_dataclass(types[last]) or table is stages:
        raise unknown_choice("key", key, _dotted_keys({last: types[last]}, prefix, stages))
    convert(Typed(text), types[last], key)  # Fail here, where the override gets the blame.
    table[last] = Typed(text)
    return stages


def _dotted_keys(types: dict[str, Any], prefix: str, stages: Iterable[str]) -> Iterator[str]:
    for name, kind in types.items():
        if is_dataclass(kind) or prefix + name in stages:
            yield from _dotted_keys(_key_types(kind), f"{prefix}{name}.", ())
        else:
            yield prefix + name


def _key_types(factory: Any) -> dict[str, Any]:
    """Each parameter's type. Without an annotation, only a flag or a tuple has one."""
    hints = get_type_hints(factory if is_dataclass(factory) else factory.__init__)
    return {
        name: hints.get(name, type(key.default) if type(key.default) in (bool, tuple) else Any)
        for name, key in inspect.signature(factory).parameters.items()
    }


def _as_table(value: object, prefix: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        name = prefix.removesuffix(".")
        raise ShapefilterError(f"{name} must be a table, headed [{name}], not {value!r}.")
    return value


def _build(factory: Callable[..., Any], table: dict[str, Any], prefix: str) -> Any:
    """A settings dataclass or a stage, from its table."""
    types = _key_types(factory)
    for name in table:
        if name not in types:
            valid = [prefix + other for other in types] + ([] if prefix else ["job", "stages"])
            raise unknown_choice("key", prefix + name, valid)
    arguments = {}
    for name, parameter in inspect.signature(factory).parameters.items():
        key, required = prefix + name, parameter.default is parameter.empty
        if is_dataclass(types[name]) and (name in table or required):
            inner = _as_table(table.get(name, {}), f"{key}.")
            arguments[name] = _build(types[name], inner, f"{key}.")
        elif name in table:
            arguments[name] = convert(table[name], types[name], key)
        elif required:
            raise ShapefilterError(f"{key} is missing. Add it, or pass --set {key}=VALUE.")
    return factory(**arguments)
