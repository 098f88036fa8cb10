"""How often a text is flagged as in a language that the model does not read, and how often its language is named."""

import re
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from statistics import fmean

import polib

from modeling_stscnngru import Scorer
from modeling_stscnngru.corpora import jobs
from modeling_stscnngru.languages import LANGUAGES
from modeling_stscnngru.markdown import markdown_table

from .common import parser_with_data

_NOT_WORDS = re.compile(r"%\(?\w*\)?[sdr]|\{\w*\}|<[^>]*>")
_SENTENCE_WORDS, _FEWEST_SENTENCES = 6, 50
Texts = dict[str, list[str]]


def django_texts() -> Texts:
    """By language: the translated strings of Django's catalogues, less their placeholders."""
    found: dict[str, dict[str, None]] = {}
    for path in sorted(Path(str(distribution("django").locate_file("django"))).glob("**/locale/*/LC_MESSAGES/*.mo")):
        code = path.parents[1].name.partition("_")[0]
        entries = (entry for entry in polib.mofile(str(path)) if entry.msgstr and entry.msgstr != entry.msgid)
        found.setdefault(code, {}).update(dict.fromkeys(_NOT_WORDS.sub(" ", entry.msgstr) for entry in entries))
    return {code: list(texts) for code, texts in found.items()}


def groups(data_dir: Path) -> Iterator[tuple[str, Texts]]:
    django = django_texts()
    sentences = {
        code: [text for text in texts if len(text.split()) >= _SENTENCE_WORDS] for code, texts in django.items()
    }
    yield (
        "Other languages: Django's sentences of 6 words or more",
        {code: texts for code, texts in sentences.items() if code not in LANGUAGES and len(texts) >= _FEWEST_SENTENCES},
    )
    yield "The model's languages: all Django's strings", {code: django[code] for code in LANGUAGES if code in django}
    news = {
        name[-2:]: jobs.keyed(data_dir, name, "queries") for name in jobs.JOBS["translations"].sets if "ntrex" in name
    }
    more, english, _ = jobs.language_sets(data_dir)
    yield (
        "The model's languages: NTREX news",
        {code: [text for _, text in rows] for code, rows in (news | more | {"en": english}).items()},
    )
    for title, group in (("Product titles", "records"), ("Users' questions", "duplicates")):
        sets = jobs.JOBS[group].sets
        yield title, {name: sorted({text for row in jobs.pairs(data_dir, name) for text in row[:2]}) for name in sets}


def main() -> None:
    args = parser_with_data(__doc__).parse_args()
    scorer = Scorer.from_pretrained()
    lines = []
    for title, sets in groups(args.data_dir):
        named = {name: scorer.languages(texts) for name, texts in sets.items()}
        flagged = {name: found.count(None) / len(found) for name, found in named.items()}
        unread = title.startswith("Other")
        worst = sorted(flagged, key=flagged.__getitem__, reverse=not unread)[:3]
        right = fmean(found.count(name[-2:]) / len(found) for name, found in named.items())
        shares = ", ".join(f"{name} {flagged[name]:.1%}" for name in worst)
        lines.append([title, len(sets), f"{fmean(flagged.values()):.1%}", shares, "" if unread else f"{right:.1%}"])
    print(markdown_table(["Texts", "Sets", "Flagged, mean", "Worst", "Language named rightly"], lines))


if __name__ == "__main__":
    main()
