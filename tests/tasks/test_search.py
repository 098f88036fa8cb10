import csv
import io

import numpy as np
import pytest

from modeling_stscnngru import StsError, search

from ..support import tiny
from ..support.loading import loaded_once  # noqa: F401
from .test_dedupe import QUESTIONS


def test_search_agrees_with_scoring_everything(bundled):
    texts, queries = (
        [row[0] for row in tiny.labelled(300, 0)] + QUESTIONS,
        ["I forgot my password", "火车站在哪里", ""],
    )
    found = search(queries, texts, k=2, scorer=bundled)
    for query, hits in zip(queries[:2], found, strict=False):
        everything = bundled.score([(query, text) for text in texts])
        assert [hit.score for hit in hits] == pytest.approx(np.sort(everything)[::-1][:2], abs=1e-4)
        assert all(
            texts[hit.position] == hit.text and hit.score == pytest.approx(everything[hit.position], abs=1e-4)
            for hit in hits
        )
    assert found[2] == [] and search(["tea"], [], scorer=bundled) == [[]]


INTENTS = [
    ("I forgot my password", "account"),
    ("How do I change my password?", ""),
    ("Reset my password", "account"),
    ("Where is my parcel?", "delivery"),
    ("My parcel has not arrived", "delivery"),
]


def test_neighbours_vote_on_a_label(bundled):
    texts, labels = zip(*INTENTS, strict=True)
    queries = ["How can I change my password?", "¿Dónde está mi paquete?", "Volcanoes erupt molten rock", ""]
    voted = search(queries, texts, labels=labels, scorer=bundled)
    assert [each.label for each in voted] == ["account", "delivery", None, None]
    assert voted[1].example == "Where is my parcel?" and voted[2] == (None, None, None)
    outvoted = search(["tea"], ["tea"] * 3, labels=[1, 0, 0], scorer=bundled)
    assert outvoted[0].label == 0
    with pytest.raises(StsError, match="one for each text"):
        search(queries, texts, labels=labels[1:], scorer=bundled)


def test_the_label_and_dedupe_options(cli, refused, tmp_path):
    path = tiny.write(tmp_path / "faq.csv", [("text", "Team"), *INTENTS, ("where is my parcel", "x")], ",")
    asked = tiny.write(tmp_path / "new.csv", [("ticket", "text"), ("07", "I lost my password"), ("08", "Lava")], ",")
    out = cli("search", "--queries", asked, "--input", path, "--label-column", "team")[1]
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [(row["ticket"], row["label"]) for row in rows] == [("07", "account"), ("08", "")]
    assert "'Team'" in refused("search", "Hi", "--input", path, "--label-column", "kind")
    out = cli("dedupe", "--input", path, "--kept-only", "--min-score", 5, "--any-order", "--topics")[1]
    assert out.splitlines() == path.read_text().splitlines()[:-1]
