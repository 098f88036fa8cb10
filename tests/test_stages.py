import importlib.util

import numpy as np

from modeling_stscnngru.stages import cached, cached_each


def module(path, source):
    path.write_text(source)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(loaded := importlib.util.module_from_spec(spec))
    return loaded


def test_a_stage_runs_again_when_its_code_or_inputs_change(tmp_path, monkeypatch):
    monkeypatch.setenv("STS_CACHE_DIR", str(tmp_path))
    runs = []

    def stage(name, source, inputs):
        code = module(tmp_path / f"{name}.py", source)
        return cached("stage", [code], inputs, lambda: runs.append(name) or {"x": np.array([code.X])})["x"].item()

    assert stage("first", "X = 1", 0) == stage("reworded", '"""Words."""\nimport os\nX = (1)  # why', 0) == 1
    assert (stage("edited", "X = 2", 0), stage("other", "X = 1", 1)) == (2, 1)
    assert runs == ["first", "edited", "other"]


def test_only_new_items_are_computed(tmp_path, monkeypatch):
    monkeypatch.setenv("STS_CACHE_DIR", str(tmp_path))
    asked = []

    def sizes(items):
        return cached_each("sizes", [], 0, items, lambda part: asked.extend(part) or np.array([len(x) for x in part]))

    assert sizes(["aa", "b", "aa"]).tolist() == [2, 1, 2]
    assert sizes(["cccc", "b", "aa", "ddd"]).tolist() == [4, 1, 2, 3] and sizes([]).tolist() == []
    assert asked == ["aa", "b", "cccc", "ddd"]
