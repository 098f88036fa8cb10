import tracemalloc
import zipfile
from collections import Counter

import numpy as np
import pytest

from modeling_stscnngru import StsError
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.text.words import nltk_words, word_tokenizer
from modeling_stscnngru.training.paper.vector_file import VectorFile, file_vectors

ROWS = b"the 0.1 0.2\n. . . 0.3 0.4\ncaf\xe9 1 1\nshort 1\n"
ROWS += b"Dog 9 9\ndog 0.5 -6e-1\nodd nan 1\ncat 1 2 \r\nCat 7 7\nkettle 3 4\n"


def fast_words(tokenizer, text):
    return [word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(tokenizer.normalizer.normalize_str(text))]


def test_the_papers_preparation():
    text, expected = (
        "Don't re-use  the CAFE\u0301's $3.50_cup!",
        ["don", "t", "re", "use", "the", "café", "s", "3", "50", "cup"],
    )
    assert nltk_words(text) == fast_words(word_tokenizer([]), text) == expected


def test_parity_with_nltk_on_the_sts_sentences(real_data):
    rows = [row for split in ("train", "dev", "test") for row in sts_files.stsb(real_data, split)]
    rows += [row for rows in sts_files.semeval_years(real_data).values() for row in rows]
    rows += [row for track in sts_files.TRACKS for row in sts_files.track(real_data, track, english=True)]
    tokenizer = word_tokenizer([])
    assert [
        text for text in {text for row in rows for text in row[:2]} if nltk_words(text) != fast_words(tokenizer, text)
    ] == []


@pytest.mark.parametrize("form", ["plain", "word2vec", "zip"])
def test_faulty_rows_are_skipped_and_reported(tmp_path, caplog, form):
    path = tmp_path / ("v.zip" if form == "zip" else "v.txt")
    if form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("paragram/README", "notes")
            archive.writestr("paragram/vectors.txt", ROWS)
    else:
        path.write_bytes(b"10 2\n" + ROWS if form == "word2vec" else ROWS)
    caplog.set_level("INFO")
    vectors = file_vectors(path, Counter())
    found = dict(zip(vectors.words, vectors.table.astype(float).round(3).tolist(), strict=True))
    assert found == {"the": [0.1, 0.2], "dog": [0.5, -0.6], "cat": [1, 2], "kettle": [3, 4]}
    assert "skipped 3 of 10 rows" in caplog.text
    assert vectors.source == f"file {path.name}"


def test_a_token_may_hold_spaces(tmp_path):
    (tmp_path / "v.txt").write_bytes(ROWS)
    assert dict(VectorFile(tmp_path / "v.txt"))[". . ."] == b"0.3 0.4"


def test_the_cap_keeps_training_words_then_common_ones_in_bounded_memory(tmp_path):
    numbers, peaks = " ".join(["0.5"] * 50), []
    for rows in (2000, 2000, 40_000):  # the first run loads the word list
        (tmp_path / "v.txt").write_text(
            "".join(f"{word} {numbers}\n" for word in [*(f"junk{i}" for i in range(rows)), "the", "zebu"])
        )
        tracemalloc.start()
        vectors = file_vectors(tmp_path / "v.txt", Counter(zebu=1), cap=50)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert (vectors.words[:3], np.shape(vectors.table)) == (["zebu", "the", "junk0"], (50, 50))
    assert peaks[2] < 1.5 * peaks[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"ok 1 2\n" + b"plain old prose\n" * 5, "mostly unreadable"),
        (b"", "not a text file"),
        (b"x" * 300_000, "row 1: over the limit"),
    ],
    ids=["prose", "empty", "endless"],
)
def test_unreadable_files_are_errors(tmp_path, content, cause):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(StsError, match=cause):
        file_vectors(tmp_path / "v.txt", Counter())
