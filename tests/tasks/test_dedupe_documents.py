import csv
import io
import json
import random

import pandas as pd
import pytest

from benchmarks.documents import read, reposted
from modeling_stscnngru import Index, StsError, dedupe
from modeling_stscnngru.scoring.results import LIKELY
from modeling_stscnngru.tasks.dedupe import documents

from ..support import tiny
from ..support.documents import article, lease
from ..support.loading import loaded_once  # noqa: F401

SENTENCES = lease().split(". ")
COPIES = {
    "byline and footer": f"By Jane Doe, 3 May 2031\n{lease()}\n© 2031 Example Press. All rights reserved.",
    "one word corrected": "Ann Lee reports. " + lease().replace("permission", "permision"),
    "case and markup": f"<p>{lease().upper()}</p>",
    "a banner": "-" * 500 + "\n" + lease(),
    "moved": ". ".join([*SENTENCES[:2], *SENTENCES[8:12], *SENTENCES[2:8], *SENTENCES[12:]]),
}
FORMS = [
    {"rent": "$950"},
    {"rent": "€900"},
    {"rent": "$9.00"},
    {"name": "Daniela Ortiz"},
    {"name": "Daniel Ortis"},
    {"name": "Amara Okafor"},
    {"power": "5 MW"},
    {"state": "not approved"},
]


def groups(texts, **options):
    return [group[:2] for group in dedupe(texts, **options)]


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_one_group(kind):
    assert groups([lease(), article(0), COPIES[kind]]) == [(0, [2])] == groups([COPIES[kind], article(0), lease()])


def test_two_reposts_are_one_group_but_not_two_letters():
    assert groups([f"By Ann Lee\n{lease()}\nSource: Daily Post", f"By Tom Ray\n{lease()}\n© Herald 2031"]) == [(0, [1])]
    for one, other in (("Dear Ann,\n{}", "Dear Tom,\n{}"), ("{}\nInvoice 17", "{}\nInvoice 18"), ("{}", "{}\nDue: $5")):
        assert groups([one.format(lease()), other.format(lease())]) == []


@pytest.mark.parametrize("change", FORMS, ids=str)
def test_a_form_filled_in_otherwise_is_kept_and_marked(change):
    found = dedupe([lease(), lease(**change)])
    assert found == [] and [each[:2] for each in found.likely] == [(1, 0)] and min(found.shared[1].coverage) > 0.95
    assert groups([lease(), lease(**change)], min_score=4) == []
    assert groups([lease(), lease(**change)], topics=True) == [(0, [1])]


def test_a_shared_opening_is_no_copy_and_an_excerpt_is_placed(cli, tmp_path):
    texts = [f"{lease()} {article(1)}", f"{lease()} {'Whales feed on krill near the poles. ' * 50}", article(1)]
    path = tiny.write(tmp_path / "in.csv", [("text",), *((text,) for text in [*texts, texts[0]])], ",")
    rows = list(csv.DictReader(io.StringIO(cli("dedupe", "--input", path)[1])))
    assert [(row["keep"], row["likely"]) for row in rows] == [("yes", "no")] * 2 + [("yes", "yes"), ("no", "no")]
    assert [float(row["coverage"]) for row in rows[2:]] == [1, 1] and 0.7 < float(rows[2]["match_coverage"]) < 0.9
    found = dedupe([texts[0], lease()])
    assert (
        found.kept == [0, 1]
        and found.likely == []
        and found.at(LIKELY) == []
        and found.at(LIKELY).shared[1].holder == 1
    )
    assert dedupe(pd.DataFrame({"text": [lease(), texts[0]]})).containment[1] == f"holds match at 0-{len(lease()) - 1}"
    path = tiny.write(tmp_path / "in.csv", [("text",), (texts[0],), (lease(),)], ",")
    assert json.loads(cli("dedupe", "--input", path, "--json")[1])[0]["overlapping"][0]["coverage"] == 1


def test_a_copy_is_found_across_the_line_between_short_and_long():
    short = lease()[:570].rpartition(". ")[0] + "."
    assert groups(
        [short, f"By Jane Doe, staff writer, on 3 May 2031, from her desk in the north of town\n{short}"]
    ) == [(0, [1])]


def test_many_forms_cost_linear_work(monkeypatch):
    made, real = [], documents.Comparison
    monkeypatch.setattr(documents, "Comparison", lambda *given, **more: made.append(1) or real(*given, **more))
    texts = [lease(rent=f"${number}") for number in range(100, 160)]
    assert groups([*texts, f"By Ann Lee\n{texts[31]}"]) == [(31, [60])] and len(made) <= 4 * len(texts)


def test_a_careless_copy_finds_its_original_among_other_versions():
    rng = random.Random(0)
    words = " ".join(lease().split()[::-1] + lease().split()).split()
    versions = [" ".join(words + rng.sample(words, 70)) + "." for _ in range(4)]
    copies = [reposted(text, 0.1, rng) for text in versions]
    found = documents._by_runs(versions + copies)
    assert [found[4 + at][0] for at in range(4)] == [0, 1, 2, 3]


def test_documents_are_found_among_earlier_rows():
    texts = ["Where is the station?", COPIES["byline and footer"], lease(rent="$1")]
    for against in (["Tea", lease()], pd.DataFrame({"text": ["Tea", lease()]}), Index.build(["Tea", lease()])):
        found = dedupe(texts, against=against)
        assert [(keep.id, others) for keep, others, _ in found] == [(2, [1])] and found.likely[0].row == 2
    with pytest.raises(StsError, match="position 1 has 1,000,004 characters"):
        dedupe(["tea", "tea " * 250_001])


def test_real_articles(real_data):
    rng = random.Random(1)
    levels = [row["text"] for row in read(real_data, "onestop-english")[:30]]
    found = dedupe([*levels, *(reposted(text, 0.02, rng) for text in levels)])
    assert len(found) >= 28 and all(others == [keep + 30] for keep, others, _ in found)
    news = read(real_data, "ntrex-documents")
    texts = [row["text"] for row in news if row["key"] == news[0]["key"] and row["language"] in ("en", "es")]
    assert groups(texts) == [] and groups(texts, min_score=3, topics=True) == [(0, [1])]
