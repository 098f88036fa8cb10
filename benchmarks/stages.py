"""Where one thread's time goes in scoring short pairs, and how near its arithmetic comes to the processor's peak."""

from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from modeling_stscnngru import Scorer
from modeling_stscnngru.engines.compiled.records import WIDTH
from modeling_stscnngru.engines.compiled.weights import Layer, lay_out
from modeling_stscnngru.markdown import markdown_table

from .common import machine, parser_with_data, seconds, workloads

_ROUNDS = 9
_SIDE = 1024
"""Of the matrices whose product shows the peak."""


def _size(*layers: Layer) -> int:
    return sum(layer.inputs * layer.outputs for layer in layers)


def _multiplications(scorer: Scorer, lengths: np.ndarray) -> tuple[int, int]:
    """In the encoder and in the rest of the score. A word's projection is made only once, and is left out."""
    w = lay_out(scorer.config, scorer.runner.weights)
    words = int(lengths.sum())
    crossings = int(lengths[::2] @ lengths[1::2])
    encoder = words * (_size(w.recurrent) + w.width) + len(lengths) * _size(w.shift)
    matching = words * _size(w.own, w.word) + crossings * (w.width + 2 * WIDTH)
    return encoder, matching + len(lengths) // 2 * _size(w.hidden)


def main() -> None:
    pairs = workloads(parser_with_data(__doc__).parse_args().data_dir)["short"]
    scorer = Scorer.from_pretrained()
    engine = scorer.runner.engine
    texts = [text for pair in pairs for text in pair]
    chunks = [texts[start : start + 2 * engine.chunk_pairs] for start in range(0, len(texts), 2 * engine.chunk_pairs)]
    read = [scorer.runner.read(chunk)[0] for chunk in chunks]
    sides = [(tokens, np.arange(0, len(tokens.lengths), 2), np.arange(1, len(tokens.lengths), 2)) for tokens in read]
    square = np.ones((_SIDE, _SIDE), np.float32)
    jobs: list[Callable[[], object]] = [
        lambda: [scorer.runner.read(chunk)[1] for chunk in chunks],
        lambda: [len(engine.embed(tokens)) for tokens in read],
        lambda: [engine.probabilities(tokens, firsts, seconds, False) for tokens, firsts, seconds in sides],
        lambda: [engine.probabilities(tokens, firsts, seconds, True) for tokens, firsts, seconds in sides],
        lambda: square @ square,
    ]
    with threadpool_limits(1):
        reading, encoding, scoring, judging, product = np.min([list(map(seconds, jobs)) for _ in range(_ROUNDS)], 0)
    in_encoder, in_rest = _multiplications(scorer, np.concatenate([tokens.lengths for tokens in read]))
    stages = {
        "Reading the words": (reading, 0),
        "CNN and GRU": (encoding, in_encoder),
        "Matching and head": (scoring - encoding, in_rest),
        "`same`": (judging - scoring, 0),
    }
    rows = [
        [name, f"{taken / (reading + judging):.0%}", f"{done / taken * product / _SIDE**3:.0%}" if done else ""]
        for name, (taken, done) in stages.items()
    ]
    print(machine(), markdown_table(["Stage", "Share of the time", "Multiplications, share of peak"], rows), sep="\n\n")


if __name__ == "__main__":
    main()
