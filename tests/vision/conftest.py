"""A tiny random model, for what does not need to see well."""

import json

import pytest

from shapefilter.vision.model import Model


@pytest.fixture(scope="session")
def tiny_folder(tmp_path_factory):
    transformers = pytest.importorskip("transformers")
    import tokenizers
    import torch

    folder, sizes = tmp_path_factory.mktemp("tiny"), {"hidden_size": 32, "intermediate_size": 32}
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    words = {"vocab_size": 257, "bos_token_id": 0, "eos_token_id": 256, "pad_token_id": 256}
    config = transformers.CLIPConfig(
        text_config=sizes | words,
        vision_config=sizes | {"image_size": 56, "patch_size": 8},
        projection_dim=24,
    )
    torch.manual_seed(0)
    transformers.CLIPModel(config).save_pretrained(folder)
    letters = {letter: at for at, letter in enumerate([*map(chr, range(256)), "<end>"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(letters, []))
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<end>")
    fast.save_pretrained(folder)
    levels = {"image_mean": [0.5] * 3, "image_std": [0.3] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(levels))
    return folder


@pytest.fixture
def tiny(tiny_folder, monkeypatch):
    """It is the default model meanwhile, and has only four built-in shapes to get to know."""
    from shapefilter.synthetic import shapes

    monkeypatch.setenv("SHAPEFILTER_MODEL", str(tiny_folder))
    monkeypatch.setattr(shapes, "KINDS", ["chair.low", "chair.stool", *list(shapes.KINDS)[:2]])
    return tiny_folder


@pytest.fixture
def looks(monkeypatch):
    """One entry for each mesh that the model is shown."""
    seen, row = [], Model.row
    monkeypatch.setattr(Model, "row", lambda *given: (seen.append(1), row(*given))[1])
    return seen
