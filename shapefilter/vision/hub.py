"""Find a model's files: in a folder, among earlier downloads, or else on the Hugging Face hub."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from shapefilter.errors import ShapefilterError, import_extra
from shapefilter.streams import open_missing_streams

KINDS = ("siglip", "clip")
_FILES = ["*.json", "model*.safetensors"]  # no code, and no pickle
_OFFLINE_ADVICE = (
    "Check the name and the network. Or download it on another machine, with `hf download {name} "
    "--local-dir FOLDER`, and name that folder with --model or SHAPEFILTER_MODEL."
)


def locate(name: str) -> Path:
    """The folder. Once a model has been downloaded, the network is not asked again."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder.resolve()
    if name.startswith((".", "~")) or folder.is_absolute():
        raise ShapefilterError(f"{name}: no such folder for a model.")
    hub = import_extra("huggingface_hub", "vision")
    with suppress(OSError, ValueError):
        folder = Path(hub.snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
        if _is_whole(folder):
            return folder
    try:
        return _download(hub, name)
    except ShapefilterError:
        raise
    except Exception as error:  # The hub's client and its HTTP library have many kinds.
        cause = (str(error).strip() or repr(error)).splitlines()[0]
        advice = _OFFLINE_ADVICE.format(name=name)
        raise ShapefilterError(f"Cannot get the model {name} ({cause:.200}). {advice}") from error


def settings(file: Path, name: str) -> dict[str, Any]:
    """A model's config.json, if it is of a kind that can be used."""
    try:
        config = dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise ShapefilterError(f"{name}: not a model, as it has no sound config.json.") from error
    if config.get("model_type") not in KINDS:
        raise ShapefilterError(
            f"{name} is a {config.get('model_type')!r} model, not SigLIP or CLIP. To use another "
            "model, give its vectors to Collection.from_vectors."
        )
    return config


def _download(hub: Any, name: str) -> Path:
    open_missing_streams()  # The hub's client draws its bars on stderr.
    settings(Path(hub.hf_hub_download(name, "config.json")), name)  # before the weights
    files = hub.snapshot_download(
        name, allow_patterns=_FILES, dry_run=True, tqdm_class=_silent(hub)
    )
    if not any(file.filename.endswith(".safetensors") for file in files):
        raise ShapefilterError(f"{name} has no safetensors weights. Other kinds can run code.")
    size = sum(file.file_size for file in files if file.will_download)
    where = hub.constants.HF_HUB_CACHE
    print(f"Downloading {name}, once: {size / 1e6:,.0f} MB, into {where}", file=sys.stderr)
    return Path(hub.snapshot_download(name, allow_patterns=_FILES))


def _silent(hub: Any) -> type:
    class Silent(hub.utils.tqdm):
        def __init__(self, *items: Any, **options: Any) -> None:
            super().__init__(*items, **{**options, "disable": True})

    return Silent


def _is_whole(folder: Path) -> bool:
    """A download may have been stopped, or another program may have taken only some files."""
    patterns = "model*.safetensors", "preprocessor_config.json", "tokenizer.json"
    return all(any(folder.glob(pattern)) for pattern in ("config.json", *patterns))
