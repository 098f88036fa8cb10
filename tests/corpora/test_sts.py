import io
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from modeling_stscnngru import StsError
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.corpora.overlap import fingerprints
from modeling_stscnngru.corpora.pairs import rows_of
from modeling_stscnngru.corpora.protocols import load_test_sets, load_training_data

from ..support import tiny
from ..support.hub import Repo
from ..support.processes import run


def test_quotes_are_text_and_licence_fields_are_ignored(tmp_path):
    rows = [
        ("g", "f", 2012, 1, "2.5", '"Hold on, she said', "Wait"),
        ("g", "f", 2012, 2, "4", "Go", 'Now"', "licence", "more"),
    ]
    tiny.write(tmp_path / "stsbenchmark/sts-test.csv", rows)
    assert sts_files.stsb(tmp_path, "test") == [('"Hold on, she said', "Wait", 2.5), ("Go", 'Now"', 4.0)]


def test_an_empty_score_is_unlabelled_not_zero(small_data):
    assert [row[2] is None for row in sts_files.semeval_years(small_data)["2016/headlines.test"][:2]] == [True, False]
    data = load_training_data("semeval2017", small_data)
    assert (len(data["train"]), len(data["dev"])) == (90, 10)


def test_track_6_is_scored_on_its_first_half(small_data):
    assert rows_of(load_test_sets("semeval2017", small_data)["6"]) == tiny.labelled(40, 16)[:20]


def test_tracks_keep_their_column_order_and_need_every_score(tmp_path):
    tiny.write(tmp_path / "sts2017/input/STS.input.track2.ar-en.txt", [("A door", "باب"), ("A pen", "قلم")])
    gold = tiny.write(tmp_path / "sts2017/gold/STS.gs.track2.ar-en.txt", [(5,), (4,)])
    assert sts_files.track(tmp_path, "2")[0] == ("A door", "باب", 5)
    tiny.write(gold, [(5,)])
    with pytest.raises(StsError, match="1 scores for 2 pairs"):
        sts_files.track(tmp_path, "2")


def test_selection_leaves_out_track_5(small_data):
    assert sts_files.stsb_selection(small_data, "de") == sts_files.stsb(small_data, "dev", "de")[4:]


def test_a_pair_is_recognised_in_either_order_and_any_case():
    keys = fingerprints([("A dog.", "The cat", 1), ("the cat!", "a  dog", 2), ("A dog", "The cats", 1)])
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("score", "cause"),
    [
        ("nan", "row 2: the score 'nan' is not a finite"),
        ("7", "row 2: the score 7 is outside"),
        ("-1", "hidden labels"),
        ("0.9", "looks like 0-1"),
    ],
)
def test_bad_scores_stop_training(tmp_path, refused, score, cause):
    for split in ("train", "dev"):
        tiny.write(
            tmp_path / f"stsbenchmark/sts-{split}.csv", [("g", "f", 1, 1, each, "a", "b") for each in ("0.5", score)]
        )
    assert cause in refused("train", "--data-dir", tmp_path, "--output-dir", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_missing_data_is_named(tmp_path, refused):
    assert "unknown data set 'sick'" in refused("evaluate", "--dataset", "sick")
    assert "no such data folder" in refused("evaluate", "--data-dir", tmp_path / "absent")
    assert "sts-test.csv: No such file" in refused("evaluate", "--data-dir", tmp_path)


def test_the_real_row_counts(real_data):
    for language in sts_files.STSB_LANGUAGES:
        assert [len(sts_files.stsb(real_data, split, language)) for split in ("train", "dev", "test")] == [
            5749,
            1500,
            1379,
        ]
    assert len(sts_files.stsb_selection(real_data)) == 1375
    years = [row for rows in sts_files.semeval_years(real_data).values() for row in rows]
    assert (sum(row[2] is None for row in years), len(years)) == (13_497, 13_497 + 14_778)
    assert sum(map(len, load_training_data("semeval2017", real_data).values())) == 14_778
    assert [len(track) for track in load_test_sets("semeval2017", real_data).values()] == [250] * 7
    assert [len(sts_files.tatoeba(real_data, language)) for language in ("ar", "tr")] == [12_176, 41_098]


def add_dataset(hub, name, label, configs):
    files, listing = {}, []
    for config, splits in configs.items():
        listing.append(
            {"config_name": config, "data_files": [{"split": s, "path": f"{config}-{s}.parquet"} for s in splits]}
        )
        for split, scores in splits.items():
            data = io.BytesIO()
            pq.write_table(
                pa.table({"sentence1": ["A dog", "Tea"], "sentence2": ["A cat", "Tea"], label: scores}), data
            )
            files[f"{config}-{split}.parquet"] = data.getvalue()
    hub.repos["datasets", name] = Repo(files | {"README.md": f"---\nconfigs: {json.dumps(listing)}\n---\n".encode()})


_HUB_CLIENT = """
import json, datasets
datasets.config.USE_PARQUET_EXPORT = False
from modeling_stscnngru import StsError, score_file
from modeling_stscnngru.corpora.protocols import load_test_sets, load_training_data

def attempt(load, name):
    try:
        return {split: data.to_dict()["score"] for split, data in load(name).items()}
    except StsError as error:
        return str(error)

names = ["stsb", "sentence-transformers/stsb", "nyu-mll/glue", "PhilipMay/stsb_multi_mt:de"]
names += ["nobody/nothing", "broken/link"]
found = {name: attempt(load_training_data, name) for name in names}
found |= {"test " + name: attempt(load_test_sets, name) for name in ["nyu-mll/glue", "semeval2017"]}
found["rows"] = score_file("mteb/stsbenchmark-sts", "scored.csv", split="train").rows
print(json.dumps(found))
"""


def test_the_hub_route_with_the_real_client(hub, tmp_path):
    both = {"train": [1.0, 5.0], "validation": [2.0, 4.0]}
    add_dataset(hub, "mteb/stsbenchmark-sts", "score", {"default": both})
    add_dataset(
        hub, "sentence-transformers/stsb", "score", {"default": {"train": [0.2, 1.0], "validation": [0.4, 0.8]}}
    )
    add_dataset(hub, "nyu-mll/glue", "label", {"stsb": both | {"test": [-1.0, -1.0]}})
    add_dataset(hub, "PhilipMay/stsb_multi_mt", "similarity_score", {"de": {"train": [1.0, 5.0], "dev": [2.0, 4.0]}})
    tracks = ["ar-ar", "en-ar", "es-es", "es-en", "en-en", "en-tr"]
    add_dataset(
        hub, "mteb/sts17-crosslingual-sts", "score", {name: {"test": [float(i), 5.0]} for i, name in enumerate(tracks)}
    )
    hub.faults["broken/link"] = 403
    found = json.loads(run([sys.executable, "-c", _HUB_CLIENT], env=hub.env, cwd=tmp_path).stdout)
    for name in ["stsb", "sentence-transformers/stsb", "nyu-mll/glue", "PhilipMay/stsb_multi_mt:de"]:
        assert found[name] == {"train": [1, 5], "dev": [2, 4]}
    assert found["test semeval2017"] == {track: [i, 5] for i, track in enumerate(["1", "2", "3", "4a", "5", "6"])}
    assert "hidden labels" in found["test nyu-mll/glue"]
    assert "no data set nobody/nothing" in found["nobody/nothing"]
    assert "--data-dir" in found["broken/link"]
    assert found["rows"] == 2
    assert (
        (tmp_path / "scored.csv")
        .read_text()
        .startswith("sentence1,sentence2,score,score_2,flags,same\nA dog,A cat,1.0,")
    )


def test_an_unreachable_hub_points_to_the_data_folder(hub):
    env = hub.env | {"HF_HUB_OFFLINE": "1"}
    result = run([sys.executable, "-m", "modeling_stscnngru", "evaluate"], env=env, check=False)
    assert (result.returncode, len(result.stderr.splitlines()), "--data-dir" in result.stderr) == (1, 1, True)
