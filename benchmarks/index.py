"""What a search of a saved index costs as a whole process, and how much of an exhaustive search it finds."""

import tempfile
from pathlib import Path

import numpy as np

from modeling_stscnngru import Index, Scorer, search
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.scoring.collection import Collection

from .common import machine, measure_command, parser_with_data, use_threads
from .dedupe import real_texts

_K = 5
_AT_ONCE = 100_000


def recall(scorer: Scorer, index: Index, texts: list[str], queries: list[str]) -> float:
    """The share of hits that score as well as the fifth best of all the rows does."""
    best = np.zeros((len(queries), _K), np.float32)
    for start in range(0, len(texts), _AT_ONCE):
        both = Collection(scorer, [*queries, *texts[start : start + _AT_ONCE]])
        asked, stored = np.split(both.item_of, [len(queries)])
        stored = stored[stored >= 0]
        for query in np.flatnonzero(asked >= 0):
            best[query] = np.sort(np.append(best[query], both.score(np.full_like(stored, asked[query]), stored)))[-_K:]
    found = zip(best[:, 0], search(queries, index, _K), strict=True)
    return float(np.mean([sum(hit.score >= bar - 1e-4 for hit in hits) / _K for bar, hits in found if bar]))


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--rows", type=int, default=160_000, help="a million takes minutes")
    parser.add_argument("--queries", type=int, default=16, help="each is scored against every row")
    args = parser.parse_args()
    scorer = Scorer.from_pretrained()
    use_threads()
    everything = real_texts(args.data_dir, args.rows + args.queries)
    texts, queries = everything[: args.rows], everything[args.rows :]
    with tempfile.TemporaryDirectory() as scratch:
        Index.build(texts, scorer=scorer).save(path := Path(scratch, "index"))
        runs = [
            [
                measure_command(*words)["seconds"]
                for words in (["search", "--index", path, "--", query], ["score", "--", query, texts[0]])
            ]
            for query in queries[:5]
        ]
        searching, scoring = np.median(runs, 0)
        share = recall(scorer, Index.open(path, scorer=scorer), texts, queries)
        row = [f"{len(texts):,}", path.stat().st_size // 10**6, f"{searching / scoring:.1f}x", f"{share:.0%}"]
    header = [
        "Rows",
        "File, MB",
        "`search --index` against `score` of one pair",
        f"Best {_K} found, {len(queries)} queries",
    ]
    print(machine(), markdown_table(header, [row]), sep="\n\n")


if __name__ == "__main__":
    main()
