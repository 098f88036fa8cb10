"""All that is known of each row before training: what the teachers say, and the English words it likely means."""

import numpy as np
import torch
from torch.nn import functional as F

from ....languages import LANGUAGES
from ....model.entries import FIRST_HASHED, FIRST_ROW
from ....model.tokens import Reader
from ....names import TEACHER, TRANSLATION_TEACHER
from ....storage import Arrays
from ....text.batches import number_texts
from ...projection import principal_components
from ...teachers import embed
from ..data.corpus import Corpus
from .alignment import PARTNERS, Partners, bags, by_language, partners
from .lexicon import Entry, Lexicon, read_all
from .phrases import add_phrases
from .senses import add_senses, prefer_english

VIEW_WIDTH = 192
KINDS = ["marker", "hashed", "number", "symbol", "word", "piece", "phrase", "sense"]
_TARGETS = 26_000
_STEM = 6


def _partners(lexicon: Lexicon, corpus: Corpus, reader: Reader) -> dict[str, Partners]:
    size = FIRST_ROW + len(lexicon.entries)
    pairs = by_language(corpus, reader)
    return {code: partners(bags(other, size), bags(english, size)) for code, english, other in pairs}


def word_knowledge(corpus: Corpus) -> Arrays:
    """The reader's tables and, for each row, the arrays of the functions below."""
    lexicon = Lexicon(corpus)
    reader = lexicon.reader()
    english = read_all(reader.told(0), list(corpus.translations)).ids
    prefer_english(lexicon, np.bincount(english, minlength=FIRST_ROW + len(lexicon.entries)))
    add_senses(lexicon, _partners(lexicon, corpus, reader))
    add_phrases(lexicon, corpus)
    reader = lexicon.reader()
    own = _own_partners(lexicon, _partners(lexicon, corpus, reader))
    known = _describe(lexicon) | own
    return {**reader.tables, **known, **_link(known)}


def _centred(texts: list[str], languages: np.ndarray, name: str, pooler: bool) -> np.ndarray:
    vectors = embed(texts, name, pooler=pooler)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for language in np.unique(languages):  # a language's mean says nothing about meaning
        vectors[languages == language] -= vectors[languages == language].mean(0)
    return vectors


def _teachers_views(lexicon: Lexicon) -> list[torch.Tensor]:
    """Of the listed words. Where the paraphrase teacher reads none, its view is predicted from the other's."""
    texts = np.array(list(lexicon.listed), dtype=object)
    languages = np.array(list(lexicon.listers))
    read = np.array([LANGUAGES[code].paraphrase_teacher for code in lexicon.listers])
    translating = _centred(texts.tolist(), languages, TRANSLATION_TEACHER, True)
    paraphrasing = principal_components(_centred(texts[read].tolist(), languages[read], TEACHER, False), VIEW_WIDTH)
    known = translating[read]
    ridge = np.linalg.solve(known.T @ known + np.eye(known.shape[1], dtype=np.float32), known.T @ paraphrasing)
    del known
    first = translating @ ridge
    first[read] = paraphrasing
    return [F.normalize(torch.from_numpy(each)) for each in (first, principal_components(translating, VIEW_WIDTH))]


def _views(lexicon: Lexicon) -> torch.Tensor:
    parts = torch.tensor([part for entry in lexicon.entries for part in entry.parts])
    offsets = torch.tensor([0] * (FIRST_ROW + 1) + [len(entry.parts) for entry in lexicon.entries[:-1]]).cumsum(0)
    return torch.cat(
        [F.normalize(F.embedding_bag(parts, each, offsets)).half() for each in _teachers_views(lexicon)], 1
    )


def _stem(entry: Entry) -> str:
    """Shared by a word's forms, so that the rare ones learn from the common ones."""
    spelling = entry.lemma or entry.spelling
    spelt_out = entry.language in LANGUAGES and LANGUAGES[entry.language].unspaced and spelling < "\u3000"
    return f"{entry.language} {entry.kind} {spelling[: _STEM if entry.kind == 'word' and not spelt_out else None]}"


def _describe(lexicon: Lexicon) -> Arrays:
    """`views` are both teachers' vectors, `size` the words of a phrase, and `frequency` is in the row's language."""
    entries = [
        Entry("", "marker" if row < FIRST_HASHED else "hashed", []) for row in range(FIRST_ROW)
    ] + lexicon.entries
    in_characters = {code for code, language in LANGUAGES.items() if language.in_characters}
    return {
        "views": _views(lexicon).numpy(),
        "kind": np.array([KINDS.index(entry.kind) for entry in entries]),
        "english": np.array([entry.language == "en" for entry in entries]),
        "in_characters": np.array([entry.language in in_characters for entry in entries]),
        "read_whole": np.array([entry.kind in ("word", "phrase") and len(entry.parts) == 1 for entry in entries]),
        "frequency": np.array([e.frequencies.get(e.language, e.frequency) for e in entries], dtype=np.float32),
        "size": np.array([entry.spelling.count(" ") + 1 for entry in entries]),
        "stem": number_texts(list(map(_stem, entries)))[1],
    }


def _own_partners(lexicon: Lexicon, found: dict[str, Partners]) -> Arrays:
    """`partners`, `dice`: the English rows that a foreign row comes with in the parallel text of its own language."""
    seen, dice = (np.zeros((FIRST_ROW + len(lexicon.entries), PARTNERS), dtype=kind) for kind in (np.int64, np.float32))
    languages = np.array([""] * FIRST_ROW + [entry.language for entry in lexicon.entries])
    for language, own in found.items():
        rows = languages == language
        seen[rows] = own.rows[rows]
        dice[rows] = own.dice[rows]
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
    trust = torch.from_numpy(np.where(known["read_whole"], 1, 0.4)).float()
    evidence = torch.from_numpy(0.7 * dice**0.5) * torch.isin(torch.from_numpy(seen), targets)

    links = torch.arange(count)[:, None].repeat(1, PARTNERS)
    closeness = torch.ones(count, PARTNERS)
    for rows in torch.from_numpy(np.flatnonzero(~known["english"])).split(512):
        scores = torch.addmm(bonus - bonus.mean(), keys[rows] * trust[rows, None], english.T)
        best = scores.scatter_add_(1, column[seen[rows.numpy()]], evidence[rows]).topk(PARTNERS)
        links[rows] = targets[best.indices]
        closeness[rows] = best.values
    return {"links": links.numpy(), "closeness": closeness.numpy()}
