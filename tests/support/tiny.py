"""Small models and data that are made in an instant."""

import csv
import gzip
import random
import string

import numpy as np
import torch

from modeling_stscnngru import Scorer
from modeling_stscnngru.model.entries import FIRST_ROW, HAS_SENSES, HASH_SHIFT, MARKS_MATTER, PROFILE_SHIFT
from modeling_stscnngru.model.quantities import LARGE
from modeling_stscnngru.model.tokens import finders
from modeling_stscnngru.names import TRACKS
from modeling_stscnngru.text import lookup
from modeling_stscnngru.text.carrier import carrier
from modeling_stscnngru.text.words import word_tokenizer
from modeling_stscnngru.training.run import give_lexicon, new_model

WORDS = """the a is not dog cat bus kettle boiled late delayed can i pay later payment allowed reset my badge
café runs sleeps eats red blue green tea ready sep script valve sealed old new two three""".split()


_WORDS = [
    *WORDS,
    "书",
    "猫",
    "喜欢",
    "isnt",
    "le",
    "chat",
    "학교",
    "에",
    "แมว",
    "กิน",
    "п'ять",
    "col·legi",
    "שלום",
    "dưa",
    "dừa",
]
ROWS = {word: row for row, word in enumerate([*map(str, [*range(100), *LARGE]), *_WORDS, "red tea"], FIRST_ROW)}
FOLDS = np.array([[ord("書"), ord("书")]], dtype=np.int32)


def lexicon():
    """The reader's tables for `ROWS`, with a piece for each letter, and their number of rows."""
    spell, pieces = lookup.Speller(FOLDS), list(enumerate(string.ascii_lowercase, max(ROWS.values()) + 1))
    entries = [lookup.word_entry(spell(w, accents=a), 5, row) for w, row in ROWS.items() for a in (True, False)]
    entries += [each for word in WORDS if len(word) > 3 for each in lookup.slip_entries(word, 5, ROWS[word])]
    entries += [lookup.piece_entry(letter, 9, row) for row, letter in pieces]
    entries += lookup.phrase_entries([([ROWS["red"], ROWS["tea"]], ROWS["red tea"])])
    entries += [lookup.unit_entry("kg", 3, "\ue000"), lookup.unit_entry("g", 0, "\ue000")]
    entries += [(int(lookup.in_language(lookup.hashes(["chat"])[0], 1)), 5, ROWS["cat"])]  # in French
    entries += [lookup.word_entry("ikkje", 0, 0), lookup.after_digit_entry("puluh", 2, 20)]
    entries = lookup.lookup_table(
        [lookup.word_entry("fifteen", 5, ROWS["15"]), lookup.word_entry("dua", 5, ROWS["2"]), *entries]
    )

    # Votes for English, French and any other: none, the priors, a strange letter, and then of each kind of word.
    profiles = np.array([[0, 0, 0], [18, 8, 38], [0, 0, 20], [40, 0, 0], [0, 60, 0], [24, 24, 0], [0, 0, 50]], np.uint8)
    usage = np.full(len(entries), 3 << PROFILE_SHIFT, np.int16)
    special = {"le": 4 << PROFILE_SHIFT, "chat": 5 << PROFILE_SHIFT | HAS_SENSES, "ikkje": 6 << PROFILE_SHIFT}
    special |= dict.fromkeys(("dưa", "dừa"), 3 << PROFILE_SHIFT | MARKS_MATTER)
    usage[(entries >> HASH_SHIFT).searchsorted(lookup.hashes(list(map(spell, special))))] = list(special.values())
    tables = {"entries": entries, "folds": FOLDS, "usage": usage, "profiles": profiles, **finders(entries)}
    return tables, pieces[-1][0] + 1


def scorer(preset, seed=0, **overrides):
    """Random weights, large enough that every part moves the score."""
    rng = np.random.default_rng(seed)
    if preset == "multilingual":
        (tokenizer, carried), (tables, rows) = carrier(WORDS, 300), lexicon()
        shape = {"languages": ["en", "fr"], "head_width": 32, "lookups": len(tables["entries"])}
        shape |= {"verdict_width": 32, "trait_slots": 5} if overrides.get("match_width") != 0 else {}
    else:
        tokenizer, shape = (
            word_tokenizer(WORDS),
            {"kernels": 5, "head_width": 7} | ({"gru_units": 6} if preset == "paper" else {}),
        )
        rows = tokenizer.get_vocab_size()
    table = rng.normal(0.1, 0.2, size=(rows + overrides.get("senses", 0), 32)).astype(np.float32)
    table[:4] = 0
    model = new_model(preset, table, seed, vectors="random", **(shape | overrides))
    if model.lexicon:
        give_lexicon(model, carried=carried, **tables)
    if senses := model.encoder.vectors.senses:
        senses.evidence[4:] = torch.from_numpy(rng.integers(0, 30, size=(len(senses.evidence) - 4, 2)))
        senses.keys[:] = (torch.tensor([0, 4, 5]) + ROWS["the"]) * 2 + 1
    with torch.no_grad():
        model.head.bins.weight *= 6
        if model.verdict:
            model.verdict.slots[ROWS["the"] :][:5] = torch.arange(5)
            model.verdict.logit.weight *= 6
    return Scorer(model, tokenizer)


def labelled(count, seed):
    """Pairs whose score is the number of their five words that they share."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        words, shared = rng.sample(WORDS, 10), rng.randint(0, 5)
        rows.append((" ".join(words[:5]), " ".join(words[:shared] + words[5 + shared :]), float(shared)))
    return rows


def vector_file(path):
    rng = np.random.default_rng(0)
    path.write_text(
        "".join(f"{word} {' '.join(f'{x:.4f}' for x in rng.normal(size=24))}\n" for word in WORDS), encoding="utf-8"
    )
    return path


def write(path, rows, delimiter="\t"):
    """Tab-separated with no quoting, or real CSV."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8", newline="") as file:
        if delimiter == "\t":
            file.writelines("\t".join(map(str, row)) + "\n" for row in rows)
        else:
            csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def data_folder(root):
    """The layout of the real data folder. A "translation" is the sentence with the language's code added."""
    for seed, (split, count) in enumerate({"train": 256, "dev": 64, "test": 64}.items()):
        rows = labelled(count, seed)
        sources = ["track5.en-en" if split == "dev" and i < 4 else "images" for i in range(count)]
        write(
            root / f"stsbenchmark/sts-{split}.csv",
            [("g", sources[i], 2015, i, s, a, b) for i, (a, b, s) in enumerate(rows)],
        )
        turkish = [("g", "f", 2015, 0, s, f"{a} tr", f"{b} tr") for a, b, s in rows]
        write(
            root / f"stsb-tr/stsb_tr_{split}.tsv",
            [("genre", "dataset", "year", "sid", "score", "sentence1", "sentence2"), *turkish],
        )
        for language in ("es", "de", "fr", "zh"):
            write(
                root / f"stsb-multi-mt/stsb-{language}-{split}.csv",
                [(f"{a} {language}", f"{b} {language}", s) for a, b, s in rows],
                ",",
            )
    write(
        root / "sts2012-2016/2015/images.test.tsv",
        [(s, a, b) for a, b, s in labelled(256, 0)[:60] + labelled(64, 2)[:10]],
    )
    write(
        root / "sts2012-2016/2016/headlines.test.tsv",
        [(s if i % 2 else "", a, b) for i, (a, b, s) in enumerate(labelled(60, 4))],
    )
    for seed, (track, languages) in enumerate(TRACKS.items(), 10):
        rows = labelled(40 if track == "6" else 20, seed)
        for folder in ("input", "english"):
            write(root / f"sts2017/{folder}/STS.input.track{track}.{languages}.txt", [row[:2] for row in rows])
        write(root / f"sts2017/gold/STS.gs.track{track}.{languages}.txt", [row[2:] for row in rows[:20]])
    for seed, language in enumerate(("ar", "tr"), 20):
        write(root / f"tatoeba/en-{language}.tsv.gz", [(a, f"{a} {language}") for a, _, _ in labelled(50, seed)])
    return root
