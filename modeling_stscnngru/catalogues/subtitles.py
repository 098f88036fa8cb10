"""Two subtitle files, paired by time."""

import re
from collections.abc import Iterator
from pathlib import Path

import pysubs2

from ..errors import StsError, first_line
from ..tables.text import read_lines
from .entry import Entry

Cues = list[pysubs2.SSAEvent]


def read(source_path: Path, target_path: Path, encoding: str) -> Iterator[Entry]:
    """Cues that are on screen together are one entry, so one file may split what the other keeps whole."""
    for sources, targets in _groups(_cues(source_path, encoding), _cues(target_path, encoding)):
        source, target = (" ".join(" ".join(cue.plaintext for cue in cues).split()) for cues in (sources, targets))
        yield Entry(source, target, key=pysubs2.time.ms_to_str((targets or sources)[0].start, fractions=True))


def _cues(path: Path, encoding: str) -> Cues:
    lines = [line.rstrip("\r\n") for line in read_lines(path, encoding)]
    kind = path.suffix.lower()[1:]
    text = "\n".join(lines)
    if kind == "vtt":  # the library would add a note, or the next cue's name, to the cue before it
        cues = (re.search(r"^.*-->(?s:.*)", block, re.MULTILINE) for block in text.split("\n\n"))
        text = "\n\n".join(cue[0] for cue in cues if cue)
    if kind in ("srt", "vtt"):  # the library drops a cue's last number as the next cue's, so one must follow each
        text = (text.replace("\n\n", "\n\n0\n") if kind == "vtt" else text) + "\n\n0"
    try:
        events = pysubs2.SSAFile.from_string(text, format_=kind)
    except (pysubs2.Pysubs2Error, ValueError, LookupError) as error:
        raise StsError(f"{path}: not readable subtitles: {first_line(error)}") from None
    if kind in ("srt", "vtt") and len(events) < sum("-->" in line for line in lines):
        # The library would take a broken time, and the cue under it, for more words of the cue before.
        stamp = pysubs2.formats.get_format_class(kind).TIMESTAMP  # type: ignore[attr-defined]
        for number, line in enumerate(lines, 1):
            if "-->" in line and line[:1].isdigit() and len(stamp.findall(line)) != 2:
                raise StsError(f"{path}, line {number}: not a start and an end time")
    if not events:
        raise StsError(f"{path}: no subtitles found")
    return sorted(cue for cue in events if not cue.is_comment and cue.plaintext.strip())


def _groups(sources: Cues, targets: Cues) -> Iterator[tuple[Cues, Cues]]:
    """Two cues belong together if they overlap for over half of the shorter one."""
    i = j = first_i = first_j = 0
    linked_i = linked_j = -1
    while i < len(sources) and j < len(targets):
        a, b = sources[i], targets[j]
        if (a.start, a.end) == (b.start, b.end) or 2 * (min(a.end, b.end) - max(a.start, b.start)) > min(
            a.duration, b.duration
        ):
            if i != linked_i and j != linked_j:
                yield from _closed(
                    sources[first_i:i], targets[first_j:j], linked_i + 1 - first_i, linked_j + 1 - first_j
                )
                first_i, first_j = i, j
            linked_i, linked_j = i, j
        i += a.end <= b.end
        j += b.end <= a.end
    yield from _closed(sources[first_i:], targets[first_j:], linked_i + 1 - first_i, linked_j + 1 - first_j)


def _closed(sources: Cues, targets: Cues, linked_sources: int, linked_targets: int) -> Iterator[tuple[Cues, Cues]]:
    """A finished group, then the cues after it that have no partner."""
    if linked_sources:
        yield sources[:linked_sources], targets[:linked_targets]
    yield from (([cue], []) for cue in sources[linked_sources:])
    yield from (([], [cue]) for cue in targets[linked_targets:])
