"""The `evaluate` command."""

from argparse import ArgumentParser, Namespace
from typing import Any

from ..errors import StsError
from ..markdown import markdown_table
from ..names import TRACKS
from .common import label_options, load_scorer, print_json, printable, read_options
from .options import Repeated, add_data_dir, add_json, add_model, add_reading, number

_SIDES = ("first", "second")
_THRESHOLD = "\nBest threshold: {min_score:.3f} (precision {precision:.1%}, recall {recall:.1%}, F1 {f1:.3f})"


def add_arguments(parser: ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--dataset", default="stsb", help="stsb, semeval2017, jobs or a Hub id (default: stsb)")
    source.add_argument("--input", metavar="FILE", help="your own labelled pairs; or, with --queries, the examples")
    source.add_argument("--index", metavar="PATH", help="with --queries: the examples, as `index build` saved them")
    parser.add_argument("--queries", metavar="FILE", help="labelled questions, to measure how they are routed")
    parser.add_argument("--column", action=Repeated, metavar="NAME", help="with --queries: the examples' text column")
    parser.add_argument("--query-column", action=Repeated, metavar="NAME", help="the text column of --queries")
    parser.add_argument("--query-label-column", metavar="NAME", help="its labels (default: as --label-column)")
    add_data_dir(parser)
    parser.add_argument("--english", action="store_true", help="use the English translation of the SemEval-2017 tracks")
    parser.add_argument("--tracks", nargs="+", metavar="N", help="only these SemEval-2017 tracks, such as 3 4a")
    parser.add_argument("--plot", metavar="FILE.png", help="with --input: write a plot")
    parser.add_argument(
        "--worst",
        type=number(int, 0),
        default=10,
        metavar="N",
        help="with --input: disagreements, or confused labels, to list",
    )
    add_json(parser)
    add_model(parser)
    add_reading(parser, labels=True)


def run(args: Namespace) -> None:
    if args.queries:
        return _run_routing(args)
    if args.index or args.column or args.query_column or args.query_label_column:
        raise StsError("--index, --column, --query-column and --query-label-column go with --queries")
    if args.plot and not args.input:
        raise StsError("--plot goes with --input")
    if args.dataset == "jobs":
        return _run_jobs(args)

    from ..corpora.protocols import load_test_sets
    from ..evaluation.labelled import evaluate_file
    from ..evaluation.report import evaluate_sets

    if args.input:
        report = evaluate_file(
            args.input, scorer=load_scorer(args), plot=args.plot, worst=args.worst, **label_options(args)
        )
        sets = {printable(args.input): report}
    else:
        data = load_test_sets(args.dataset, args.data_dir, split=args.split, english=args.english)
        if unknown := set(args.tracks or ()) - set(data):
            raise StsError(f"no track {min(unknown)} in {args.dataset}, which has {', '.join(data)}")
        data = {name: data[name] for name in args.tracks or data}
        report = {"dataset": args.dataset, **evaluate_sets(load_scorer(args), data)}
        sets = {f"{name} {TRACKS.get(name, '')}".strip(): figures for name, figures in report["sets"].items()}
        sets |= {"primary": report["primary"]} if "primary" in report else {}
    if args.json:
        return print_json(report)

    header = ["Set", "Pairs", "Pearson x 100", "Spearman x 100", "Mean error", "In 80% interval"]
    print(markdown_table(header, [_row(name, figures) for name, figures in sets.items()]))
    print(f"\nBrackets hold 95% bootstrap intervals. Vectors: {report['vectors']}.")
    if best := report.get("threshold"):
        print(_THRESHOLD.format(**best))
    if report.get("worst"):
        rows = [
            (row["row"], f"{row['label']:.2f}", f"{row['score']:.2f}", *(printable(row[side][:70]) for side in _SIDES))
            for row in report["worst"]
        ]
        print("\nWorst disagreements:\n\n" + markdown_table(["Row", "Label", "Score", "First", "Second"], rows))


def _run_jobs(args: Namespace) -> None:
    from ..corpora.protocols import require_data_dir
    from ..evaluation.jobs import measure_jobs
    from ..folders.card_tables import group_table, set_table, translation_table

    if args.tracks or args.english:
        raise StsError("--tracks and --english go with --dataset semeval2017")
    data_dir = require_data_dir(args.data_dir, "--dataset jobs")
    report = measure_jobs(load_scorer(args), data_dir)
    if args.json:
        return print_json({"dataset": "jobs", **report})
    systems = {"This model": report}
    print(set_table(systems), group_table(systems), translation_table(report), sep="\n\n")


def _run_routing(args: Namespace) -> None:
    from ..evaluation.routing import evaluate_routing
    from ..execution.search import SearchJob
    from ..tables.reader import ReadOptions

    if not (args.input or args.index) or not args.label_column:
        raise StsError("--queries needs the examples, as --input FILE or --index PATH, and --label-column NAME")
    options = ReadOptions(**read_options(args))
    job = SearchJob(args.input or args.index, not args.input, args.column, args.query_column, options)
    report = evaluate_routing(
        job, args.queries, args.label_column, args.query_label_column, load_scorer(args), args.plot, args.worst
    )
    if args.json:
        return print_json(report)
    print(f"{report['questions']:,} questions; {report['unknown']:,} have a label that no example has, or none.\n")
    shares = {"routed": "Routed", "wrong": "Wrong, of those routed", "known_right": "Known, routed rightly"}
    shares |= {"unknown_refused": "Unknown, refused"} if report["unknown"] else {}
    rows = [
        [f"{row['min_confidence']:g}" + " (default)" * (row["min_confidence"] == report["default"])]
        + ["" if row[name] is None else f"{row[name]:.1%}" for name in shares]
        for row in report["thresholds"]
    ]
    print(markdown_table(["--min-confidence", *shares.values()], rows))
    if report["confused"]:
        rows = [
            [*(printable(row[name][:70]) for name in ("label", "guess", "question")), row["count"], row["routed"]]
            for row in report["confused"]
        ]
        header = ["Label", "Taken for", "Such as", "Questions", "Routed by default"]
        print("\nConfused labels:\n\n" + markdown_table(header, rows))


def _row(name: str, figures: dict[str, Any]) -> list[object]:
    correlations = [
        "{:.2f} [{:.1f}, {:.1f}]".format(*(100 * value for value in (figures[key], *figures[f"{key}_interval"])))
        for key in ("pearson", "spearman")
    ]
    errors = [f"{figures['mae']:.3f}", f"{figures['inside_interval']:.1%}"] if "mae" in figures else ["", ""]
    return [name, figures.get("pairs", ""), *correlations, *errors]
