"""Our presets and the peers, each as text in, scores out. Run as a module, it only prepares their folders."""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from modeling_stscnngru import Scorer
from modeling_stscnngru.folders.stored import BUNDLED
from modeling_stscnngru.names import TEACHER

from .common import Workload, add_work_dir

OURS = "multilingual"
ENCODE = "multilingual, cosine of encode()"
BASELINE = "all-MiniLM-L6-v2"
WORDPIECE = "model2vec of L6, WordPiece"
_L6 = f"sentence-transformers/{BASELINE}"
DETAILS = "multilingual, with same"


@dataclass
class System:
    score: Callable[..., np.ndarray]
    """Of pairs and, if there are `batches`, one of those."""
    folder: Path
    kind: str
    """`ours`, `untrained` (ours, with random weights) or `peer`."""
    batches: tuple[int, ...] = ()


def _prepared(folder: Path, write: Callable[[Path], object]) -> Path:
    """Written once, and only whole."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            write(Path(scratch, "model"))
            Path(scratch, "model").rename(folder)
    return folder


def _save_transformer(name: str, folder: Path) -> None:
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(name, device="cpu").save(str(folder), create_model_card=False)


def _distil(name: str, folder: Path) -> None:
    import torch
    from model2vec.distill import distill_from_model
    from transformers import AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(name, dtype=torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None)
    model.encoder.layer[-1].output.register_forward_hook(lambda _, inputs, states: states.float())  # for NumPy
    model.pooler = None
    tokenizer: Any = AutoTokenizer.from_pretrained(name)
    distill_from_model(model, tokenizer).save_pretrained(folder)


def _save_untrained(preset: str, folder: Path) -> None:
    """The default vocabulary and shape. The values of the weights do not change the work."""
    from modeling_stscnngru.text.words import word_tokenizer
    from modeling_stscnngru.training.paper.word_vectors import DEFAULT_CAP, common_words
    from modeling_stscnngru.training.run import new_model

    tokenizer = word_tokenizer(common_words(DEFAULT_CAP))
    table = np.random.default_rng(0).normal(0, 0.3, (tokenizer.get_vocab_size(), 300)).astype(np.float32)
    Scorer(new_model(preset, table, 0, vectors="random"), tokenizer).save_pretrained(folder)


def onnx_folder(work_dir: Path) -> Path:
    def download(folder: Path) -> None:
        from huggingface_hub import hf_hub_download

        for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
            hf_hub_download(f"Xenova/{BASELINE}", name, local_dir=folder)

    return _prepared(work_dir / "int8", download)


def prepare(work_dir: Path) -> dict[str, Path]:
    """Download, distil or make what is missing."""
    writers = {
        "l6": partial(_save_transformer, _L6),
        "teacher": partial(_save_transformer, TEACHER),
        "static-l6": partial(_distil, _L6),
        "static-teacher": partial(_distil, TEACHER),
        "paper": partial(_save_untrained, "paper"),
        "hcti": partial(_save_untrained, "hcti"),
    }
    return {"int8": onnx_folder(work_dir)} | {name: _prepared(work_dir / name, each) for name, each in writers.items()}


def _by_cosine(encode: Callable[..., Any]) -> Callable[..., np.ndarray]:
    def score(pairs: Workload, *batch: int) -> np.ndarray:
        vectors = np.asarray(encode([text for pair in pairs for text in pair], *batch), dtype=np.float32)
        first = vectors[::2]
        second = vectors[1::2]
        dot = partial(np.einsum, "nd,nd->n")
        return 5 * dot(first, second) / np.maximum(np.sqrt(dot(first, first) * dot(second, second)), 1e-12)

    return score


def load(work_dir: Path) -> dict[str, System]:
    from model2vec import StaticModel
    from sentence_transformers import SentenceTransformer

    from .onnx_script import Encoder

    folders = prepare(work_dir)
    bundled = Scorer.from_pretrained()

    def ours(scorer: Scorer, folder: Path, kind: str) -> System:
        return System(scorer.score, folder, kind)

    def transformer(folder: Path) -> System:
        model = SentenceTransformer(str(folder), device="cpu")
        score = _by_cosine(lambda texts, batch: model.encode(texts, batch_size=batch, show_progress_bar=False))
        return System(score, folder, "peer", (32, 16, 64))

    def static(folder: Path) -> System:
        return System(_by_cosine(StaticModel.from_pretrained(folder).encode), folder, "peer")

    int8 = folders["int8"]
    return {
        OURS: ours(bundled, BUNDLED, "ours"),
        DETAILS: System(lambda pairs: bundled.score_details(pairs).scores, BUNDLED, "ours"),
        ENCODE: System(_by_cosine(bundled.encode), BUNDLED, "ours"),
        **{name: ours(Scorer.from_pretrained(folders[name]), folders[name], "untrained") for name in ("paper", "hcti")},
        BASELINE: transformer(folders["l6"]),
        "L6, int8 ONNX": System(_by_cosine(Encoder(str(int8)).encode), int8, "peer", (32, 16, 64)),
        "teacher": transformer(folders["teacher"]),
        WORDPIECE: static(folders["static-l6"]),
        "model2vec of teacher, Unigram": static(folders["static-teacher"]),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_work_dir(parser)
    prepare(parser.parse_args().work_dir)
