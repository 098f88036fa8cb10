"""A job whose doubtful pairs a person settles. The counts and the download follow, with no new run."""

import heapq
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr

from ...storage import digest
from ...tasks.review.file import read_decisions, write_review
from ...tasks.review.pairs import Decisions, Pieces, Question, Verdict, differences, in_cell, worth_marking
from .parts import Messages, panel, paragraph
from .runs import IN_TURN, Stamp, clear_when_stale, stamp
from .uploads import Source, Values, names_of

LISTED = 200
_SHOWN_CHARS = 1000
_KEPT_SECONDS = 3600
_SCRIPT = Path(__file__).with_name("review.js").read_text(encoding="utf-8")


class Settled(NamedTuple):
    counts: str
    output: Path
    doubtful: list[Question]
    accepted: list[Question]
    rest: str = ""
    """HTML of the rows that are in no pair."""


Settle = Callable[..., Settled]
"""Takes a folder to write in, the `Decisions`, and the values of the controls that need no new run."""


class _Run(NamedTuple):
    stamp: Stamp
    messages: str
    settle: Settle | None


class _Seen:
    """What one visitor has been shown. The browser names a pair by its id."""

    def __init__(self) -> None:
        self.pairs: dict[str, Question] = {}
        self.file: tuple[str | None, Decisions] = (None, Decisions())

    def decisions(self, path: str | None, answers: str) -> Decisions:
        """Those of the uploaded review, and over them those given here."""
        if path != self.file[0]:
            self.file = (path, read_decisions(path) if path else Decisions())
        decisions = Decisions()
        decisions.update(self.file[1])
        for name, yes in json.loads(answers or "{}").items():
            if question := self.pairs.get(name):
                decisions.pop(question.key, None)
                if yes is not None:
                    decisions[question.key] = Verdict(question, bool(yes), f"“{question.first[:40]}”")
        return decisions

    def html(self, question: Question, verdict: Verdict | None, sides: tuple[str, str]) -> str:
        yes = verdict.yes if verdict else None
        self.pairs[name := digest(question.key)] = question
        texts = "".join(
            f"<div class='side'><small>{escape(side.capitalize() + (f', row {row}' if row != '' else ''))}</small>"
            f"<div dir='auto'>{_marked(worth_marking(pieces))}</div></div>"
            for side, row, pieces in zip(sides, question.rows, differences(*map(in_cell, question[:2])), strict=True)
        )
        buttons = "".join(
            f"<button type='button' value='{word}' aria-pressed='{str(yes is value).lower()}'>{word.title()}</button>"
            for word, value in (("yes", True), ("no", False))
        )
        confidence = "" if question.confidence is None else f"{question.confidence:.0%}"
        label = escape(f"{question.first[:80]}; {question.second[:80]}")
        return (
            f"<li data-pair='{name}'>{texts}<div class='answer' role='group' aria-label='{label}'>"
            f"<span>{confidence}</span>{buttons}</div></li>"
        )


def _marked(pieces: Pieces) -> str:
    html = ""
    room = _SHOWN_CHARS
    for part, marked in pieces:
        html += f"<mark>{escape(part[:room])}</mark>" if marked else escape(part[:room])
        if (room := room - len(part)) < 0:
            return f"{html}…"
    return html


def _lists(settled: Settled, decisions: Decisions, seen: _Seen, sides: tuple[str, str], accepted: str) -> str:
    """Each list is always there, so that the browser keeps it open or shut."""
    weakest = heapq.nsmallest(2 * LISTED, settled.accepted, key=lambda each: each.confidence or 0)
    used = decisions.keys() - decisions.unused
    doubtful = decisions.open(settled.doubtful)
    judged = [each.question for key, each in reversed(decisions.items()) if key in used]
    lists = [
        ("doubtful", "To review, surest first", len(doubtful), doubtful),
        ("accepted", f"{accepted}, weakest first", len(settled.accepted), decisions.open(weakest)[::-1]),
        ("decided", "Decided earlier", len(judged), judged),
    ]
    html = paragraph("caption", "Do the two belong together? In a list, Y is yes, N is no, U undoes, and ↑ and ↓ move.")
    for kind, title, count, pairs in lists:
        shown = "".join(seen.html(each, decisions.get(each.key), sides) for each in pairs[:LISTED])
        which = f"{LISTED} of {count:,}" if len(pairs) > LISTED else f"{len(pairs)}"
        html += (
            f"<details class='{kind}'{' open' * (kind == 'doubtful')}><summary>{title} ({which})</summary>"
            f"<ul class='pairs'>{shown}</ul></details>"
        )
    return html


class ReviewedJob:
    def __init__(
        self,
        name: str,
        action: str,
        job: Callable[..., Settle],
        sources: Sequence[Source],
        settings: Sequence[Any],
        live: Callable[[], Sequence[Any]],
        sides: tuple[str, str],
        accepted: str,
    ) -> None:
        """`job` takes a reading of each source, and the settings' values. `live` makes the other controls.

        `sides` are the words for the two texts of a pair, and `accepted` that for the pairs that need no review.
        """
        self._job = job
        self._sources = sources
        self._settings = settings
        self._sides = sides
        self._accepted = accepted
        self._inputs = [*settings, *(each for source in sources for each in source.inputs)]
        self._live = live()
        with gr.Accordion("Verdicts from a review sheet", open=False):
            self._verdicts = gr.File(label="A review that has been filled in", height=150, elem_id=f"{name}-verdicts")
        start = gr.Button(action, variant="primary")
        download = gr.File(label="Download", elem_id=f"{name}-download", interactive=False, visible=False)
        with gr.Column(elem_id=f"{name}-result", elem_classes="review"):
            counts = panel(f"{name}-counts", min_height=40)
            pairs = panel(f"{name}-pairs")
            with gr.Row(elem_classes="onward"):
                onward = gr.Button("Show the next pairs", size="sm")
                export = gr.Button("Make a review sheet", size="sm")
            sheet = gr.File(label="Review sheet", elem_id=f"{name}-sheet", interactive=False, visible=False)
            rest = panel(f"{name}-rest")
        self._answers = panel(f"{name}-answers", _SCRIPT, html_template="")
        self._run = gr.State(time_to_live=_KEPT_SECONDS)
        self._seen = gr.State(_Seen())

        shown = [counts, pairs, rest, download, sheet]
        known = {*self._inputs, *self._live, self._verdicts, self._answers, self._run, self._seen}
        in_turn: dict[str, Any] = IN_TURN | {"concurrency_id": f"{name}-review"}
        running = start.click(self._start, set(self._inputs), self._run, show_progress_on=counts, **IN_TURN)
        changes = [onward.click, self._verdicts.change, *(control.change for control in self._live)]
        following = [
            running.success(self._show_all, known, shown, show_progress_on=counts, **in_turn),
            gr.on(changes, self._show_all, known, shown, show_progress_on=download, **in_turn),
            self._answers.input(
                self._show, known, [counts, rest, download, sheet], show_progress_on=download, **in_turn
            ),
            export.click(self._export, known, sheet, show_progress_on=sheet, **in_turn),
        ]
        clear_when_stale(shown, self._inputs, following, self._run, lambda run: run.stamp)

    def _start(self, values: Values) -> _Run:
        messages = Messages(names_of(self._sources, values))
        settle = None
        with messages.collect():
            readings = [source.reading(values) for source in self._sources]
            messages.mark_as_shown()  # above the first rows
            settle = self._job(*readings, *(values[setting] for setting in self._settings))
        return _Run(stamp(self._inputs, values), messages.html(), settle)

    @contextmanager
    def _settled(self, values: Values) -> Iterator[tuple[str, Settled | None, Decisions]]:
        """Gradio copies the files while the generator that is inside this block waits."""
        run = values[self._run]
        if run is None or run.stamp != stamp(self._inputs, values):
            yield "", None, Decisions()
            return
        path = values[self._verdicts]
        with tempfile.TemporaryDirectory() as scratch:
            names = names_of(self._sources, values) | ({Path(path): Path(path).name} if path else {})
            messages = Messages(names, Path(scratch))
            settled = None
            decisions = Decisions()
            with messages.collect():
                if run.settle:
                    decisions = values[self._seen].decisions(path, values[self._answers])
                    settled = run.settle(Path(scratch), decisions, *(values[control] for control in self._live))
                    decisions.warn_of_unused()
            yield run.messages + messages.html(), settled, decisions

    def _updates(self, messages: str, settled: Settled | None) -> list[Any]:
        counts = f"<p class='outcome' role='status'>{escape(settled.counts)}</p>" if settled else ""
        download = gr.update(value=settled and str(settled.output), visible=bool(settled))
        return [messages + counts, settled.rest if settled else "", download, gr.update(value=None, visible=False)]

    def _show(self, values: Values) -> Iterator[list[Any]]:
        """The lists stay as they are, under the person's hands."""
        with self._settled(values) as (messages, settled, _):
            yield self._updates(messages, settled)

    def _show_all(self, values: Values) -> Iterator[list[Any]]:
        with self._settled(values) as (messages, settled, decisions):
            counts, *others = self._updates(messages, settled)
            pairs = ""
            if settled or decisions:  # verdicts that clash must stay within reach
                listed = settled or Settled("", Path(), [], [])
                pairs = _lists(listed, decisions, values[self._seen], self._sides, self._accepted)
            yield [counts, pairs, *others]

    def _export(self, values: Values) -> Iterator[Any]:
        with self._settled(values) as (_, settled, decisions):
            if settled is None:
                yield gr.skip()
                return
            uploaded = values[self._seen].file[1]
            for key in set(decisions.unused) - uploaded.keys():  # they were given on other files
                del decisions[key]
            path = settled.output.with_name("review.xlsx")
            write_review(path, self._sides, decisions.open(settled.doubtful), decisions)
            yield gr.update(value=str(path), visible=True)
