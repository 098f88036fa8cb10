"""A model folder: a complete Hub repository, with its remote code and card."""

import copy
import json
import os
import shutil
import tempfile
import zlib
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer

from ..errors import StsError, first_line
from ..model import configuration
from ..model.configuration import StsCnnGruConfig
from ..model.modeling import StsCnnGruModel
from ..storage import PathLike
from .card import render_card

BUNDLED = Path(__file__).parent.parent / "bundled"
_CODE = Path(configuration.__file__).parent
_CODE_FILES = sorted(path.name for path in _CODE.glob("[!_]*.py"))
DATA_FILES = ["tokenizer.json", "model.safetensors", "config.json"]
FILES = [*_CODE_FILES, "README.md", "tokenizer_config.json", *DATA_FILES]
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
    if taken := [name for name in FILES if (path / name).exists()]:
        raise StsError(f"{folder} already holds {taken[-1]}, which a model would replace; choose another folder")


def save_model(model: StsCnnGruModel, tokenizer: Tokenizer, folder: PathLike, *, overwrite: bool = False) -> None:
    if not overwrite:
        check_free(folder)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".saving-") as scratch:
            _write(model, tokenizer, Path(scratch))
            for name in FILES:
                os.replace(Path(scratch, name), Path(folder, name))
    except (OSError, SafetensorError) as error:
        raise StsError(f"{folder}: cannot write: {getattr(error, 'strerror', None) or first_line(error)}") from None


def _write(model: StsCnnGruModel, tokenizer: Tokenizer, folder: Path) -> None:
    for name in _CODE_FILES:
        shutil.copyfile(_CODE / name, folder / name)
    weights = {
        name: (tensor.float() if tensor.is_floating_point() else tensor).detach().cpu().contiguous()
        for name, tensor in model.state_dict().items()
    }
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt", "crc32": checksum(weights)})
    shutil.copymode(folder / _CODE_FILES[0], folder / "model.safetensors")
    config = copy.deepcopy(model.config)
    config.update(_CLIENT_SETTINGS)
    config.to_json_file(folder / "config.json")
    (folder / "README.md").write_text(render_card(config), encoding="utf-8")
    (folder / "tokenizer.json").write_text(tokenizer.to_str(), encoding="utf-8")
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",  # the name that transformers 4 and 5 both know
        **{f"{role}_token": f"[{role.upper()}]" for role in ("pad", "cls", "sep", "unk")},
        "split_special_tokens": True,  # a typed "[SEP]" is text
        "model_input_names": ["input_ids", "token_type_ids", "attention_mask"],
        # A client that truncates a pair to this length removes only what the model would cut.
        "model_max_length": 2 * config.max_tokens + 2,
    }
    (folder / "tokenizer_config.json").write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")


def checksum(weights: dict[str, torch.Tensor]) -> str:
    value = 0
    for name in sorted(weights):
        value = zlib.crc32(weights[name].cpu().flatten().view(torch.uint8).numpy().data, value)
    return f"{value:08x}"


def locate(name: PathLike | None) -> Path:
    """The folder of the bundled model, a local model, or a Hub model (whose code is never fetched)."""
    if name is None:
        return BUNDLED
    if Path(name).is_dir():
        return Path(name)
    text = str(name)
    if not isinstance(name, str) or text.count("/") != 1 or text[0] in "./~" or Path(text).parent.is_dir():
        raise StsError(f"{name}: no such model folder")
    try:
        return Path(snapshot_download(text, allow_patterns=DATA_FILES))
    except Exception as error:  # each version of the HTTP client has its own family of errors
        raise StsError(f"{name} is not a folder, and the Hub did not serve it: {first_line(error)}") from None


def load_model(name: PathLike | None = None) -> tuple[StsCnnGruModel, Tokenizer]:
    folder = locate(name)
    if missing := [file for file in DATA_FILES if not (folder / file).is_file()]:
        raise StsError(f"{name or folder}: not a model folder; it lacks {', '.join(missing)}")
    path = folder / "config.json"
    try:
        settings = json.loads(path.read_text(encoding="utf-8"))
        if settings.get("model_type") != StsCnnGruConfig.model_type:
            raise ValueError(f"a {settings.get('model_type')} model, not a stscnngru one")
        with torch.random.fork_rng(devices=[]):  # loading leaves the caller's random numbers alone
            model = StsCnnGruModel(StsCnnGruConfig(**settings))

        path = folder / "model.safetensors"
        weights = load_file(path)
        with safe_open(path, "pt") as stored:
            stated = (stored.metadata() or {}).get("crc32")  # absent after transformers' own save_pretrained
        if stated and stated != checksum(weights):
            raise ValueError("damaged: its checksum does not match")
        model.load_state_dict(weights)

        path = folder / "tokenizer.json"
        tokenizer = Tokenizer.from_file(str(path))
        if tokenizer.get_vocab_size() != model.config.vocab_size:
            raise ValueError(f"{tokenizer.get_vocab_size()} tokens for {model.config.vocab_size} word vectors")
    except SafetensorError as error:
        raise StsError(f"{path}: damaged: {first_line(error)}") from None
    except Exception as error:  # tokenizers raises plain Exception
        raise StsError(f"{path}: {' '.join(str(error).split())[:300]}") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return model.eval(), tokenizer
