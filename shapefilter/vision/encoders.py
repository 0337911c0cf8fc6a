"""The two halves of the model. Each is loaded when it is first needed, and runs no remote code."""

import json
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from shapefilter.errors import ShapefilterError

_CLASSES = {
    ("siglip", "vision"): "SiglipVisionModel",
    ("siglip", "text"): "SiglipTextModel",
    ("clip", "vision"): "CLIPVisionModelWithProjection",
    ("clip", "text"): "CLIPTextModelWithProjection",
}
_loading = threading.Lock()


def of_pictures(folder: Path, kind: str, pictures: np.ndarray) -> np.ndarray:
    """(n, d) from (n, size, size, 3) bytes. The size need not be the model's own."""
    half = load(folder, kind, "vision")
    mean, spread = _levels(folder)
    pixels = torch.from_numpy((pictures / np.float32(255) - mean) / spread).permute(0, 3, 1, 2)
    return _run(half, pixel_values=pixels.to(half.dtype), interpolate_pos_encoding=True)


def of_texts(folder: Path, kind: str, texts: Sequence[str]) -> np.ndarray:
    """(n, d). SigLIP was trained on lower case, always padded to its full length."""
    half = load(folder, kind, "text")
    most = half.config.max_position_embeddings
    lower = [text.lower() for text in texts]
    rows = _tokenizer(folder)(lower, padding="max_length", max_length=most)["input_ids"]
    for text, row in zip(texts, rows, strict=True):
        if len(row) > most:
            raise ShapefilterError(
                f"The text {text:.40}... is too long: the model reads {most} word pieces at most."
            )
    return _run(half, input_ids=torch.tensor(rows))


def load(folder: Path, kind: str, half: str) -> Any:
    """The "vision" or the "text" half."""
    with _loading:
        return _load(folder, kind, half)


@cache
def placement() -> tuple[str, torch.dtype]:
    """The device and the precision. A CPU that only emulates bfloat16 is quicker without it."""
    if torch.cuda.is_available():
        return "cuda", torch.float16
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return "cpu", torch.bfloat16 if native else torch.float32


@contextmanager
def one_thread() -> Iterator[None]:
    """torch's threads wait for each other at every layer. A shape for each core is far quicker."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@lru_cache(maxsize=4)
def _load(folder: Path, kind: str, half: str) -> Any:
    device, dtype = placement()
    with _quietly(folder):
        # CLIP states the width of its vectors for the whole model, and each half assumes 512.
        whole = json.loads((folder / "config.json").read_bytes())
        width = {key: whole[key] for key in ["projection_dim"] if kind == "clip" and key in whole}
        model, report = getattr(transformers, _CLASSES[kind, half]).from_pretrained(
            folder, dtype=dtype, use_safetensors=True, output_loading_info=True, **width
        )
    if report["missing_keys"]:  # They would be left random.
        raise ShapefilterError(f"{folder}: its weights lack the {half} half of the model.")
    return model.to(device).eval()


@cache
def _tokenizer(folder: Path) -> Any:
    with _quietly(folder):
        return transformers.PreTrainedTokenizerFast.from_pretrained(folder)


@cache
def _levels(folder: Path) -> np.ndarray:
    """(2, 3) the mean and the spread that the model expects of each colour."""
    with _quietly(folder):
        settings = json.loads((folder / "preprocessor_config.json").read_bytes())
        return np.array([settings["image_mean"], settings["image_std"]], np.float32)


def _run(half: Any, **inputs: Any) -> np.ndarray:
    moved = {k: v.to(half.device) if torch.is_tensor(v) else v for k, v in inputs.items()}
    with torch.inference_mode():
        output = half(**moved)
        name = next(
            key for key in ("image_embeds", "text_embeds", "pooler_output") if key in output
        )
        return torch.nn.functional.normalize(output[name].float()).cpu().numpy()


@contextmanager
def _quietly(folder: Path) -> Iterator[None]:
    """transformers would list every weight of the other half, and draw a bar."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # Each kind of file in the folder has errors of its own.
        raise ShapefilterError(f"{folder}: cannot load the model ({error!s:.300}).") from error
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
