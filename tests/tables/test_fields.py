import csv
import io
import json

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from modeling_stscnngru import Index, StsError, dedupe
from modeling_stscnngru.sources import load_table
from modeling_stscnngru.tables.frames import texts_of
from modeling_stscnngru.tables.reader import ReadOptions
from modeling_stscnngru.tables.table import TEXT
from modeling_stscnngru.text.passages import FIELD

from ..support.documents import article
from ..support.loading import loaded_once  # noqa: F401

LONG = article(0)
ROWS = [
    ("Where is the station?", "Ask at the desk."),
    ("Can I bring my dog?", "Ask at the desk."),
    ("Where is the station?", "Behind the old church."),
    ("where is the station?", "Ask at the desk"),
    ("Where is", "the station? Ask at the desk."),
    ("Where is the station?", ""),
    ("Where is the station?", LONG),
    ("Can I bring my dog?", LONG),
    ("WHERE IS THE STATION?", f"By Ann Lee\n{LONG}"),
]
KEPT = [True, True, True, False, True, True, True, True, False]


def chat(*turns, keys=("role", "content"), speakers=("user", "assistant")):
    return [dict(zip(keys, (speakers[at % 2], turn), strict=True)) for at, turn in enumerate(turns)]


def saved(tmp_path, rows, name="in.jsonl"):
    (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path / name


SHAPES = {
    "columns": (lambda q, a: {"question": q, "answer": a}, ["question", "answer"]),
    "messages": (lambda q, a: {"id": 1, "messages": chat(q, a)}, []),
    "sharegpt": (lambda q, a: {"conversations": chat(q, a, keys=("from", "value"), speakers=("human", "gpt"))}, []),
    "paths": (lambda q, a: {"item": {"q": q, "answers": [{"text": a}]}}, ["item.q", "item.answers[0].text"]),
    "mapped": (lambda q, a: {"item": [{"says": q}, {"says": a}]}, ["item.says"]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_rows_are_the_same_only_if_every_field_is(shape, cli, tmp_path):
    make, columns = SHAPES[shape]
    rows = [make(*row) for row in ROWS]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "in.parquet")
    expected = [FIELD.join(row) for row in ROWS]
    for path in (saved(tmp_path, rows), tmp_path / "in.parquet"):
        assert load_table(path, TEXT.choosing(columns), ReadOptions()).texts == expected
    for frame in (pd.DataFrame(rows), pd.read_parquet(path), pl.DataFrame(rows), datasets.Dataset.from_list(rows)):
        assert texts_of(frame, "texts", columns or None, "column")[1] == expected
    assert dedupe(pd.DataFrame(rows), column=columns or None).keep.tolist() == KEPT
    flags = [word for column in columns for word in ("--column", column)]
    cli("dedupe", "--input", tmp_path / "in.jsonl", *flags, "--kept-only", "--output", tmp_path / "out.jsonl")
    written = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert written == [row for row, kept in zip(rows, KEPT, strict=True) if kept]


def test_speakers_calls_and_pictures_count():
    def picture(url):
        return [{"type": "text", "text": "What is this?"}, {"type": "image_url", "image_url": {"url": url}}]

    def call(city):
        return [*chat("Weather?"), {"role": "assistant", "content": None, "tool_calls": [{"arguments": city}]}]

    chats = [chat("Hello", "Go away"), chat("Hello", "Go away", speakers=("system", "user"))]
    chats += [chat(picture("1.png")), chat(picture("2.png")), call("zone 1"), call("zone 2"), call("zone 2")]
    assert [group[:2] for group in dedupe(chats)] == [(5, [6])]


def test_unclear_columns_are_refused(refused, tmp_path):
    path = saved(tmp_path, [{"title": "Tea", "messages": chat("Hi"), "meta": {"topic": "tea"}}])
    assert "more than one column" in refused("dedupe", "--input", path)
    assert "row 1: meta holds dict, not text; choose among 'topic'" in refused(
        "dedupe", "--input", path, "--column", "meta"
    )
    assert "anything at 'topik'" in refused("dedupe", "--input", path, "--column", "meta.topik")
    with pytest.raises(StsError, match="no column named 'b'"):
        dedupe(pd.DataFrame({"a": ["Tea"]}), column=["a", "b"])


def test_earlier_rows_may_be_a_file_a_frame_or_an_index(cli, tmp_path):
    rows = [{"question": q, "answer": a} for q, a in ROWS]
    earlier, columns = saved(tmp_path, [rows[0], rows[6]], "earlier.jsonl"), ["question", "answer"]
    new = rows[1:6] + rows[7:]
    for against in (earlier, pd.DataFrame([rows[0], rows[6]]), Index.build([FIELD.join(ROWS[at]) for at in (0, 6)])):
        found = dedupe(pd.DataFrame(new), column=columns, against=against)
        assert found.index_id[~found.keep].to_dict() == {2: "1", 6: "2"}
    out = cli(
        "dedupe", "--input", saved(tmp_path, new), "--against", earlier, "--column", "question", "--column", "answer"
    )[1]
    assert [row["index_id"] for row in csv.DictReader(io.StringIO(out)) if row["keep"] == "no"] == ["1", "2"]


def test_a_dataset_dict_is_deduplicated_across_its_splits():
    splits = {"test": ["Tea is ready"], "train": ["Where is the station?", "tea is ready"]}
    found = dedupe(
        datasets.DatasetDict({name: datasets.Dataset.from_dict({"text": texts}) for name, texts in splits.items()})
    )
    assert {name: list(split["keep"]) for name, split in found.items()} == {"test": [True], "train": [True, False]}
