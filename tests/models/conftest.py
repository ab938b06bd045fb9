import json
import shutil

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file

from recallery.models.files import ENGLISH, locate
from tests.mock_openai import MockOpenAI

WIDTH, INNER = 16, 32


@pytest.fixture
def mock():
    with MockOpenAI() as server:
        yield server


@pytest.fixture(scope="session")
def english():
    return locate(ENGLISH)


@pytest.fixture
def make_model(english, tmp_path, monkeypatch):
    """Makes folders that hold a one-layer BERT with random weights. Derived files go to a temporary cache."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))

    def make(name="model", *, seed=0, prefix="", dtype=np.float32, **config):
        shapes = {
            "embeddings.word_embeddings.weight": (30522, WIDTH),
            "embeddings.position_embeddings.weight": (128, WIDTH),
            "embeddings.token_type_embeddings.weight": (2, WIDTH),
        }
        layer = "encoder.layer.0"
        for norm in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
            shapes |= {f"{norm}.LayerNorm.weight": (WIDTH,), f"{norm}.LayerNorm.bias": (WIDTH,)}
        linear = {f"attention.{part}": (WIDTH, WIDTH) for part in ("self.query", "self.key", "self.value")}
        linear |= {"attention.output.dense": (WIDTH, WIDTH)}
        linear |= {"intermediate.dense": (INNER, WIDTH), "output.dense": (WIDTH, INNER)}
        for part, shape in linear.items():
            shapes |= {f"{layer}.{part}.weight": shape, f"{layer}.{part}.bias": shape[:1]}
        random = np.random.default_rng(seed)
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        tensors = {prefix + key: random.normal(size=shape).astype(dtype) for key, shape in shapes.items()}
        save_file(tensors, folder / "model.safetensors")
        shutil.copyfile(english.tokenizer, folder / "tokenizer.json")
        usual = {"model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "max_position_embeddings": 128}
        usual |= {"num_hidden_layers": 1, "num_attention_heads": 2}
        (folder / "config.json").write_text(json.dumps(usual | config))
        return folder

    return make
