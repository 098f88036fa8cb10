"""The peer for start-up: what a user would write around the int8 ONNX MiniLM. It imports nothing of ours.

onnx_script.py FOLDER pair "A" "B"
onnx_script.py FOLDER file IN.csv OUT.csv
"""

import csv
import os
import sys

import numpy as np
import onnxruntime
from tokenizers import Tokenizer


class Encoder:
    def __init__(self, folder: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
        self.session = onnxruntime.InferenceSession(f"{folder}/onnx/model_quantized.onnx", options)
        self.tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(256)

    def encode(self, texts: list[str], batch: int = 32) -> np.ndarray:
        """Unit vectors, from batches of like length."""
        rows = [each.ids for each in self.tokenizer.encode_batch_fast(texts)]
        order = np.argsort([len(row) for row in rows])
        vectors = np.empty((len(rows), 384), dtype=np.float32)
        for start in range(0, len(rows), batch):
            part = order[start : start + batch]
            ids = np.array([rows[i] + [0] * (len(rows[part[-1]]) - len(rows[i])) for i in part])
            mask = (ids > 0).astype(np.int64)
            states = self.session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
            vectors[part] = np.einsum("ntd,nt->nd", states, mask.astype(np.float32))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def score(self, pairs: list[list[str]]) -> np.ndarray:
        vectors = self.encode([text for pair in pairs for text in pair])
        return 5 * (vectors[::2] * vectors[1::2]).sum(1)


if __name__ == "__main__":
    encoder = Encoder(sys.argv[1])
    (mode, first, second) = sys.argv[2:]
    if mode == "pair":
        print(encoder.score([[first, second]])[0])
    else:
        with (
            open(first, newline="", encoding="utf-8") as source,
            open(second, "w", newline="", encoding="utf-8") as out,
        ):
            header, *pairs = csv.reader(source)
            scored = ([*pair, f"{score:.3f}"] for pair, score in zip(pairs, encoder.score(pairs), strict=True))
            csv.writer(out).writerows([[*header, "score"], *scored])
