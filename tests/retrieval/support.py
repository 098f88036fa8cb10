"""Looking into index files, and making those of an earlier release."""

from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from modeling_stscnngru.retrieval import index_file


def read(path):
    return index_file.read(path)[0]


def rewrite(path, **changes):
    """Without checksums, and with other metadata; None takes an entry out."""
    with safe_open(path, "numpy") as file:
        metadata = file.metadata() | changes | {"checksum": None}
    arrays = {name: array for name, array in load_file(path).items() if not name.startswith("checksums.")}
    save_file(arrays, path, {name: value for name, value in metadata.items() if value is not None})
