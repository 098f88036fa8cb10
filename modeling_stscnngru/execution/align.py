"""Aligning two documents, from their files to a table or a translation memory."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..catalogues.documents import is_marked_up, read_document
from ..errors import StsError
from ..scoring.scorer import Scorer
from ..storage import PathLike
from ..tables.text import display_name, read_lines
from ..tasks.align import Alignment, Pairing, numbered
from ..tasks.align.sentences import Sentence, sentences_of, split

log = logging.getLogger(__name__)
_UNSTATED = ("und", "und-x-target")


@dataclass(frozen=True)
class AlignJob:
    left: PathLike
    right: PathLike
    languages: Sequence[str] | None = None
    lines: bool = False
    """Whether each line of plain text, or each paragraph of another format, is one sentence."""
    encoding: str = "utf-8"
    verbatim: bool = False

    def check_output(self, output: PathLike, *others: PathLike) -> None:
        from ..tables.writer import check_output, output_format

        (check_output if _is_tmx(output) else output_format)(output, [self.left, self.right, *others])

    def find(self, scorer: Scorer) -> Pairing:
        left, right = map(self._read, (self.left, self.right), self.languages or ("", ""))
        return Pairing.of(left, right, scorer)

    def _read(self, path: PathLike, language: str) -> list[Sentence]:
        name = display_name(path)
        if self.lines and not is_marked_up(path):
            sentences = sentences_of([line.strip() for line in read_lines(path, self.encoding)], name)
        else:
            sentences = split(read_document(path, self.encoding), name, language, whole=self.lines)
        if not sentences:
            raise StsError(f"{name}: the file {'has no text to align' if is_marked_up(path) else 'is empty'}")
        return sentences

    def write(self, pairs: Alignment, output: PathLike | None) -> None:
        """A table has every sentence, with its outcome. A translation memory has only the sure or confirmed pairs."""
        if output and _is_tmx(output):
            self._write_tmx(pairs, output)
        else:
            self._write_table(pairs, output)

    def _write_table(self, pairs: Alignment, output: PathLike | None) -> None:
        import pyarrow as pa

        from ..tables.writer import write_table

        left, right, scores, sources, targets, outcomes, confidences = map(list, zip(*pairs, strict=True))
        numbers = [list(map(numbered, side)) for side in (left, right)]
        write_table(
            output,
            ["left_sentences", "right_sentences", "score", "source", "target", "outcome", "confidence"],
            [[*numbers, np.array(scores), sources, targets, outcomes, np.array(confidences)]],
            types=[None, None, pa.float64(), None, None, None, pa.float64()],
            verbatim=self.verbatim,
        )

    def _write_tmx(self, pairs: Alignment, output: PathLike) -> None:
        from ..catalogues.tmx_writer import write_tmx

        if not self.languages:
            log.warning("%s: its languages are marked as undetermined; name them with --languages", output)
        if doubtful := len(pairs.doubtful):
            log.warning(
                "%s: %d doubtful pairs are left out; confirm them with --review and --decisions", output, doubtful
            )
        units = (
            (p.source, p.target, {"score": f"{p.score:.3f}", "left": numbered(p.left), "right": numbered(p.right)})
            for p in pairs.sure
        )
        write_tmx(output, self.languages or _UNSTATED, units)


def _is_tmx(output: PathLike) -> bool:
    return str(output).lower().endswith(".tmx")


def describe(pairs: Alignment) -> str:
    return (
        f"{len(pairs.sure)} sure pairs, {len(pairs.doubtful)} doubtful; "
        f"{sum(not pair.right for pair in pairs)} sentences only on the left, "
        f"{sum(not pair.left for pair in pairs)} only on the right; the documents score {pairs.score:.3f}"
    )
