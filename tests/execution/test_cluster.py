"""One real scheduler and two worker processes, on 127.0.0.1."""

import json
import os
import random
import re
import signal
from functools import partial

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client

from benchmarks.cluster import two_workers
from modeling_stscnngru.execution.cluster import partitions as partitioned
from modeling_stscnngru.scoring.results import LIKELY, SURE

from ..support import tiny

PAIRS = pd.DataFrame(tiny.labelled(240, 0), columns=["a", "b", "label"]).rename_axis("id").reset_index()
PAIRS.loc[100, "a"] = ""
PAIRS.loc[101, "b"] = 'two\nlines, "quoted"'


@pytest.fixture(scope="module")
def client():
    def count_loads():
        from modeling_stscnngru.folders import stored

        real, stored.loads = stored.locate, []
        stored.locate = lambda name: stored.loads.append(name) or real(name)

    with two_workers() as cluster, Client(cluster, set_as_default=False) as client:
        client.run(count_loads)
        yield client


def loads(client):
    """How often each worker has read a model's folder."""
    return list(client.run(lambda: len(__import__("sys").modules["modeling_stscnngru.folders.stored"].loads)).values())


@pytest.fixture
def both(cli, client, tmp_path, monkeypatch):
    """Runs a command in one process and on the cluster. Returns both tables and the cluster's messages."""
    monkeypatch.chdir(tmp_path)  # which is not the workers' directory

    def run(*arguments, ending=".parquet"):
        assert cli(*arguments, "--output", f"one{ending}")[0] == 0
        code, _, err = cli(*arguments, "--output", f"many{ending}", "--cluster", client.scheduler.address)
        assert code == 0 and not list(tmp_path.rglob(".*")), err
        return read(tmp_path / f"one{ending}"), read(tmp_path / f"many{ending}"), err

    return run


def write_parts(folder, frame, ending=".parquet", count=6):
    """And one more, with no rows."""
    folder.mkdir()
    for number, rows in enumerate([*np.array_split(np.arange(len(frame)), count), []]):
        part, path = frame.iloc[rows], folder / f"part.{number * 3}{ending}"
        part.to_parquet(path, index=False) if ending == ".parquet" else part.to_csv(path, index=False)
    (folder / "_SUCCESS").touch()
    return folder


def read(path):
    parts = sorted(path.iterdir()) if path.is_dir() else [path]
    reader = pd.read_parquet if parts[0].suffix == ".parquet" else partial(pd.read_csv, keep_default_na=False)
    return pd.concat(filter(len, map(reader, parts)), ignore_index=True)


def assert_same(one, many):
    pd.testing.assert_frame_equal(one, many, rtol=0, atol=0.0011)  # engines may round the third decimal apart


def test_the_cluster_listens_on_loopback_alone(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    hosts = [each.laddr.ip for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert len(set(processes)) == 3 and set(hosts) == {"127.0.0.1"}


@pytest.mark.parametrize(("source", "ending"), [(".parquet", ".parquet"), (".csv", ".csv"), (".csv.gz", ".parquet")])
def test_scores_equal_those_of_one_process(both, client, bundled, tmp_path, source, ending):
    write_parts(tmp_path / "in", PAIRS, source)
    one, many, err = both("score", "--input", "in", ending=ending)
    assert_same(one, many)
    assert many["score"].tolist() == pytest.approx(bundled.score(PAIRS[["a", "b"]]), abs=0.001)
    assert "240 pairs: 240 written, 1 flagged empty" in err and len(os.listdir(f"many{ending}")) == 7
    assert loads(client) == [1, 1]


def test_join_equals_that_of_one_process(both, tmp_path):
    write_parts(tmp_path / "left", PAIRS[["id", "a"]].iloc[90:130], count=3)
    write_parts(tmp_path / "right", PAIRS[["b", "label"]].iloc[80:140], ".csv", count=2)
    one, many, err = both("join", "--left", "left", "--right", "right", "--on", "a", "b", "-k", 2)
    assert_same(one, many)
    assert "40 left rows" in err and re.search(r"empty: 1 of 14 left rows, first at .*part.0.parquet, row ", err)


def test_join_weighs_rivals_and_columns_across_shards(both, tmp_path):
    right = PAIRS[["id", "a", "b"]].iloc[:30]
    left = pd.concat([right[10:], right[:15].assign(a="so " + right["a"][:15]), right[10:20], PAIRS[40:50]])
    write_parts(tmp_path / "left", left[["a", "b"]], count=3)
    right.to_csv(tmp_path / "right.csv", index=False)
    one, many, _ = both("join", "--left", "left", "--right", "right.csv", "--on", "a", "a", "--on", "b", "b")
    assert_same(one, many)
    assert set(one["matched"]) == {"yes", "no"} and "b_agreement" in one


def repeated_texts():
    """Sentences, each also in capitals, and reworded; a template with numbers; and blanks."""
    rng = random.Random(0)
    sentences = [" ".join(rng.sample(tiny.WORDS, 6)) for _ in range(40)]
    texts = [*sentences, *map(str.upper, sentences), *(f"so {sentence}" for sentence in sentences), "", ""]
    texts += [f"Order {7000 + number % 20} has shipped" for number in range(40)]
    return pd.DataFrame({"id": range(len(texts)), "text": rng.sample(texts, len(texts))})


def test_dedupe_in_one_partition_equals_that_of_one_process(both, tmp_path):
    write_parts(tmp_path / "in", repeated_texts(), ".csv", count=3)
    assert_same(*both("dedupe", "--input", "in", "--kept-only", ending=".csv")[:2])


@pytest.mark.parametrize("flags", [["--min-score", 4], ["--topics"]])
def test_dedupe_in_partitions_keeps_its_promises(both, bundled, tmp_path, monkeypatch, flags):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 45)
    write_parts(tmp_path / "in", rows := repeated_texts(), count=3)
    one, many, err = both("dedupe", "--input", "in", *flags)
    assert_same(rows, many[["id", "text"]])
    dropped, kept = many[many["keep"] == "no"], many[many["keep"] == "yes"]
    assert f"162 texts: {len(dropped)} duplicates in {dropped['group'].nunique()} groups" in err
    assert len(dropped) >= 0.9 * (one["keep"] == "no").sum() > 50
    assert (kept["group"] == kept["id"] + 1).all() and (dropped["group"] <= dropped["id"]).all()
    assert set(dropped["group"]) <= set(kept["group"]) and dropped["score"].min() >= 4
    scores = bundled.score(zip(rows["text"][dropped["group"] - 1], dropped["text"], strict=True))
    assert dropped["score"].tolist() == pytest.approx(scores, abs=0.001)
    plain = kept["text"].str.lower()
    assert plain[plain.duplicated()].tolist() == [""]
    assert flags == ["--topics"] or plain.str.startswith("order").sum() == 20


@pytest.fixture
def never_sure(client):
    """Here and on the workers, a pair that scores 4 is a likely repeat, whatever the weights would say."""

    def patch(same):
        from modeling_stscnngru.scoring.collection import Collection

        real = getattr(Collection.compare, "real", Collection.compare)

        def compare(*given):
            scores = real(*given)[0]
            return scores, np.float32(same) * (scores >= 4)

        compare.real = real
        Collection.compare = real if same is None else compare

    def everywhere(same):
        patch(same)
        client.run(patch, same)

    everywhere((SURE + LIKELY) / 2)
    yield
    everywhere(None)


def test_dedupe_in_partitions_decides_in_three_ways(both, cli, client, bundled, tmp_path, monkeypatch, never_sure):
    monkeypatch.setattr(partitioned, "PARTITION_ROWS", 45)
    write_parts(tmp_path / "in", repeated_texts(), count=3)
    one, many, err = both("dedupe", "--input", "in")
    dropped, likely = many["keep"] == "no", many["likely"] == "yes"
    assert f"{dropped.sum()} duplicates" in err and f"{likely.sum()} likely" in err
    assert (dropped | likely).sum() >= 0.9 * one["match_row"].notna().sum() > 50 and likely.any()
    assert many["same"][dropped].min() >= SURE >= many["same"][likely].max() and many["same"].min() >= LIKELY
    matched = many[dropped | likely]
    earlier = many.iloc[matched["match_row"].astype(int) - 1]
    scores = bundled.score(zip(earlier["text"], matched["text"], strict=True))
    assert matched["score"].tolist() == pytest.approx(scores, abs=0.001) and set(earlier["keep"]) == {"yes"}
    thin = ["--min-same", LIKELY, "--output", "thin.parquet", "--cluster", client.scheduler.address]
    assert cli("dedupe", "--input", "in", *thin)[0] == 0
    assert (read(tmp_path / "thin.parquet")["keep"] == "no").equals(dropped | likely)


def test_leaks_equal_those_of_one_process(cli, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tests = [f"Which river runs through the town of {name}?" for name in ("Passau", "Toledo")]
    texts = [f"Heavy rain flooded {number} fields." for number in range(30)]
    texts[3], texts[25] = f"Question: {tests[1]}", tests[0]
    write_parts(tmp_path / "in", pd.DataFrame({"text": texts}), count=3)
    (tmp_path / "test.txt").write_text("\n".join(tests))
    command = "leaks", "--input", "in", "--against", "test.txt", "--json"
    there = "--cluster", client.scheduler.address
    for flags in (["--output", "one.parquet"], there, [*there, "--output", "many.parquet", "--html", "leaks.html"]):
        code, out, err = cli(*command, *flags)
        found = json.loads(out)
        places = [(leak["position"], leak["against_position"], leak["start"]) for leak in found["leaks"]]
        assert (code, places, found["rows"]) == (3, [(3, 1, 10), (25, 0, 0)], 30), err
    clean = texts[:3] + texts[4:25] + texts[26:]
    assert read(tmp_path / "one.parquet")["text"].tolist() == read(tmp_path / "many.parquet")["text"].tolist() == clean
    assert "Toledo" in (tmp_path / "leaks.html").read_text() and not list(tmp_path.rglob(".*"))


def test_a_scorer_in_map_partitions_is_loaded_once_a_worker(client, bundled):
    def scored(part, scorer):
        return part.assign(score=scorer.score(part[["a", "b"]]))

    frame, before = dd.from_pandas(PAIRS, npartitions=8), loads(client)
    result = frame.map_partitions(scored, dask.delayed(bundled), meta=frame.assign(score=np.float32(0)))
    scores = client.compute(result).result()["score"]
    assert scores.tolist() == pytest.approx(bundled.score(PAIRS[["a", "b"]]), abs=1e-4)
    assert max(np.subtract(loads(client), before)) == 1


def test_a_failed_job_leaves_no_output_and_an_interrupted_one_carries_on(cli, refused, client, tmp_path):
    source, output = write_parts(tmp_path / "in", PAIRS, ".csv"), tmp_path / "out"
    (tmp_path / "scheduler.json").write_text(json.dumps({"address": client.scheduler.address}))
    arguments = ["score", "--input", source, "--output", output, "--cluster", tmp_path / "scheduler.json", "--json"]
    good = (last := source / "part.15.csv").read_text()
    last.write_text(good + "1,2,3,4,5\n")
    assert "part.15.csv, row 42: 5 cells" in refused(*arguments) and not output.exists()
    last.write_text(good)
    code, out, err = cli(*arguments)
    assert (code, json.loads(out)["rows"], "already done" in err) == (0, 240, True)
    assert read(output)["id"].tolist() == list(range(240))
    assert "replaces nothing" in refused(*arguments)


def test_refusals(refused, client, tmp_path):
    source, flag = write_parts(tmp_path / "in", PAIRS, ".csv", 2), ["--cluster", client.scheduler.address]
    score = ["score", "--input", source, "--output", tmp_path / "out"]
    assert "needs --output" in refused(*score[:3], *flag)
    assert "part of the input" in refused(*score[:4], source / "out", *flag)
    assert "must end as its parts'" in refused(*score[:4], tmp_path / "out.pdf", *flag)
    assert "no column named x" in refused(*score, "--columns", "x", "y", *flag)
    assert "no such file or folder" in refused("score", "--input", "-", *score[3:], *flag)
    assert "needs a scheduler's address" in refused(*score, "--cluster", "")
    assert "no such scheduler file" in refused(*score, "--cluster", tmp_path / "none.json")
    assert "--any-order needs all" in refused("dedupe", *score[1:], "--any-order", *flag)
    assert "--one-to-one needs all" in refused("join", "--left", source, "--right", source, "--one-to-one", *flag)
    assert os.listdir(tmp_path) == ["in"]


def test_a_worker_killed_as_it_writes_loses_and_repeats_no_row(both, client, tmp_path):
    """Last, since the new worker starts cold."""
    victim = tmp_path / "victim"

    def arm():
        from modeling_stscnngru.tables import writer

        def write_then_die(file, *arguments, **options):
            guarded = real(file, *arguments, **options)
            if next(calls) == 1 and not victim.exists():  # it has finished one part, and written half of another
                victim.write_text(str(os.getpid()))
                file.truncate(file.tell() // 2)
                os.kill(os.getpid(), signal.SIGKILL)
            return guarded

        real, calls, writer.write_delimited = writer.write_delimited, iter(range(99)), write_then_die

    write_parts(tmp_path / "in", PAIRS, count=12)
    client.run(arm, workers=[min(client.nthreads())])
    one, many, err = both("score", "--input", "in", ending=".csv")
    assert not psutil.pid_exists(int(victim.read_text())) and "240 pairs: 240 written" in err
    assert_same(one, many)
