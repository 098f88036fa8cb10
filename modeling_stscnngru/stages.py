"""The cache of a long run. A stage is keyed on its code and its inputs, so nothing stale is ever reused."""

import ast
import hashlib
import inspect
import json
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file
from tqdm.auto import tqdm

from .storage import Arrays, atomic, cache_dir, digest

_PART = 10_000


def code_key(code: Iterable[Any]) -> str:
    """Of modules, classes or functions. Comments, docstrings, imports and layout change no result, and do not count."""

    def matters(node: ast.stmt) -> bool:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return not is_docstring and not isinstance(node, ast.Import | ast.ImportFrom)

    trees = [ast.parse(textwrap.dedent(inspect.getsource(each))) for each in code]
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = list(filter(matters, node.body))
    return digest([ast.dump(tree) for tree in trees])


def arrays_key(arrays: Arrays) -> str:
    """For an earlier stage's result, as an input of a later one."""
    return digest({name: hashlib.sha256(np.ascontiguousarray(each).data).hexdigest() for name, each in arrays.items()})


def cached(stage: str, code: Iterable[Any], inputs: object, compute: Callable[[], Arrays]) -> Arrays:
    """The arrays of `compute()`, computed once for each state of `code` and value of `inputs`."""
    path = cache_dir() / stage / f"{digest(code_key(code), inputs)}.safetensors"
    if not path.exists():
        arrays = {name: np.ascontiguousarray(array) for name, array in compute().items()}
        with atomic(path) as scratch:
            save_file(arrays, scratch)
    return load_file(path)


def cached_each(
    stage: str, code: Iterable[Any], inputs: object, items: Sequence[Any], compute: Callable[[list[Any]], np.ndarray]
) -> np.ndarray:
    """A row for each item. Only items never met before are computed, and they are saved in parts as they are done."""
    folder = cache_dir() / stage / digest(code_key(code), inputs)
    hashes = b"".join(hashlib.blake2b(json.dumps(item).encode(), digest_size=8).digest() for item in items)
    keys, firsts, slots = np.unique(np.frombuffer(hashes, np.int64), return_index=True, return_inverse=True)
    parts = []
    for path in sorted(folder.glob("[!.]*.safetensors")):
        part = load_file(path)
        wanted = np.isin(part["keys"], keys)
        parts.append({name: array[wanted] for name, array in part.items()})

    known = np.isin(keys, np.concatenate([keys[:0], *(part["keys"] for part in parts)]))
    missing = np.sort(firsts[~known])
    for start in tqdm(range(0, len(missing), _PART), desc=stage, unit="part", disable=not len(missing)):
        chosen = missing[start : start + _PART]
        parts.append({"keys": keys[slots[chosen]], "values": compute([items[i] for i in chosen.tolist()])})
        with atomic(folder / f"{arrays_key(parts[-1])}.safetensors") as scratch:
            save_file(parts[-1], scratch)
    if not parts:
        return np.zeros(0, dtype=np.float32)
    places = np.unique(np.concatenate([part["keys"] for part in parts]), return_index=True)[1]
    return np.concatenate([part["values"] for part in parts])[places[slots]]
