"""Rerun the commands behind the figures in the README and the manual, and paste in what they print."""

import argparse
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from modeling_stscnngru.storage import atomic

from .common import STSCNNGRU

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^<!-- figures: (.+) -->\n((?:(?!<!-- figures: ).*\n)*?)<!-- end -->$", re.MULTILINE)
_PROGRAMS = {"python": [sys.executable], "stscnngru": STSCNNGRU}


def _output(command: str, data_dir: Path) -> str | None:
    """None if the command fails. No shell reads it."""
    program, *words = (re.sub(r"^DIR\b", lambda _: str(data_dir.resolve()), word) for word in shlex.split(command))
    if program not in _PROGRAMS:
        return None
    result = subprocess.run([*_PROGRAMS[program], *words], cwd=ROOT, stdout=subprocess.PIPE, encoding="utf-8")
    return (result.stdout.strip() or None) if result.returncode == 0 else None


def _paste(page: Path, command: str, output: str) -> None:
    block = f"<!-- figures: {command} -->\n{output}\n\n<!-- end -->"
    text = BLOCK.sub(lambda old: block if old[1] == command else old[0], page.read_text(encoding="utf-8"))
    with atomic(page) as scratch:
        scratch.write_text(text, encoding="utf-8")


def refresh(pages: Sequence[Path], data_dir: Path, words: Sequence[str] = ()) -> list[str]:
    """Run each command once, or only those that hold one of `words`. Returns those that failed, whose figures stay."""
    homes: dict[str, list[Path]] = {}
    for page in pages:
        for command, _ in BLOCK.findall(page.read_text(encoding="utf-8")):
            if not words or any(word in command for word in words):
                homes.setdefault(command, []).append(page)
    if not homes:
        raise SystemExit("no block of figures matches")
    failed = []
    for command, its_pages in homes.items():
        print(command, file=sys.stderr, flush=True)
        if output := _output(command, data_dir):
            for page in its_pages:
                _paste(page, command, output)
        else:
            failed.append(command)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the commands that hold one of these (default: all)")
    parser.add_argument("--data-dir", type=Path, required=True, help="stands for DIR in the commands")
    args = parser.parse_args()
    if failed := refresh([ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], args.data_dir, args.words):
        raise SystemExit("failed, and left as they were:\n" + "\n".join(failed))


if __name__ == "__main__":
    main()
