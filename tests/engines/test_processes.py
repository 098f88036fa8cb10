"""What a new process imports, and what a forked or spawned one can do."""

import json
import sys

import pytest

from ..support.processes import ROOT, run

_LIGHT = """
import sys
from modeling_stscnngru.cli.main import main
model = ["--model", *sys.argv[1:]] if sys.argv[1:] else []
main(["score", "Vi\\u00ea\\u0323t", "A dog runs.", *model])
main(["explain", "A dog runs.", "Un perro corre.", *model])
main(["score", "--input", "docs/examples/pairs.csv", *model])
main(["search", "dogs", "--input", "docs/examples/questions.txt", *model])
main(["dedupe", "--input", "docs/examples/questions.txt", *model])
print({"torch", "transformers", "datasets", "evaluate", "matplotlib", "numba", "scipy"} & set(sys.modules))
"""
_WORKERS = """
import json, multiprocessing, sys
from modeling_stscnngru import Scorer, dedupe, search

TEXTS = ["Where is the station?", "Wo ist der Bahnhof?", "Tea is ready"]

def work(scorers):
    results = []
    for scorer in [*scorers, Scorer.from_pretrained()]:
        groups = [group.duplicates for group in dedupe(TEXTS * 2, scorer=scorer)]
        scores = scorer.score([TEXTS[:2]] * 5000)[-1], scorer.explain(*TEXTS[:2]).score
        best = search(TEXTS[2:], TEXTS, scorer=scorer)[0][0].position
        results.append([groups, best, *(round(float(s), 2) for s in scores)])
    return results

if __name__ == "__main__":
    scorers = [Scorer.from_pretrained(), Scorer.from_pretrained(sys.argv[1])]  # the second runs on torch
    results = [work(scorers)]
    for method, sent in (("fork", scorers), ("spawn", scorers[:1])):
        with multiprocessing.get_context(method).Pool(1) as pool:
            results.append(pool.apply_async(work, [sent]).get(120))
    print(json.dumps(results))
"""


@pytest.mark.parametrize("model", [[], ["tests/saved/format-1/multilingual"]])
def test_small_jobs_import_nothing_heavy(model):
    assert run([sys.executable, "-c", _LIGHT, *model], cwd=ROOT).stdout.splitlines()[-1] == "set()"


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_workers_repeat_what_their_parent_did(tmp_path):
    (script := tmp_path / "workers.py").write_text(_WORKERS)
    output = run([sys.executable, script, ROOT / "tests/saved/format-1/paper"], env={"OMP_NUM_THREADS": "2"}).stdout
    parent, forked, spawned = json.loads(output)
    assert parent[0][:2] == [[[1, 3, 4], [5]], 2] and forked == parent and spawned == parent[::2]
