"""The faults that need the scorer. Each is a comparison, so none rests on how high this model scores a language.

A translation is suspect if it scores no better than the file's wrong pairs, or if another source fits it better:
another entry's, half of its own, or its own with the negation changed.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...scoring.collection import Collection
from ...scoring.results import EMPTY, UNREADABLE
from ...scoring.scorer import Scorer
from .markup import Message
from .rules import Faults

SENTENCE_WORDS = 4
"""A shorter source is a label. One word that the model lacks sinks a label's score, so that alone proves nothing."""
_BANDS = (SENTENCE_WORDS, 8, 16, 32)
_WRONG_PAIRS = 1500
_WRONG_SHARE = 0.97
_FEW_PAIRS = 100
_LIMITS = (1.0, 1.5, 3.0)
"""The lowest threshold, the one for a file too small to shuffle, and the highest: points of the human scale."""
_NEARBY = 50
_RIVALS_AMONG = 2000
_CLEARLY = 1.5
_SHORT = 0.75

_NEGATION = re.compile(
    r"""
      \b(?: (?<!\bor\ )not?(?![:,]) | never | nicht | nie | niemals | niet | nooit | non | ne | pas | jamais
          | nunca | não | не | нет | никогда | [وف]?(?:لا|لم|لن|ليست?|غير) | değil\w* )\b
    | (?<=\bcan)not\b | n['’]t\b | \bn['’] | \bk(?=ein) | \bg(?=een\b) | 没有 | [不没未] | 无(?=法)
    | (?<=ま)(?<!ばなりま)(?<!ばいけま)せん | (?<!ばなら)な(?=い|かった)  # but not in "must", which negates twice
    | (?<=\w\w)m[ae](?=z\b|z[ds]|d[ıi]|y[ıi]n|m[ıi]ş|y[ae]c|m[ae]l[ıi]) | (?<=\w\w)m(?=[ıiuü]yor)
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""What can be cut out of a sentence to affirm it, in the model's languages."""
_NEGATIVE_WORD = re.compile(
    r"""
      \b(?: un(?!der|ter|i|til|ser|[aeod]?s?\b) | in(?=val|vál|corr|act|akt|suff|compat|dispon) | imposs? | dis(?=a[bl])
          | on(?=gel|mog|bek|jui|vol) | nie | не(?!ск|к) | fail | fehl | miss | lack | none | nothing | nobody
          | neither | nor\b | without | weder | ohne\b | zonder | sans\b | aucun | rien | sin\b | sem\b | senza
          | ning[uú]n | nenhum | nessun | nad(?:a|ie)\b | bez\b | brak | żad | без | ни | yok | hiç
          | يتعذر | عدم | دون | بدون )
    | \ws[ıiuü]z\b | [无無非禁勿别ず] | なけれ | なく
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""Other ways to say no. They cannot be cut out, but they answer a negation on the other side."""


@dataclass
class Meanings:
    scores: np.ndarray
    faults: list[Faults]
    unreadable: int


def compare(scorer: Scorer, pairs: Sequence[tuple[Message, Message]], min_score: float | None) -> Meanings:
    """The entries of one language. `min_score` replaces the thresholds that shuffling would give."""
    count = len(pairs)
    items = Collection(scorer, [message.text for side in zip(*pairs, strict=True) for message in side])
    flags = items.flags[:count] | items.flags[count:]
    result = Meanings(np.zeros(count), [{} for _ in pairs], int(np.count_nonzero(flags & UNREADABLE)))
    usable = [i for i in np.flatnonzero(flags & (EMPTY | UNREADABLE) == 0).tolist() if pairs[i][0].words]
    if not usable:
        return result
    pairs = [pairs[i] for i in usable]
    sources, targets = items.item_of[:count][usable], items.item_of[count:][usable]
    words = np.array([len(source.words) for source, _ in pairs])
    scores = result.scores[usable] = items.score(sources, targets)
    limits = _thresholds(items, pairs, sources, targets) if min_score is None else np.full(len(pairs), min_score)

    rivals, rival_scores = _rivals(items, sources, targets)
    outscored = (rival_scores > scores + _CLEARLY) & (rival_scores >= max(np.median(scores), _LIMITS[-1]))
    low = scores < limits
    judged = (words >= SENTENCE_WORDS) | (min_score is not None)
    # A label must fit the other source as well as that one's own translation does. Abbreviations fit anything.
    spelt_out = np.array([sum(map(len, source.words)) > 3 for source, _ in pairs])
    misplaced = outscored & (rival_scores >= scores[rivals] - 0.1) & spelt_out
    for i in np.flatnonzero(np.where(judged, low | outscored, misplaced) & (sources != targets)).tolist():
        rival = pairs[rivals[i]][0].text
        detail = f'better fits "{rival}"' if outscored[i] else f"scores under {limits[i]:.1f}"
        result.faults[usable[i]]["meaning"] = detail

    edits = [*_without_negation(pairs), *_halves(pairs)]
    edited = scorer.score_details([pair for *_, pair in edits]).scores
    for (i, reason, detail, gain, _), score in zip(edits, edited.tolist(), strict=True):
        if score > max(scores[i] + gain, limits[i]):
            result.faults[usable[i]][reason] = detail
    return result


def _thresholds(
    items: Collection, pairs: Sequence[tuple[Message, Message]], sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """For each band of lengths, the score that few sources reach with the translation of another of their length."""
    order = np.array(sorted(range(len(pairs)), key=lambda i: (len(pairs[i][0].words), pairs[i][0].text)))
    bands = np.digitize([len(pairs[i][0].words) for i in order], _BANDS)
    limits = np.empty(len(pairs))
    random = np.random.default_rng(0)
    for band in np.unique(bands):
        ranks = random.choice(np.flatnonzero(bands == band), _WRONG_PAIRS)
        others = random.integers(np.maximum(ranks - _NEARBY, 0), np.minimum(ranks + _NEARBY, len(pairs)))
        a, b = order[np.unique([ranks, others], axis=1)]
        wrong = (sources[a] != sources[b]) & (targets[a] != targets[b])
        scores = items.score(sources[a[wrong]], targets[b[wrong]])
        limit = np.quantile(scores, _WRONG_SHARE) if len(scores) >= _FEW_PAIRS else _LIMITS[1]
        limits[order[bands == band]] = np.clip(limit, _LIMITS[0], _LIMITS[-1])
    return limits


def _rivals(items: Collection, sources: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each translation, the entry whose source is nearest to it in its part of the file, and their score."""
    parts = np.array_split(np.arange(len(sources)), -(-len(sources) // _RIVALS_AMONG))
    nearest = [part[(items.vectors[targets[part]] @ items.vectors[sources[part]].T).argmax(1)] for part in parts]
    rivals = np.concatenate(nearest)
    return rivals, items.score(sources[rivals], targets)


Edit = tuple[int, str, str, float, tuple[str, str]]
"""An entry, the reason and detail to report if the edited pair scores higher by the gain, the gain, and that pair."""


def _without_negation(pairs: Sequence[tuple[Message, Message]]) -> Iterator[Edit]:
    for i, pair in enumerate(pairs):
        for side, (one, other) in (("source", pair), ("translation", pair[::-1])):
            if _NEGATION.search(one.text) and not (_NEGATION.search(other.text) or _NEGATIVE_WORD.search(other.text)):
                affirmed = _NEGATION.sub(lambda found: "す" if found[0] == "せん" else "", one.text)
                gain = 0.2 + len(one.words) / 50  # long sentences are translated more freely
                yield i, "negation", f"only the {side} is negated", gain, (affirmed, other.text)


def _halves(pairs: Sequence[tuple[Message, Message]]) -> Iterator[Edit]:
    """Where one side is much shorter than is usual in this file, each half of the other side against it."""
    lengths = np.array([[len(message.text) for message in pair] for pair in pairs])
    ratios = lengths[:, 1] / lengths[:, 0]
    long = np.array([max(len(message.words) for message in pair) >= 2 * SENTENCE_WORDS for pair in pairs])
    if not long.any():
        return
    ratios /= np.median(ratios[long] if long.sum() >= 10 else ratios)
    for i in np.flatnonzero(long & ((ratios < _SHORT) | (ratios > 1 / _SHORT))).tolist():
        shorter = ratios[i] < 1
        whole, part = pairs[i] if shorter else pairs[i][::-1]
        if len(pairs[i][0].words) < (2 if shorter else 1) * SENTENCE_WORDS:
            continue
        units, space = (
            (whole.text.split(), " ") if 2 * whole.text.count(" ") > len(whole.words) else (list(whole.text), "")
        )
        share = min(ratios[i], 1 / ratios[i])
        size = max(1, round(len(units) * share))
        # The nearer the lengths, the more the scores must show. Translators add words more freely than they drop them.
        gain = 5 * (share - (0.62 if shorter else 0.45))
        detail = "part of the source is missing" if shorter else "says more than the source"
        for half in (units[:size], units[-size:]):
            yield i, "incomplete", detail, gain, (space.join(half), part.text)
