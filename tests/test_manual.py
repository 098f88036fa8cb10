"""The examples in the README, the manual and the model card do run."""

import re
import shlex
import shutil
import sys
import zipfile

import pytest

from benchmarks.refresh import BLOCK
from modeling_stscnngru.cli.arguments import build_parser

from .support.processes import ROOT, run

PAGES = [ROOT / "README.md", ROOT / "model_card.md", *sorted((ROOT / "docs").glob("*.md"))]
SKIPPED = "<!-- needs data or a network -->\n"


def blocks(page, language):
    """Each code block, and whether it is to be run."""
    found = re.findall(rf"({re.escape(SKIPPED)})?```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [(code, not skipped) for skipped, code in found]


@pytest.fixture(scope="module")
def saved(bundled, tmp_path_factory):
    bundled.save_pretrained(folder := tmp_path_factory.mktemp("model"))
    return str(folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_and_links(page, cli, saved, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    for code, runs in blocks(page, "sh"):
        for line in code.splitlines():
            command, _, printed = line.partition("# prints ")
            if (words := shlex.split(command, comments=True))[:1] != ["stscnngru"]:
                continue
            build_parser().parse_args(words[1:])
            if runs:
                status, out, err = cli(*words[1:])
                assert status == 0 and printed in out, (line, out, err)
    names = {"model_id": saved}
    for code, runs in blocks(page, "python"):
        compiled = compile(code, page.name, "exec")
        if runs:
            exec(compiled, names)
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_blocks_of_figures_can_be_refreshed(page):
    text = page.read_text(encoding="utf-8")
    commands = [command for command, _ in BLOCK.findall(text)]
    assert len(commands) == len(re.findall(r"(?m)^\s*<!-- ?figures", text)), "a block is not closed"
    for module in re.findall(r"-m (benchmarks\.\w+)", " ".join(commands)):
        assert (ROOT / f"{module.replace('.', '/')}.py").is_file()


def test_the_wheel_scores_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT / "modeling_stscnngru", source / "modeling_stscnngru", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run([sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, source])
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    code = "import modeling_stscnngru as p; s = p.Scorer.from_pretrained(); s.save_pretrained('copy'); "
    code += "print(p.__file__, s.score([('A dog runs.', 'Un perro corre.')])[0])"
    where, score = run([sys.executable, "-c", code], cwd=tmp_path / "site", env={"HF_HUB_OFFLINE": "1"}).stdout.split()
    assert where.startswith(str(tmp_path / "site")) and float(score) > 4
