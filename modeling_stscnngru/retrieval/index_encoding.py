"""The parts of an index that the model makes: vectors, spelling, passages and the classifier."""

from dataclasses import replace
from functools import cache
from itertools import compress
from typing import Any

import numpy as np

from ..ragged import Buckets
from ..scoring.collection import Collection
from ..scoring.inputs import Place
from ..scoring.scorer import Scorer
from .documents import Documents, long_texts, read_openings
from .index_contents import Contents, Header, Strings
from .neighbours import Neighbours
from .spelling import Spelling

_PROBED = 64


@cache
def _bundled_fingerprint() -> str:
    return Scorer.from_pretrained().fingerprint


def is_bundled(scorer: Scorer) -> bool:
    return scorer.fingerprint == _bundled_fingerprint()


def _no_vectors(scorer: Scorer) -> dict[str, Any]:
    """The fields of `Contents` that depend on the scorer, before any row is encoded."""
    return {
        "items": Buckets.of(np.empty(0, np.int64)),
        "meaning": Neighbours.among(scorer.encode([])),
        "spelling": Spelling.of([]),
        "documents": None,
        "cut": False,
    }


def blank(header: Header, scorer: Scorer) -> Contents:
    nothing = Strings.empty()
    return Contents(header, nothing, nothing, nothing, bundled=is_bundled(scorer), **_no_vectors(scorer))


def of_texts(scorer: Scorer, texts: list[str]) -> Contents:
    """For one search: its rows have no ids or cells, and cannot be saved."""
    nothing = Strings.empty()
    old = Contents(Header("", [], "", "", None), nothing, nothing, nothing, bundled=False, **_no_vectors(scorer))
    return replace(
        encoded(old, scorer, np.empty(0, np.int64), texts, None), texts=nothing.changed(np.empty(0, bool), texts)
    )


def rebuilt(old: Contents, scorer: Scorer) -> Contents:
    old.verify()
    header = replace(old.header, weights=scorer.fingerprint)
    bare = replace(old, header=header, bundled=is_bundled(scorer), **_no_vectors(scorer))
    return relearnt(
        encoded(bare, scorer, np.empty(0, np.int64), old.texts.take(), lambda row: f"the stored id {old[row].id!r}")
    )


def relearnt(changed: Contents) -> Contents:
    if changed.header.label_column is None:
        return changed
    return replace(changed, classifier=replace(changed, classifier=None).classifier_of(None)[1])


def encoded(
    old: Contents, scorer: Scorer | None, item_of: np.ndarray, texts: list[str], place: Place | None
) -> Contents:
    """With the vectors of the rows that stay, which `item_of` lists, and of new texts after them."""
    kept = np.zeros(len(old.meaning), dtype=bool)
    kept[item_of[item_of >= 0]] = True
    labels = [np.append(np.cumsum(kept) - 1, -1)[item_of]]
    has_documents = old.documents is not None
    if scorer is None:
        meaning = old.meaning.changed(kept, old.meaning.vectors(item_of[:0]))
    else:
        long = long_texts(scorer, texts)
        has_documents |= bool(long.any()) and not old.cut
        new = read_openings(scorer, texts, long, "texts", place)
        labels.append(np.where(new.item_of < 0, -1, new.item_of + kept.sum()))
        meaning = old.meaning.changed(kept, new.vectors)
        texts = Buckets.of(new.item_of).first_of(texts)
        del new  # the spelling needs the room
    documents = None
    if has_documents and len(meaning):
        earlier = compress(old.texts.take(old.items.firsts()), kept)
        documents = Documents.changed(old.documents, kept, [*earlier, *texts], scorer)
    return replace(
        old,
        items=Buckets.of(np.concatenate(labels)),
        meaning=meaning,
        spelling=old.spelling.changed(kept, texts),
        documents=documents,
        inspection=None,
    )


def same_vectors(scorer: Scorer, contents: Contents) -> bool:
    """Only vectors depend on the weights, and training that leaves them alone leaves the index good."""
    meaning = contents.meaning
    sample = np.linspace(0, len(meaning) - 1, min(len(meaning), _PROBED), dtype=np.int64)
    fresh = Collection(scorer, contents.texts.take(contents.items.firsts(sample)))
    stored = meaning.vectors(sample)
    if not len(sample) or fresh.item_of.min() < 0 or fresh.vectors.shape[1] != stored.shape[1]:
        return False
    return bool((np.abs(fresh.vectors[fresh.item_of] - stored) <= meaning.scales[sample, None]).all())
