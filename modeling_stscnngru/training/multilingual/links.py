"""All that is known of each row before training: what the teachers say, and the English words it likely means."""

import numpy as np
import torch
from torch.nn import functional as F

from ...model.reading import FIRST_HASHED, FIRST_ROW
from ...names import TEACHER
from ...storage import Arrays
from ...text.batches import number_texts
from ..projection import principal_components
from ..teachers import embed
from .alignment import PARTNERS, Partners, bags, by_language, partners
from .corpus import Corpus
from .lexicon import Entry, Lexicon, read_all
from .phrases import add_phrases
from .senses import LANGUAGES, add_senses, prefer_english
from .words import UNSPACED

TRANSLATION_TEACHER = "sentence-transformers/LaBSE"
VIEW_WIDTH = 192
KINDS = ["marker", "hashed", "number", "symbol", "word", "piece", "phrase", "sense"]
_TARGETS, _STEM = 26_000, 6


def word_knowledge(corpus: Corpus) -> Arrays:
    """The reader's and the senses' tables and, for each row, the arrays of the functions below."""
    lexicon = Lexicon(corpus)
    add_phrases(lexicon, corpus)
    reader = lexicon.reader()
    size = FIRST_ROW + len(lexicon.entries)
    found = {
        code: partners(bags(other, size), bags(english, size)) for code, english, other in by_language(corpus, reader)
    }
    prefer_english(lexicon, np.bincount(read_all(reader, list(corpus.translations)).ids, minlength=size))
    senses = add_senses(lexicon, found)
    known = _describe(lexicon)
    tokens = np.concatenate([np.arange(size), senses["keys"] // len(LANGUAGES)])
    known |= _own_partners(lexicon, found, tokens)
    return {"entries": reader.entries, "folds": reader.folds, **senses, **known, **_link(known)}


def _views(lexicon: Lexicon) -> torch.Tensor:
    languages = np.full(len(lexicon.listed), "", dtype="U2")
    for entry in reversed(lexicon.entries):
        if entry.kind == "word" and len(entry.parts) == 1:
            languages[entry.parts[0]] = entry.language
    parts = torch.tensor([part for entry in lexicon.entries for part in entry.parts])
    offsets = torch.tensor([0] * (FIRST_ROW + 1) + [len(entry.parts) for entry in lexicon.entries[:-1]]).cumsum(0)
    views = []
    for name, pooler in ((TEACHER, False), (TRANSLATION_TEACHER, True)):
        vectors = embed(lexicon.listed, name, pooler=pooler)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        for language in np.unique(languages):  # a language's mean says nothing about meaning
            vectors[languages == language] -= vectors[languages == language].mean(0)
        listed = F.normalize(torch.from_numpy(principal_components(vectors, VIEW_WIDTH)))
        views.append(F.normalize(F.embedding_bag(parts, listed, offsets)))
    return torch.cat(views, 1)


def _stem(entry: Entry) -> str:
    """Shared by a word's forms, so that the rare ones learn from the common ones."""
    spelling = entry.lemma or entry.spelling
    return f"{entry.language} {entry.kind} {spelling[: _STEM if entry.kind == 'word' else None]}"


def _describe(lexicon: Lexicon) -> Arrays:
    """`views` are both teachers' vectors, `size` the words of a phrase, and `frequency` is in the row's language."""
    entries = [
        Entry("", "marker" if row < FIRST_HASHED else "hashed", []) for row in range(FIRST_ROW)
    ] + lexicon.entries
    return {
        "views": _views(lexicon).half().numpy(),
        "kind": np.array([KINDS.index(entry.kind) for entry in entries]),
        "english": np.array([entry.language == "en" for entry in entries]),
        "unspaced": np.array([entry.language in UNSPACED for entry in entries]),
        "frequency": np.array([e.frequencies.get(e.language, e.frequency) for e in entries], dtype=np.float32),
        "size": np.array([entry.spelling.count(" ") + 1 for entry in entries]),
        "stem": number_texts(list(map(_stem, entries)))[1],
    }


def _own_partners(lexicon: Lexicon, found: dict[str, Partners], tokens: np.ndarray) -> Arrays:
    """`partners`, `dice`: the English rows that a foreign row comes with in the parallel text of its own language."""
    seen, dice = (np.zeros((len(tokens), PARTNERS), dtype=kind) for kind in (np.int64, np.float32))
    languages = np.array([""] * FIRST_ROW + [entry.language for entry in lexicon.entries])
    for language, own in found.items():
        rows = languages == language
        seen[rows] = own.rows[tokens[rows]]
        dice[rows] = own.dice[tokens[rows]]
    return {"partners": seen, "dice": dice}


def _link(known: Arrays) -> Arrays:
    """`links`, `closeness`: a foreign row's likeliest English rows, by the teachers and the parallel text together."""
    views = torch.from_numpy(known["views"])
    seen = known["partners"]
    dice = known["dice"]
    count = len(known["kind"])
    keys = torch.cat([0.35**0.5 * views[:, : VIEW_WIDTH // 2].float(), 0.65**0.5 * views[:, VIEW_WIDTH:].float()], 1)
    frequency = torch.from_numpy(known["frequency"] * known["english"] * (known["kind"] > KINDS.index("hashed")))
    targets = frequency.argsort(descending=True, stable=True)[: min(_TARGETS, int((frequency > 0).sum()))]
    english = keys[targets]
    column = torch.zeros(count, dtype=torch.int64)
    column[targets] = torch.arange(len(targets))
    # Words that are near everything (hubs) are marked down, and common words up.
    hubness = torch.cat([(part @ keys[::16].T).topk(4).values.mean(1) for part in english.split(1024)])
    bonus = 0.012 * frequency[targets].clamp_max(1e-4).log() - 0.35 * hubness
    # The teachers saw only the parts of a phrase, and a sense's word without its language.
    trust = torch.from_numpy(np.where(known["kind"] == KINDS.index("word"), 1, 0.4)).float()
    evidence = torch.from_numpy(0.7 * dice**0.5) * torch.isin(torch.from_numpy(seen), targets)

    links = torch.arange(count)[:, None].repeat(1, PARTNERS)
    closeness = torch.ones(count, PARTNERS)
    for rows in torch.from_numpy(np.flatnonzero(~known["english"])).split(512):
        scores = torch.addmm(bonus - bonus.mean(), keys[rows] * trust[rows, None], english.T)
        best = scores.scatter_add_(1, column[seen[rows.numpy()]], evidence[rows]).topk(PARTNERS)
        links[rows] = targets[best.indices]
        closeness[rows] = best.values
    return {"links": links.numpy(), "closeness": closeness.numpy()}
