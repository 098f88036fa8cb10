"""Our presets and the peers, each as text in, scores out.

Run as a module, it loads one system in a new process on one thread, for cold start, memory and one-thread rate.
"""

import time

_STARTED = time.perf_counter()

import json  # noqa: E402
import sys  # noqa: E402
from collections.abc import Callable  # noqa: E402
from pathlib import Path  # noqa: E402
from typing import Any  # noqa: E402

import numpy as np  # noqa: E402

from .common import Pairs, peak_megabytes, seconds  # noqa: E402

Score = Callable[[Pairs, int], np.ndarray]
"""Pairs and a batch size."""
TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASELINE = "all-MiniLM-L6-v2"


def locate(paper: Path, hcti: Path, work_dir: Path) -> dict[str, tuple[str, str]]:
    """Each system's kind and folder, downloading or distilling what is missing."""
    from huggingface_hub import hf_hub_download
    from sentence_transformers import SentenceTransformer

    from modeling_stscnngru.folders.folder import BUNDLED

    def saved(name: str) -> str:
        folder = work_dir / name.split("/")[1]
        SentenceTransformer(name, device="cpu").save(str(folder), create_model_card=False)
        return str(folder)

    static = work_dir / "model2vec"
    if not static.exists():
        import torch
        from model2vec.distill import distill_from_model
        from transformers import AutoModel, AutoTokenizer

        dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        teacher = AutoModel.from_pretrained(TEACHER, dtype=dtype)
        teacher.encoder.layer[-1].output.register_forward_hook(lambda _, inputs, states: states.float())  # for NumPy
        teacher.pooler = None
        tokenizer: Any = AutoTokenizer.from_pretrained(TEACHER)
        distill_from_model(teacher, tokenizer).save_pretrained(static)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        hf_hub_download(f"Xenova/{BASELINE}", name, local_dir=work_dir / "int8")
    return {
        "multilingual": ("ours", str(BUNDLED)),
        "paper": ("ours", str(paper)),
        "hcti": ("ours", str(hcti)),
        BASELINE: ("transformer", saved(f"sentence-transformers/{BASELINE}")),
        "multilingual MiniLM-L12": ("transformer", saved(TEACHER)),
        "MiniLM-L6, int8 ONNX": ("onnx", str(work_dir / "int8")),
        "model2vec": ("static", str(static)),
    }


def _by_cosine(encode: Callable[[list[str], int], Any]) -> Score:
    def score(pairs: Pairs, batch: int) -> np.ndarray:
        vectors = np.asarray(encode([text for pair in pairs for text in pair], batch), dtype=np.float32)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return 5 * np.einsum("nd,nd->n", vectors[::2], vectors[1::2])

    return score


def load(kind: str, folder: str, threads: int) -> Score:
    if kind == "static":
        from model2vec import StaticModel

        static = StaticModel.from_pretrained(folder)
        return _by_cosine(lambda texts, batch: static.encode(texts, batch_size=batch))
    if kind == "onnx":
        return _by_cosine(_onnx_encoder(folder, threads))
    import torch

    torch.set_num_threads(threads)
    if kind == "ours":
        from modeling_stscnngru import Scorer

        scorer = Scorer.from_pretrained(Path(folder))
        return lambda pairs, batch: scorer.score_details(pairs).scores
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(folder, device="cpu")
    return _by_cosine(lambda texts, batch: model.encode(texts, batch_size=batch, show_progress_bar=False))


def _onnx_encoder(folder: str, threads: int) -> Callable[[list[str], int], np.ndarray]:
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(
        f"{folder}/onnx/model_quantized.onnx", options, providers=["CPUExecutionProvider"]
    )
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)

    def encode(texts: list[str], batch: int) -> np.ndarray:
        rows = [each.ids for each in tokenizer.encode_batch_fast(texts)]
        order, vectors = np.argsort([len(row) for row in rows]), np.empty((len(rows), 384), dtype=np.float32)
        for start in range(0, len(rows), batch):
            part = order[start : start + batch]
            ids = np.array([rows[i] + [0] * (len(rows[part[-1]]) - len(rows[i])) for i in part])
            mask = (ids > 0).astype(np.int64)
            states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
            vectors[part] = np.einsum("ntd,nt->nd", states, mask.astype(np.float32))
        return vectors

    return encode


if __name__ == "__main__":
    scorer = load(sys.argv[1], sys.argv[2], threads=1)
    scorer([("A dog runs.", "A dog is running.")], 2)
    cold = time.perf_counter() - _STARTED
    sample = [(a, b) for a, b in json.load(sys.stdin)]
    rates = [len(sample) / seconds(scorer, sample, int(sys.argv[3])) for _ in range(3)]
    print(
        json.dumps(
            {
                "cold_start": cold,
                "one_thread": float(np.median(rates)),
                "first_pass": rates[0],
                "megabytes": peak_megabytes(),
            }
        )
    )
