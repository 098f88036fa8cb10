"""Only a library of these very sources is loaded, and the package works without one."""

import shutil
import sys

import numpy as np
import pytest

from modeling_stscnngru.engines.compiled import library

from ..support.processes import ROOT, STSCNNGRU, run

PACKAGE = ROOT / "modeling_stscnngru"
SCORE = [*STSCNNGRU, "score", "--input", ROOT / "docs/examples/pairs.csv"]


@pytest.fixture
def installed(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=shutil.ignore_patterns("bundled"), symlinks=True)
    shutil.copytree(ROOT / "tests/saved/format-1/multilingual", tmp_path / PACKAGE.name / "bundled")
    return tmp_path / PACKAGE.name


def change_a_rule(package):
    with open(package / "model/reading.py", "a") as file:
        file.write("# upgraded\n")


def cut_the_libraries(package):
    for path in package.glob("engines/compiled/loops-*"):
        path.write_bytes(b"")


@pytest.mark.parametrize(("harm", "cause"), [(change_a_rule, "are not built"), (cut_the_libraries, "cannot be loaded")])
def test_without_a_fit_library_numpy_scores_with_one_warning(installed, harm, cause):
    before = run(SCORE, cwd=installed.parent)
    harm(installed)
    after = run(SCORE, cwd=installed.parent)
    (warning,) = [line for line in after.stderr.splitlines() if "fast loops" in line]
    assert cause in warning and warning.endswith("python -m modeling_stscnngru.engines.compiled.build")
    assert "fast loops" not in before.stderr and after.stdout == before.stdout


def test_a_build_with_nothing_to_do_only_removes_stale_libraries(installed):
    fresh = set(installed.glob("engines/compiled/loops-*"))
    (installed / "engines/compiled/loops-avx2-0123.so").touch()
    run([sys.executable, "-m", "modeling_stscnngru.engines.compiled.build", "--native"], cwd=installed.parent)
    assert set(installed.glob("engines/compiled/loops-*")) == fresh


def test_a_processor_gets_only_instructions_that_it_has(monkeypatch):
    features = np._core._multiarray_umath.__cpu_features__
    assert all(name in features for target in library.TARGETS for name in target.needs.split())
    assert library.fastest().target == library.runnable()[0]
    monkeypatch.setitem(features, "FMA3", False)
    assert library.runnable() == [library.TARGETS[-1]]
