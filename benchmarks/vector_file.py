"""Read a generated zip with the size and faults of `paragram_300_sl999`: 1,703,756 rows of 300 numbers."""

import logging
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from modeling_stscnngru.training.paper.vector_file import file_vectors
from modeling_stscnngru.training.paper.word_vectors import common_words

from .common import machine, peak_megabytes, seconds

_ROWS = 1_703_756


def generate(path: Path) -> None:
    numbers = [
        " ".join(map("{:.6f}".format, row)).encode() for row in np.random.default_rng(0).normal(0, 0.4, (997, 300))
    ]
    words = common_words(60_000)
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("vectors.txt", "w", force_zip64=True) as file,
    ):
        for row in range(_ROWS):
            token = words[row // 25].encode() if row % 25 == 0 and row // 25 < len(words) else b"filler%d" % row
            token = {1: b"caf\xe9%d" % row, 2: b". . ."}.get(row % 50_000, token)
            values = numbers[row % len(numbers)]
            file.write(b"%s %s\n" % (token, values[:100] if row % 50_000 == 3 else values))


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as scratch:
        generate(path := Path(scratch, "generated.zip"))
        before = peak_megabytes()
        taken = seconds(file_vectors, path, Counter())
        print(
            f"{machine()}\n\n{path.stat().st_size / 1e9:.1f} GB zipped, read in {taken:.0f} s; "
            f"peak memory rose from {before} to {peak_megabytes()} MB."
        )


if __name__ == "__main__":
    main()
