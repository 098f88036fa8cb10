"""The tabs that pair texts, and let a person settle the doubtful pairs."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import gradio as gr

from ...execution import align
from ...execution.dedupe import DedupeCounts, DedupeJob
from ...execution.join import JoinInput, JoinJob
from ...scoring.results import LIKELY, SURE
from ...scoring.scorer import Scorer
from ...tables.reader import ReadOptions
from ...tables.writer import output_name
from ...tasks import align as aligning
from ...tasks.dedupe import decided
from ...tasks.dedupe.result import Duplicates
from ...tasks.dedupe.rule import Rule
from ...tasks.join import decision
from ...tasks.review.pairs import Decisions
from .parts import table, verbatim_box
from .review import LISTED, ReviewedJob, Settle, Settled
from .uploads import DocumentUploads, Upload, Uploaded


def _alone(what: str, header: list[str], rows: list[tuple[Any, ...]]) -> str:
    """The last cell of each row is its text."""
    caption = f"The first {LISTED} of {len(rows):,} {what}:" if len(rows) > LISTED else f"The {what}:"
    return table(caption, header, rows[:LISTED], [len(header) - 1]) if rows else ""


def duplicates_tab(scorer: Scorer) -> None:
    def job(given: Uploaded, by_score: bool, min_score: float, topics: bool) -> Settle:
        rule = Rule.of(min_score, topics=topics) if by_score or topics else Rule.of()
        work = DedupeJob(rule, given.columns, ReadOptions(**given.options))
        rows = work.load(given.paths[0])
        usual = work.find(rows, scorer)

        @lru_cache(1)
        def at(min_same: float) -> Duplicates[Any, int]:
            if rule.min_score is not None:
                return usual
            if LIKELY <= min_same <= SURE:
                return usual.at(min_same)
            return replace(work, rule=Rule.of(min_same=min_same)).find(rows, scorer)

        def settle(folder: Path, decisions: Decisions, min_same: float, kept_only: bool, verbatim: bool) -> Settled:
            found = decided.Decided(at(min_same), rows.texts, decisions, scorer) if decisions else at(min_same)
            output = folder / f"deduplicated-{output_name(given.paths[0])}"
            replace(work, kept_only=kept_only, verbatim=verbatim).write(output, rows, found.columns(rows.numbers))
            likely, dropped = (
                [each for each in decided.questions(found, chosen, rows.texts, rows.numbers) if each[0] != each[1]]
                for chosen in (found.is_likely, found.is_dropped)
            )
            return Settled(f"{DedupeCounts.of(found).describe()}.", output, likely, dropped)

        return settle

    def live() -> list[Any]:
        line = gr.Slider(0, 1, SURE, step=0.01, label="Lowest probability that a dropped row is the same")
        return [line, gr.Checkbox(label="Download only the kept rows"), verbatim_box()]

    upload = Upload("dedupe", ["A table with a column of text, or a .txt with a text a line"], ["Text"])
    with gr.Accordion("Go by the score", open=False):
        settings = [
            gr.Checkbox(label="Go by the score instead of the probability"),
            gr.Slider(0, 5, 4, step=0.1, label="Lowest score of a duplicate"),
            gr.Checkbox(label="Also group rows that differ in a number, code or name (goes by the score)"),
        ]
    ReviewedJob("dedupe", "Find the duplicates", job, [upload], settings, live, decided.SIDES, "Duplicates")


def join_tab(scorer: Scorer) -> None:
    def job(*given: Uploaded) -> Settle:
        left, right = (JoinInput(each.paths[0], each.columns or (), (), ReadOptions(**each.options)) for each in given)
        compared = JoinJob(left, right).find(scorer)

        def settle(folder: Path, decisions: Decisions, least: float, one_to_one: bool, verbatim: bool) -> Settled:
            joined = compared.joined(JoinJob(left, right, None, 1, one_to_one, verbatim, least), decisions)
            joined.write(output := folder / f"joined-{output_name(left.path)}")
            counts = "Left rows matched: {:,}. To review: {:,}. Unmatched: {:,}.".format(*joined.counts)
            unmatched = [match.left for match in joined.matches if match.outcome == "none"]
            rows = [(joined.left.numbers[row], joined.left_texts[row]) for row in unmatched]
            doubtful, matched = list(compared.questions(joined)), list(compared.questions(joined, "match"))
            return Settled(counts, output, doubtful, matched, _alone("unmatched left rows", ["Row", "Left"], rows))

        return settle

    def live() -> list[Any]:
        line = gr.Slider(0, 1, decision.MATCHED, step=0.01, label="Lowest confidence of a match")
        return [line, gr.Checkbox(label="Use no right row twice"), verbatim_box()]

    uploads = [
        Upload("left", ["Left: the table whose rows all come out"], ["Left text"], ["left"]),
        Upload("right", ["Right: the table in which to find their matches"], ["Right text"], ["right"]),
    ]
    ReviewedJob("join", "Match the rows", job, uploads, [], live, decision.SIDES, "Matches")


def align_tab(scorer: Scorer) -> None:
    def job(given: Uploaded, lines: bool, *codes: str) -> Settle:
        languages = [code.strip() for code in codes] if all(code.strip() for code in codes) else None
        work = align.AlignJob(given.paths[0], given.paths[1], languages, lines, **given.options)
        pairing = work.find(scorer)

        def settle(folder: Path, decisions: Decisions, ending: str, verbatim: bool) -> Settled:
            pairs = pairing.decided(decisions)
            replace(work, verbatim=verbatim).write(pairs, output := folder / f"aligned-{given.paths[0].stem}{ending}")
            alone = [
                ("Source" if pair.left else "Target", *pair.left, *pair.right, pair.source or pair.target)
                for pair in pairs
                if pair.outcome == "no partner"
            ]
            rest = _alone("sentences with no partner", ["Side", "Number", "Sentence"], alone)
            doubtful, sure = ([pair.question for pair in each] for each in (pairs.doubtful, pairs.sure))
            return Settled(f"{align.describe(pairs)}.", output, doubtful, sure, rest)

        return settle

    def live() -> list[Any]:
        endings = [("CSV", ".csv"), ("xlsx", ".xlsx"), ("TMX: only the sure and confirmed pairs", ".tmx")]
        return [gr.Radio(endings, value=".csv", label="Download as"), verbatim_box()]

    documents = DocumentUploads("align", ["Source: plain text, Markdown, HTML or .docx", "Target: its translation"])
    with gr.Row():
        codes = [gr.Textbox(label=f"{side} language", placeholder="en, de, …") for side in ("Source", "Target")]
    settings = [gr.Checkbox(label="Each line is a sentence"), *codes]
    ReviewedJob("align", "Pair the sentences", job, [documents], settings, live, aligning.SIDES, "Sure pairs")
