"""The `explain` command."""

from argparse import ArgumentParser, Namespace

from ..errors import StsError
from ..markdown import markdown_table
from ..scoring.explain import Explanation
from ..scoring.heatmap import heatmap_page
from ..scoring.results import LEVELS
from ..storage import atomic
from .common import load_scorer, print_json, printable
from .options import add_json, add_model


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("texts", nargs=2, metavar="TEXT")
    parser.add_argument("--heatmap", metavar="FILE.html", help="also write the word matches as a page")
    add_json(parser)
    add_model(parser)


def run(args: Namespace) -> None:
    if args.heatmap and not args.heatmap.lower().endswith((".html", ".htm")):
        raise StsError(f"{args.heatmap}: the heat map is a web page, so its name must end in .html")
    result = load_scorer(args).explain(*args.texts)
    if args.heatmap:
        with atomic(args.heatmap) as scratch:
            scratch.write_text(heatmap_page(result), encoding="utf-8")
    if args.json:
        return print_json(result.to_dict())
    print(f"{result.score:.3f}: {result.meaning} (80% interval {result.interval[0]:.1f} to {result.interval[1]:.1f})")
    print(f"{result.same:.0%} likely that either text can stand in for the other\n")
    for level, (meaning, probability) in enumerate(zip(LEVELS, result.probabilities, strict=True)):
        print(f"{level} {probability:4.0%} {'#' * round(20 * probability):20} {meaning}")
    if result.shared:
        _print_passages(result)
    for title, words, others in (
        ("First text", result.first, result.second),
        ("Second text", result.second, result.first),
    ):
        rows = [
            (
                printable(word.text),
                f"({word.status})" if word.match is None else printable(others[word.match].text),
                f"{word.similarity:.2f}",
                f"{word.effect:+.2f}",
            )
            for word in words
            if word.status != "cut"
        ]
        if rows or not result.shared:
            print("\n" + markdown_table([title, "Match", "Cosine", "Effect"], rows))
    if cut := result.words("cut"):
        print(f"\nCut: {len(cut)} words, from {printable(' '.join(cut[:8]))!r}")
    if result.flags:
        print(f"\nFlags: {', '.join(result.flags)}")


def _print_passages(result: Explanation) -> None:
    assert result.shared
    print(f"\n{result.shared.describe()}")
    for title, passages in zip(("First text", "Second text"), result.passages, strict=True):
        rows = [
            (
                printable(each.text[:60]) + "…" * (len(each.text) > 60),
                f"{each.start}-{each.end}",
                "{}-{}".format(*each.match) if each.match else "(unmatched)",
                f"{each.score:.1f}",
            )
            for each in passages
        ]
        print("\n" + markdown_table([title, "Characters", "Match", "Score"], rows))
