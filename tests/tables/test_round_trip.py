"""What we write, we read back unchanged. The examples are seeded in `conftest.py`."""

import csv
import datetime
import gzip
import io

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from modeling_stscnngru.catalogues.tmx_writer import write_tmx
from modeling_stscnngru.sources import load_table
from modeling_stscnngru.tables.cells import cells_of
from modeling_stscnngru.tables.reader import ReadOptions
from modeling_stscnngru.tables.table import TEXT
from modeling_stscnngru.tables.writer import write_table

from .support import rows_in, saved

FORMATS = ["csv", "tsv", "json", "jsonl", "ndjson", "parquet", "xlsx", "csv.gz", "tsv.gz", "json.gz", "jsonl.gz"]
CELLS = st.text(
    st.one_of(st.sampled_from("\",;\t\n\r ='_x0a"), st.characters(codec="utf-8", exclude_characters="\ufffe\uffff")),
    max_size=8,
)
TABLES = st.lists(st.lists(CELLS, min_size=3, max_size=3).filter(lambda row: "".join(row).strip()), max_size=6)
AWKWARD = [["a", "b", "x\ny\tz\tw"], ['"a"', '"', "_x000D_"], ["<r>x</r>", "=1", " a,b "], ['"x, y"', "NA", "007"]]


def written(path, rows, names=("text", "b", "c"), **options):
    write_table(path, names, [list(zip(*rows, strict=True))], verbatim=True, **options)
    return path


def loaded(path, **options):
    return load_table(path, TEXT, ReadOptions(**options))


@pytest.mark.parametrize("suffix", [*FORMATS, "txt"])
@settings(max_examples=25)
@given(rows=TABLES, chosen=st.lists(st.integers(0, 6), max_size=4))
@example(rows=AWKWARD, chosen=[4, 3, 2, 1])
def test_any_table_survives_and_so_do_some_of_its_rows(tmp_path, suffix, rows, chosen):
    rows = [["first", "row", "here"], *rows]
    source, output = written(tmp_path / f"in.{suffix}", rows), tmp_path / f"out.{suffix}"
    table = loaded(source)
    assert [list(row) for row in zip(*map(cells_of, table.columns), strict=True)] == [
        [cell or None for cell in row] if suffix == "xlsx" else row for row in rows
    ]
    chosen = [0, *(row % len(rows) for row in chosen)]
    table.write(output, {}, sorted(set(chosen)), verbatim=True)
    assert rows_in(output, TEXT) == [rows[row] for row in sorted(set(chosen))]
    table.write(output, {"ours": (str, [rows[row][0] for row in chosen])}, chosen, verbatim=True)
    assert rows_in(output, TEXT) == [[*rows[row], rows[row][0]] for row in chosen]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
@settings(max_examples=25)
@given(cells=st.lists(CELLS.filter(str.strip), min_size=1, max_size=4))
@example(cells=["a, b", '"', "x;y", "a\tb", "two\nlines", '"x"', "0\x1f"])
def test_a_single_column_survives(tmp_path, suffix, cells):
    rows = [[cell] for cell in cells]
    assert rows_in(written(tmp_path / f"t.{suffix}", rows, ["text"]), TEXT) == rows


@pytest.mark.parametrize("suffix", ["jsonl", "json", "parquet", "xlsx"])
@settings(max_examples=15)
@given(
    rows=st.lists(
        st.tuples(
            st.just("Tea"),
            st.none() | st.integers(-(10**14), 10**14),
            st.none() | st.integers(-(10**9), 10**9).map(lambda number: number / 1000),
            st.booleans(),
            st.dates(datetime.date(1900, 3, 1)),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_typed_cells_survive(tmp_path, suffix, rows):
    types = [None, pa.int64(), pa.float64(), pa.bool_(), pa.date32()]
    table = loaded(written(tmp_path / f"t.{suffix}", rows, ["text", *"bcde"], types=types))
    expected = [(*row[:4], row[4].isoformat()) for row in rows] if "json" in suffix else rows
    assert list(zip(*map(cells_of, table.columns), strict=True)) == expected


@given(rows=TABLES.filter(bool))
def test_our_csv_is_what_the_csv_module_reads(tmp_path, rows):
    text = written(tmp_path / "t.csv", rows).read_bytes().decode()
    assert list(csv.reader(io.StringIO(text, newline="")))[1:] == rows


@settings(max_examples=25)
@given(text=st.text(st.sampled_from("<>&\"'é ]") | st.characters(categories=["L", "N", "P", "S"])).map("a{}z".format))
def test_tmx_survives(tmp_path, text):
    write_tmx(tmp_path / "t.tmx", ("en", "de"), [(text, text[::-1], {})])
    assert [row[1:] for row in rows_in(tmp_path / "t.tmx")] == [[text, text[::-1]]]


@pytest.mark.parametrize(("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-be")])
@settings(max_examples=25)
@given(
    lines=st.lists(
        st.tuples(CELLS.map(lambda cell: cell.replace("\n", "").replace("\r", "")), st.sampled_from(["\n", "\r\n"])),
        max_size=5,
    ),
    dropped=st.sets(st.integers(0, 5)),
)
def test_kept_lines_are_copied_byte_for_byte(tmp_path, mark, encoding, lines, dropped):
    lines = ["@bob\n", *map("".join, lines), 'Well, "yes"']
    table = loaded(saved(tmp_path, (mark + "".join(lines)).encode(encoding), "in.txt"))
    table.write(tmp_path / "out.txt.gz", {}, [row for row in range(len(table.texts)) if row not in dropped])
    filled = [number for number, line in enumerate(lines) if line.strip()]
    gone = {filled[row] for row in dropped if row < len(filled)}
    expected = mark + "".join(line for number, line in enumerate(lines) if number not in gone)
    assert gzip.decompress((tmp_path / "out.txt.gz").read_bytes()) == expected.encode(encoding)
