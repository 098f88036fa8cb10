"""Finding a model folder and reading it without torch. The weights are mapped, so that processes share them."""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open

from ..errors import StsError, first_line
from ..model.settings import MODEL_TYPE, ModelSettings
from ..storage import Arrays, PathLike

if TYPE_CHECKING:
    from tokenizers import Tokenizer

BUNDLED = Path(__file__).parent.parent / "bundled"
DATA_FILES = ["tokenizer.json", "model.safetensors", "config.json"]
_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I64": "<i8", "I32": "<i4", "I16": "<i2"}
_TYPES |= {"I8": "i1", "U8": "u1"}


@dataclass
class Stored:
    """What a model folder holds."""

    folder: Path
    config: dict[str, Any]
    settings: ModelSettings
    weights: Arrays
    checksum: str
    tokenizer: str
    """The text of `tokenizer.json`."""


def locate(name: PathLike | None) -> Path:
    """The folder of the bundled model, a local model, or a Hub model (whose code is never fetched)."""
    if name is None:
        return BUNDLED
    if Path(name).is_dir():
        return Path(name)
    text = str(name)
    if not isinstance(name, str) or text.count("/") != 1 or text[0] in "./~" or Path(text).parent.is_dir():
        raise StsError(f"{name}: no such model folder")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(text, allow_patterns=DATA_FILES))
    except Exception as error:  # each version of the HTTP client has its own family of errors
        raise StsError(f"{name} is not a folder, and the Hub did not serve it: {first_line(error)}") from None


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Whatever goes wrong inside is that file's fault."""
    try:
        yield
    except SafetensorError as error:
        raise StsError(f"{path}: damaged: {first_line(error)}") from None
    except Exception as error:  # tokenizers raises plain Exception
        raise StsError(f"{path}: {' '.join(str(error).split())[:300]}") from None


def read_folder(name: PathLike | None = None) -> Stored:
    folder = locate(name)
    if missing := [file for file in DATA_FILES if not (folder / file).is_file()]:
        raise StsError(f"{name or folder}: not a model folder; it lacks {', '.join(missing)}")
    with blaming(path := folder / "config.json"):
        config = json.loads(path.read_text(encoding="utf-8"))
        if config.get("model_type") != MODEL_TYPE:
            raise ValueError(f"a {config.get('model_type')} model, not a stscnngru one")
        settings = ModelSettings.among(config)
    with blaming(path := folder / "model.safetensors"):
        weights, crc = _map_weights(path)
    with blaming(path := folder / "tokenizer.json"):
        return Stored(folder, config, settings, weights, crc, path.read_text(encoding="utf-8"))


def tokenizer_of(stored: Stored) -> "Tokenizer":
    from tokenizers import Tokenizer

    with blaming(stored.folder / "tokenizer.json"):
        tokenizer = Tokenizer.from_str(stored.tokenizer)
        size = stored.settings.carrier_size or stored.settings.vocab_size
        if tokenizer.get_vocab_size() != size:
            raise ValueError(f"{tokenizer.get_vocab_size()} tokens for a model of {size}")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


def checksum(weights: Arrays) -> str:
    value = 0
    for name in sorted(weights):
        value = zlib.crc32(np.ascontiguousarray(weights[name]).reshape(-1).view(np.uint8).data, value)
    return f"{value:08x}"


def _map_weights(path: Path) -> tuple[Arrays, str]:
    """The library checks the file's layout, but would copy each array."""
    with safe_open(path, "np") as checked:
        stated = (checked.metadata() or {}).get("crc32")  # absent after transformers' own save_pretrained
    trusted = stated and path.parent == BUNDLED  # it came with the code, and summing it would slow every start
    with open(path, "rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        data = file.tell()
        value = 0
        weights = {}
        # Windows cannot replace a file that is mapped.
        raw = np.fromfile(path, np.uint8) if os.name == "nt" else np.asarray(np.memmap(file, np.uint8, "r"))
        for name, entry in sorted(header.items()):
            start, end = (data + offset for offset in entry["data_offsets"])
            file.seek(start)
            # As `checksum`, without bringing the whole map into memory.
            for at in () if trusted else range(start, end, 1 << 18):
                value = zlib.crc32(file.read(min(1 << 18, end - at)), value)
            array = raw[start:end].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
            if entry["dtype"] == "BF16":
                array = (array.astype(np.uint32) << 16).view(np.float32)
            weights[name] = array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
    if stated and not trusted and stated != f"{value:08x}":
        raise ValueError("damaged: its checksum does not match")
    return weights, stated or f"{value:08x}"
