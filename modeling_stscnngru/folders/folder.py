"""A model folder: a complete Hub repository, with its remote code and card. This half needs torch."""

import copy
import json
import os
import shutil
import tempfile
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from ..errors import StsError, first_line
from ..model import configuration
from ..model.configuration import StsCnnGruConfig
from ..model.modeling import StsCnnGruModel
from ..model.tokens import CARRIED_BYTES
from ..storage import Arrays, PathLike
from .card import render_card
from .edits import CARD, GENERATED, with_edits
from .stored import DATA_FILES, Stored, blaming, checksum, read_folder, tokenizer_of

if hasattr(os, "register_at_fork"):  # a child would wait for ever for the parent's OpenMP threads
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))

_CODE = Path(configuration.__file__).parent
_CODE_FILES = sorted(path.name for path in _CODE.glob("[!_]*.py"))
FILES = [*_CODE_FILES, CARD, GENERATED, "tokenizer_config.json", *DATA_FILES]
"""In the order of writing. The configuration comes last, so a folder that has it is whole."""

_MODEL_CLASS = "modeling.StsCnnGruModel"
_CLIENT_SETTINGS = {
    "architectures": ["StsCnnGruModel"],
    "dtype": "float32",
    "auto_map": {
        "AutoConfig": "configuration.StsCnnGruConfig",
        "AutoModel": _MODEL_CLASS,
        "AutoModelForSequenceClassification": _MODEL_CLASS,
    },
    "custom_pipelines": {
        "sentence-similarity": {"impl": "pipeline.SentenceSimilarityPipeline", "pt": ["AutoModel"], "tf": []}
    },
}


def check_free(folder: PathLike) -> None:
    """Refuse a folder in which saving would replace anything."""
    path = Path(folder)
    if path.exists() and not path.is_dir():
        raise StsError(f"{folder} is a file, not a folder")
    if (path / "config.json").exists():
        raise StsError(f"{folder} already holds a model; choose another folder")
    if taken := [name for name in FILES if name != GENERATED and (path / name).exists()]:
        raise StsError(f"{folder} already holds {taken[-1]}, which a model would replace; choose another folder")


def save_model(model: StsCnnGruModel, tokenizer: Tokenizer, folder: PathLike, *, overwrite: bool = False) -> None:
    if not overwrite:
        check_free(folder)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".saving-") as scratch:
            _write(model, tokenizer, Path(scratch))
            card = Path(scratch, CARD)
            card.write_text(with_edits(card.read_text(encoding="utf-8"), Path(folder)), encoding="utf-8")
            for name in FILES:
                os.replace(Path(scratch, name), Path(folder, name))
    except (OSError, SafetensorError) as error:
        raise StsError(f"{folder}: cannot write: {getattr(error, 'strerror', None) or first_line(error)}") from None


def _write(model: StsCnnGruModel, tokenizer: Tokenizer, folder: Path) -> None:
    for name in _CODE_FILES:
        shutil.copyfile(_CODE / name, folder / name)
    weights = arrays_of(model)
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt", "crc32": checksum(weights)})
    shutil.copymode(folder / _CODE_FILES[0], folder / "model.safetensors")
    config = copy.deepcopy(model.config)
    config.update(_CLIENT_SETTINGS)
    config.to_json_file(folder / "config.json")
    (folder / CARD).write_text(render_card(config), encoding="utf-8")
    shutil.copyfile(folder / CARD, folder / GENERATED)
    (folder / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # the name that transformers 4 and 5 both know
        **{f"{role}_token": f"[{role.upper()}]" for role in ("pad", "cls", "sep", "unk")},
        "split_special_tokens": True,  # a typed "[SEP]" is text
        "model_input_names": ["input_ids", "token_type_ids", "attention_mask"],
        # A client that truncates a pair to this length removes only what the model would cut.
        "model_max_length": 2 * config.max_tokens * (CARRIED_BYTES if config.lookups else 1) + 2,
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")


def arrays_of(model: StsCnnGruModel) -> Arrays:
    """The weights as a folder holds them. On the CPU, in fp32, they share the model's memory."""
    return {
        name: (tensor.float() if tensor.is_floating_point() else tensor).detach().cpu().contiguous().numpy()
        for name, tensor in model.state_dict().items()
    }


def torch_model(stored: Stored) -> StsCnnGruModel:
    with blaming(stored.folder / "config.json"), torch.random.fork_rng(devices=[]):  # the caller's numbers stay
        model = StsCnnGruModel(StsCnnGruConfig(**copy.deepcopy(stored.config)))
    with blaming(stored.folder / "model.safetensors"):
        model.load_state_dict({name: torch.tensor(array) for name, array in stored.weights.items()})
    return model.eval()


def load_model(name: PathLike | None = None) -> tuple[StsCnnGruModel, Tokenizer]:
    stored = read_folder(name)
    return torch_model(stored), tokenizer_of(stored)
