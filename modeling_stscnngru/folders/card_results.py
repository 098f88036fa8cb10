"""The card's results. Each part is shown if its figures were recorded, so older folders keep a card."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from ..languages import LANGUAGE_NAMES
from ..markdown import markdown_table
from ..names import TEACHER, TRACKS
from .card_tables import group_table, points, sameness_table, set_table, translation_table

_CORRELATIONS = {
    "pearson": "Pearson",
    "teacher": "Teacher",
    "tfidf": "TF-IDF",
    "spearman": "Spearman",
    "teacher_spearman": "Teacher",
    "tfidf_spearman": "TF-IDF",
}
_LANGUAGE_COLUMNS = {
    "alone": "Test, alone",
    "with_english": "Test, against English",
    "dev_with_english": "Dev, against English",
}
_CROSS_LINGUAL = [name for name, languages in TRACKS.items() if len(set(languages.split("-"))) > 1]


def results_markdown(results: dict[str, Any]) -> str:
    if "stsb" in results:
        parts = (_peers, _sameness, _jobs, _sts, _languages, _more_languages, _cases, _hard_pairs)
        return "\n\n".join(paragraph for part in parts for paragraph in part(results))
    if dev := results.get("dev"):
        return (
            f"On the {dev['pairs']:,} dev pairs of {dev['name']}, which also chose the epoch: Pearson x 100 is "
            f"{points(dev['pearson'])}, Spearman {points(dev['spearman'])}. Run `stscnngru evaluate` for test figures."
        )
    return "No results are recorded for these weights."


def _peers(results: dict[str, Any]) -> Iterator[str]:
    lines = [
        "From `python scripts/report.py --data-dir DIR`.",
        f"The teacher is the cosine of `{TEACHER.partition('/')[2]}`.",
    ]
    if "tfidf" in results["stsb"]:
        lines.append("TF-IDF is the cosine of sublinear character 3- to 5-grams, fitted on each set's own texts.")
    yield "\n".join(lines)


def _sameness(results: dict[str, Any]) -> Iterator[str]:
    if "same" not in results:
        return
    yield "### The same or not"
    yield (
        "What `dedupe` does with each pair at its default: it drops a row when sure, and marks a likely repeat.\n"
        "The top hits are pairs from five collections that an earlier model scored 4 or more. These dev sets also\n"
        "guided the choice of this model and of those two lines. `same` is calibrated on top hits, and is stricter\n"
        "than people's idea of a duplicate question. Calibration error is the mean gap between `same` and the share\n"
        "that is the same, in five bins."
    )
    yield sameness_table(results["same"])


def _jobs(results: dict[str, Any]) -> Iterator[str]:
    if "jobs" not in results:
        return
    peers = results["jobs_of_peers"]
    systems = {"This model": results["jobs"], "TF-IDF": peers["tfidf"], "Teacher": peers["teacher"]}
    yield "### Users' jobs"
    yield (
        "Samples of public sets, which also guided the choice of this model and not of the peers. They do not compare\n"
        "with published figures. First hit is the share of queries whose best match is right."
    )
    yield group_table(systems)
    yield translation_table(results["jobs"])
    yield f"<details><summary>Each set</summary>\n\n{set_table(systems)}\n\n</details>"


def _mean_of(tracks: Sequence[dict[str, Any]]) -> dict[str, Any]:
    means = {key: fmean(track[key] for track in tracks) for key in _CORRELATIONS if key in tracks[0]}
    return means | {"pairs": sum(track["pairs"] for track in tracks)}


def _sts(results: dict[str, Any]) -> Iterator[str]:
    stsb = results["stsb"]
    unshared = results.get("stsb_unshared")
    tracks = results["semeval2017"]["tracks"]
    sets = {
        "STS Benchmark test": stsb,
        "The same, less pairs that share a sentence with its train split": unshared,
        "SemEval-2017 primary: all seven tracks": _mean_of(list(tracks.values())) | results["semeval2017"]["primary"],
        "SemEval-2017: the four cross-lingual tracks": _mean_of([tracks[name] for name in _CROSS_LINGUAL]),
        **{f"Track {name}, {TRACKS[name]}": figures for name, figures in tracks.items()},
    }
    keys = [key for key in _CORRELATIONS if key in stsb]

    def cell(figures: dict[str, Any], key: str) -> str:
        interval = figures.get(f"{key}_interval")
        return points(figures[key]) + (f" ({' to '.join(map(points, interval))})" if interval else "")

    yield "### Semantic textual similarity"
    yield (
        "Correlations x 100, with no translator. Brackets hold 95% bootstrap intervals. This model learnt from the\n"
        "STS Benchmark's train split, and the cosines are not fitted to it."
    )
    yield markdown_table(
        ["Test set", "Pairs", *(_CORRELATIONS[key] for key in keys)],
        [[name, f"{each['pairs']:,}", *(cell(each, key) for key in keys)] for name, each in sets.items() if each],
    )
    sharing = f", and {stsb['pairs'] - unshared['pairs']} share a sentence with it" if unshared else ""
    yield (
        "On the STS Benchmark's test split:\n\n"
        f"- The mean absolute error is {stsb['mae']:.3f} on the 0-5 scale "
        f"(teacher's cosine x 5: {stsb['teacher_mae']:.3f}).\n"
        f"- The stated 80% interval holds {stsb['inside_interval']:.1%} of the gold scores.\n"
        f"- The cosine of `encode()` has Pearson {points(stsb['cosine'])}.\n"
        f"- {stsb['seen_in_training']} of its pairs also stand in its train split{sharing}."
    )


def _languages(results: dict[str, Any]) -> Iterator[str]:
    measured = {
        name: results["languages"][code] for code, name in LANGUAGE_NAMES.items() if code in results["languages"]
    }
    keys = [key for key in _LANGUAGE_COLUMNS if any(key in figures for figures in measured.values())]
    yield "### By language"
    yield (
        "Pearson x 100 on machine translations of the STS Benchmark, whose dev split also guided the choice of this\n"
        "model. Arabic has no such translation: see tracks 1 and 2."
    )
    yield markdown_table(
        ["Language", *(title for key in keys for title in (_LANGUAGE_COLUMNS[key], "Teacher"))],
        [
            [name, *(cell for key in keys for cell in (map(points, figures[key]) if key in figures else ("", "")))]
            for name, figures in measured.items()
        ],
    )


def _more_languages(results: dict[str, Any]) -> Iterator[str]:
    if not (measured := results.get("more_languages")):
        return
    found = {code: measured[f"ntrex-{code}"] for code in LANGUAGE_NAMES if f"ntrex-{code}" in measured}
    graded = {name[-2:]: (name, both) for name, both in measured.items() if not name.startswith("ntrex-")}

    def cells(code: str) -> list[str]:
        return [graded[code][0], *map(points, graded[code][1])] if code in graded else [""] * 3

    yield (
        "The other languages, x 100, on dev sets that guided the choice of this model: the share of 500 NTREX news\n"
        "sentences whose English is the first hit, and Spearman where there is a graded set."
    )
    yield markdown_table(
        ["Language", "Finding translations", "Teacher", "Graded set", "Spearman", "Teacher"],
        [
            *([LANGUAGE_NAMES[code], *map(points, both), *cells(code)] for code, both in found.items()),
            ["Mean", *(points(fmean(each)) for each in zip(*found.values(), strict=True)), *cells("")],
        ],
    )


def _cases(results: dict[str, Any]) -> Iterator[str]:
    if "cases" not in results:
        return
    rows: dict[str, list[str]] = {}
    for each in results["cases"]:
        rows.setdefault(each["kind"], [each["kind"], each["rule"]]).append(f"{each['right']:.0%} of {each['cases']}")
    templated = results["templated"]
    yield "### Small changes of writing"
    yield (
        "The share of cases that come out as they should, by the score or by `dedupe` at its default. They are\n"
        "model-written and model-labelled, and many are one pattern with several fillers. Only the dev half guided\n"
        "the choice of this model. The training generators make pairs of most of these kinds, in other words.\n"
        "A *listed* case turns on a word in a model-written list that the model is taught: it shows memory, not skill."
    )
    yield markdown_table(["Kind", "Should be", "Dev half", "Test half"], rows.values())
    yield (
        f"Of {templated['rows']:,} rows from {len(templated['templates'])} templates, each with its own date, number, "
        f"code or name, `dedupe` drops {templated['dropped']:.1%}\nat its default. "
        f"It merges {templated['rewordings_merged']:.1%} of them with their own rewording."
    )


def _hard_pairs(results: dict[str, Any]) -> Iterator[str]:
    yield "### Hard pairs\n\nThe expected ranges are model-labelled."
    yield markdown_table(
        ["Kind", "First", "Second", "Expected", "Score"], [[*row[:4], f"{row[4]:.1f}"] for row in results["hard_pairs"]]
    )
