"""Streaming word vectors from a paragram, GloVe or word2vec text file, plain or zipped."""

import gzip
import heapq
import logging
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from tqdm.auto import tqdm

from ...errors import StsError, first_line
from ...tables.text import check_unpacked
from ...text.words import nltk_words
from .word_vectors import DEFAULT_CAP, Vectors, common_words

log = logging.getLogger(__name__)
MAX_ROW_BYTES = 1 << 18
_SAMPLE_ROWS = 200


class VectorFile:
    """Iterates over (token, the bytes of its numbers), counting in `skipped` the rows that it cannot use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows = 0
        self.width = 0
        self.skipped = Counter[str]()

    def __iter__(self) -> Iterator[tuple[str, bytes]]:
        lines = self._lines()
        sample = list(islice(lines, _SAMPLE_ROWS))
        if len(sample) > 1 and len(header := sample[0].split()) == 2 and all(map(bytes.isdigit, header)):
            del sample[0]  # word2vec's "rows width"
        self.width = Counter(line.count(b" ") for line in sample).most_common(1)[0][0] if sample else 0
        if not self.width:
            raise StsError(f"{self.path}: not a text file of words and their numbers, split by spaces")
        for line in chain(sample, lines):
            self.rows += 1
            extra = line.count(b" ") - self.width
            if extra < 0:
                self.skipped["too few numbers"] += 1
                continue
            *token, numbers = line.split(b" ", extra + 1)  # the token itself may hold spaces
            try:
                word = b" ".join(token).decode()
            except UnicodeDecodeError:
                self.skipped["not UTF-8"] += 1
                continue
            if numbers.translate(None, b"0123456789.+-eE "):
                self.skipped["not numbers"] += 1
            else:
                yield word, numbers

    def parse(self, numbers: bytes) -> np.ndarray | None:
        try:
            with np.errstate(over="ignore"):
                vector = np.array(numbers.split(b" "), dtype=np.float32)
            if np.isfinite(vector).all():
                return vector
        except ValueError:
            pass
        self.skipped["not numbers"] += 1
        return None

    def _lines(self) -> Iterator[bytes]:
        try:
            with ExitStack() as stack:
                stream = self._open(stack)
                size = 0
                for number, line in enumerate(iter(partial(stream.readline, MAX_ROW_BYTES), b""), 1):
                    size += len(line)
                    if len(line) == MAX_ROW_BYTES:
                        raise StsError(f"{self.path}, row {number}: over the limit of {MAX_ROW_BYTES:,} bytes")
                    if number % 4096 == 0:
                        check_unpacked(self.path, size)
                    if line := line.removeprefix(b"\xef\xbb\xbf").rstrip():
                        yield line
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise StsError(f"{self.path}: {getattr(error, 'strerror', None) or first_line(error)}") from None

    def _open(self, stack: ExitStack) -> IO[bytes] | Any:
        if self.path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(self.path))
            if not archive.infolist():
                raise StsError(f"{self.path}: the archive is empty")
            member = max(archive.infolist(), key=lambda info: info.file_size)  # the rest is a README
            check_unpacked(self.path, member.file_size)
            return stack.enter_context(archive.open(member))
        return stack.enter_context(gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb"))


def file_vectors(path: Path, training_words: Counter[str], cap: int = DEFAULT_CAP) -> Vectors:
    """The `cap` most useful words of the file: training words, then common English, then the file's order."""
    wanted = dict.fromkeys([*(word for word, _ in training_words.most_common()), *common_words(cap)])
    rank = {word: index for index, word in enumerate(wanted)}
    source = VectorFile(path)
    kept: dict[str, np.ndarray] = {}
    worst_first: list[tuple[int, str]] = []
    cased: set[str] = set()  # kept from a row with capitals, until the lower-case row comes
    for token, numbers in tqdm(source, desc=path.name, unit=" rows"):
        word = token.lower()
        priority = -rank.get(word, len(rank) + source.rows)
        if word in kept:
            if word in cased and word == token and (vector := source.parse(numbers)) is not None:
                kept[word] = vector
                cased.discard(word)
            continue
        if (len(kept) == cap and priority < worst_first[0][0]) or nltk_words(word) != [word]:
            continue
        if (vector := source.parse(numbers)) is not None:
            kept[word] = vector
            if word != token:
                cased.add(word)
            heapq.heappush(worst_first, (priority, word))
            if len(kept) > cap:
                dropped = heapq.heappop(worst_first)[1]
                del kept[dropped]
                cased.discard(dropped)

    skipped = source.skipped.total()
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in source.skipped.most_common())
    report = f"skipped {skipped:,} of {source.rows:,} rows" + (f" ({reasons})" if reasons else "")
    if 2 * skipped > source.rows or not kept:
        raise StsError(f"{path}: mostly unreadable as word vectors: {report}")
    log.info("%s: kept %s words of %d dimensions; %s", path, f"{len(kept):,}", source.width, report)
    words = [word for _, word in sorted(worst_first, reverse=True)]
    return Vectors(words, np.stack([kept[word] for word in words]), f"file {path.name}")
