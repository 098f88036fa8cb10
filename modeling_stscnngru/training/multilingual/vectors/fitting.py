"""Learning the word vectors: first the English ones from the teachers, then the others from translations.

A vector's direction is its meaning, and its length the word's importance. A foreign row starts from the English
rows that it is linked to, so a word that no training sentence holds still lands in the right place.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm.auto import trange

from ....corpora.pairs import Row
from ....model.entries import FIRST_HASHED, FIRST_ROW, HASHED
from ....model.tokens import Reader, Tokens
from ....storage import Arrays
from ....text.batches import number_texts
from ...neighbourhoods import nearest, neighbourhood_loss
from ..data.corpus import Corpus
from ..data.mining import Pool, neighbourhoods
from .lexicon import CODES, read_all
from .links import KINDS, VIEW_WIDTH
from .numerals import VALUES
from .sparse import Corrections

_MAX_TOKENS = 40
_LANGUAGE_MARK = 0.2
_FAMILY_WEIGHTS = {
    "massive": 0.6,
    "tatoeba": 0.7,
    "stsb": 2,
    "pud": 3,
    "tico19": 2,
    "xquad": 3,
    "geneval": 2,
    "cocoa": 2,
}
"""How often a pair is drawn, beside one of any other family. Prose is scarce, and MASSIVE changes the names."""
Vectors = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class VectorSettings:
    width: int = 126
    """And two for the language."""
    english_steps: int = 2200
    foreign_steps: int = 5600
    batch: int = 512
    shared_rate: float = 6e-3
    english_rate: float = 0.007
    foreign_rate: float = 0.015
    teacher_weight: float = 1.0
    matching_weight: float = 3.0
    contrast_weight: float = 1.2
    link_sharpness: float = 8.0


def _facts(known: Arrays, *more: Tensor) -> Tensor:
    frequency = torch.from_numpy(known["frequency"]).log10() / 2 + 2.5
    size = torch.from_numpy(known["size"]).log()
    return torch.cat(
        [torch.stack([frequency, size, *more], 1), F.one_hot(torch.from_numpy(known["kind"]), len(KINDS))], 1
    )


def _weigher(inputs: int) -> nn.Module:
    layers = nn.Sequential(nn.Linear(inputs, 32), nn.Tanh(), last := nn.Linear(32, 1))
    nn.init.zeros_(last.weight), nn.init.zeros_(last.bias)
    return layers


class EnglishVectors(nn.Module):
    """A learnt map of what the teachers say about the word, plus a correction of its own."""

    def __init__(self, known: Arrays, settings: VectorSettings) -> None:
        super().__init__()
        self.views = torch.from_numpy(known["views"])
        self.facts = _facts(known)
        count = len(known["kind"])
        self.prior = (1e-3 / (1e-3 + torch.from_numpy(known["frequency"]))).sqrt().log() - self.facts[:, 1]
        self.prior[torch.from_numpy(known["kind"] == KINDS.index("piece"))] = -0.6
        # The teachers put 15 beside 50, and a scorer must not: numbers and hashed words get random directions.
        self.codes = F.normalize(torch.randn(FIRST_ROW + len(VALUES) + 1, settings.width))
        self.codes[-1] = 0
        self.owner = torch.arange(count)  # the hashed rows of a group learn as one
        self.owner[FIRST_HASHED:FIRST_ROW] = FIRST_HASHED + torch.arange(FIRST_ROW - FIRST_HASHED) // HASHED
        self.project = nn.Linear(2 * VIEW_WIDTH, settings.width, bias=False)
        self.project.weight.data = 0.7 * torch.eye(settings.width, 2 * VIEW_WIDTH)
        self.weigh = _weigher(self.facts.shape[1] + settings.width)
        self.corrections = [Corrections(count, settings.width + 1, settings.english_rate)]

    def forward(self, rows: Tensor) -> Tensor:
        own = self.corrections[0](self.owner[rows])
        code = self.codes[rows.clamp_max(len(self.codes) - 1)]
        direction = F.normalize(self.project(self.views[rows].float()) + own[:, :-1])
        length = self.prior[rows, None] + self.weigh(torch.cat([self.facts[rows], 4 * direction], 1)) + 3 * own[:, -1:]
        return F.normalize(direction + 2 * code) * length.exp() * (rows >= FIRST_HASHED)[:, None]


class ForeignVectors(nn.Module):
    """A blend of the linked English rows and the teachers' view, plus corrections for the word and for its stem."""

    def __init__(self, known: Arrays, english: Tensor, project: nn.Module, settings: VectorSettings) -> None:
        super().__init__()
        self.views = torch.from_numpy(known["views"])
        self.english = english
        self.project = project
        self.fixed = torch.from_numpy(known["english"])
        self.stems = torch.from_numpy(known["stem"])
        links, closeness = torch.from_numpy(known["links"]), torch.from_numpy(known["closeness"])
        pieces = torch.from_numpy(known["kind"] == KINDS.index("piece"))
        links = torch.where(pieces[:, None], torch.arange(len(links))[:, None], links)
        weights = (settings.link_sharpness * closeness).softmax(1)
        self.linked = F.embedding_bag(links, F.normalize(english), per_sample_weights=weights, mode="sum")
        size = torch.from_numpy(known["size"])
        self.prior = ((english.norm(dim=1).clamp_min(1e-3) * size).log()[links] * weights).sum(1) - size.log()
        self.facts = _facts(
            known, 3 * closeness[:, 0] - 2, 2 * torch.from_numpy(known["dice"][:, 0]).sqrt(), self.prior
        )
        self.trust = _weigher(self.facts.shape[1])
        self.weigh = _weigher(self.facts.shape[1] + settings.width)
        self.corrections = [Corrections(len(links), settings.width + 1, settings.foreign_rate) for _ in range(2)]

    def forward(self, rows: Tensor) -> Tensor:
        free = (~self.fixed[rows]).nonzero()[:, 0]
        vectors = self.english[rows]
        rows = rows[free]
        own = self.corrections[0](rows) + 0.6 * self.corrections[1](self.stems[rows])
        facts = self.facts[rows]
        blend = torch.lerp(self.project(self.views[rows].float()), self.linked[rows], (self.trust(facts) + 1).sigmoid())
        direction = F.normalize(blend + own[:, :-1])
        length = self.prior[rows, None] + self.weigh(torch.cat([facts, 4 * direction], 1)) + 2 * own[:, -1:]
        return vectors.index_put((free,), direction * length.exp())


class _Texts:
    """Texts by number, as rows of the table."""

    def __init__(self, known: Arrays, **by_language: Sequence[str]) -> None:
        reader = Reader(known)
        parts = [read_all(reader.told(CODES.index(code)), texts, _MAX_TOKENS) for code, texts in by_language.items()]
        self.tokens = Tokens.joined(parts)

    def words(self, vectors: Vectors, numbers: np.ndarray) -> tuple[Tensor, Tensor]:
        """The vectors of the distinct words, and (texts, t), each word's place among them. Place 0 is padding."""
        rows = F.pad(torch.from_numpy(self.tokens.padded(numbers)), (0, 1))
        distinct, slots = rows.unique(return_inverse=True)
        return vectors(distinct), slots


def _summed(table: Tensor, slots: Tensor) -> Tensor:
    real = slots > 0
    return F.embedding_bag(slots[real], table, F.pad(real.sum(1).cumsum(0)[:-1], (1, 0)), mode="sum")


def _sums(table: Tensor, slots: Tensor) -> Tensor:
    return F.normalize(_summed(table, slots))


def nearest_by_sum(known: Arrays, table: np.ndarray, texts: Sequence[str], most: int = 12_000) -> np.ndarray:
    """For the first texts, the positions of the eight nearest, by the cosine of their summed words."""
    sums = _sums(*_Texts(known, en=texts).words(torch.tensor(table).__getitem__, np.arange(len(texts))))
    return nearest(sums.numpy(), 8, most)


def _matched(table: Tensor, sizes: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """(2, pairs): on each side, the weighted mean of each word's best cosine with the other."""
    lengths = torch.maximum((first > 0).sum(1), (second > 0).sum(1)).clamp_min(1)
    parts = lengths.argsort(stable=True).chunk(8)  # pairs of like length, to spare padding
    slots = [side[part, : lengths[part].max()] for part in parts for side in (first, second)]
    places = torch.cat([each.ravel() for each in slots])
    counts = [each.numel() for each in slots]
    units, weights = (x.index_select(0, places).split(counts) for x in (F.normalize(table), sizes))
    found = []
    for k in range(0, len(slots), 2):
        cosines = units[k].view(*slots[k].shape, -1) @ units[k + 1].view(*slots[k].shape, -1).mT
        sides = [(cosines.max(2 - i).values, weights[k + i].view(slots[k].shape)) for i in (0, 1)]
        found.append(torch.stack([(best * weight).sum(1) / (weight.sum(1) + 1e-6) for best, weight in sides]))
    return torch.cat(found, 1)[:, torch.cat(parts).argsort()]


def _learn(
    model: EnglishVectors | ForeignVectors, losses: Iterator[Tensor], steps: int, rate: float, *more: Tensor
) -> Tensor:
    """The whole table, after `steps` of the losses."""
    groups: list[dict] = [{"params": model.parameters()}, {"params": more, "lr": 0.03}]
    optimizer = torch.optim.Adam(groups, rate)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.02, steps)
    for step in trange(steps, desc=type(model).__name__, mininterval=10):
        next(losses).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        for corrections in model.corrections:
            corrections.step(min(1, 2 - 2 * step / steps))
    with torch.no_grad():
        return torch.cat([model(part) for part in torch.arange(len(model.views)).split(20_000)])


def english_vectors(
    known: Arrays,
    pools: dict[str, Pool],
    labelled: Sequence[Row],
    bounded: Sequence[tuple[str, str, float, float]],
    settings: VectorSettings,
    seed: int,
) -> Arrays:
    """From the teacher's neighbourhoods, labelled pairs, and words with the range that their cosine should be in."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    model = EnglishVectors(known, settings)
    listed, numbers = number_texts([text for rows in (labelled, bounded) for row in rows for text in row[:2]])
    texts = _Texts(known, en=[*chain.from_iterable(pool.texts for pool in pools.values()), *listed])
    pairs = numbers.reshape(-1, 2) + sum(len(pool.texts) for pool in pools.values())
    scores, bounds = torch.tensor([row[2] for row in labelled]), torch.tensor([row[2:] for row in bounded])
    curves = nn.Parameter(torch.tensor([[-0.5, 3.0, 2.5], [-1.5, 4.0, 2.5]]))  # each similarity -> 0-5

    def losses() -> Iterator[Tensor]:
        while True:
            near, teacher = neighbourhoods(pools, settings.batch, rng)
            rows, terms = rng.integers(len(labelled), size=settings.batch // 2), rng.integers(len(bounded), size=64)
            both = pairs[np.concatenate([rows, len(labelled) + terms])]
            table, slots = texts.words(model, np.concatenate([near, both[:, 0], both[:, 1]]))
            sums = _sums(table, slots)
            first, second = slots[len(near) :].chunk(2)
            cosines = torch.mul(*sums[len(near) :].chunk(2)).sum(1)
            matched = _matched(table, table.norm(dim=1), first[: len(rows)], second[: len(rows)])
            x = torch.stack([cosines[: len(rows)], (matched.sum(0) + matched.amin(0)) / 3])
            errors = (curves[:, :1] + curves[:, 1:2] * x + curves[:, 2:] * x * x.abs() - scores[rows]).square().mean(1)
            outside = (cosines[len(rows) :] - cosines[len(rows) :].detach().clamp(*bounds[terms].T)).square().mean()
            yield errors.sum() + 10 * outside + settings.teacher_weight * neighbourhood_loss(sums[: len(near)], teacher)

    table = _learn(model, losses(), settings.english_steps, settings.shared_rate, curves)
    table /= table[known["english"] & (known["kind"] == KINDS.index("word"))].norm(dim=1).median()
    return {"table": table.numpy(), "projection": model.project.weight.detach().numpy()}


def all_vectors(known: Arrays, english: Arrays, corpus: Corpus, settings: VectorSettings, seed: int) -> np.ndarray:
    """The English rows stay still. A translation should have its source's sum, neighbours and words."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    project = nn.Linear(2 * VIEW_WIDTH, settings.width, bias=False)
    project.weight.data = torch.tensor(english["projection"])
    model = ForeignVectors(known, torch.tensor(english["table"]), project, settings)
    families = {
        name: [row for row in rows if row[2] != "en"] for name, rows in (corpus.parallel | corpus.lexicons).items()
    }
    places: dict[str, dict[str, int]] = {code: {} for code in CODES}
    sides = [side for rows in families.values() for a, b, code in rows for side in ((a, "en"), (b, code))]
    numbers = np.array([places[code].setdefault(text, len(places[code])) for text, code in sides])
    starts = dict(zip(CODES, np.cumsum([0, *map(len, places.values())]).tolist(), strict=False))
    texts = _Texts(known, **{code: list(found) for code, found in places.items()})
    pairs = (numbers + [starts[code] for _, code in sides]).reshape(-1, 2)
    odds = np.concatenate([np.full(len(rows), _FAMILY_WEIGHTS.get(name, 1.0)) for name, rows in families.items()])
    kinds = np.concatenate([np.full(len(rows), name in corpus.lexicons) for name, rows in families.items()])
    odds[kinds] *= 0.5
    drawn = rng.choice(len(pairs), (settings.foreign_steps, 2 * settings.batch), p=odds / odds.sum())

    def losses() -> Iterator[Tensor]:
        for batch in drawn:
            table, slots = texts.words(model, pairs[batch].T.ravel())
            (source, target), (first, second) = _sums(table, slots).chunk(2), slots.chunk(2)
            totals = (_summed(table.norm(dim=1, keepdim=True), slots) + 0.1).log().view(2, -1)
            contrast = F.cross_entropy(14 * target @ source.T, (20 * source @ source.T).detach().softmax(1))
            drift = 1 - (source * target).sum(1).mean() + 0.25 * (totals[0] - totals[1]).square().mean()
            # With its weight free, a word that is hard to match would learn to count for nothing.
            unmatched = 1 - _matched(table, table.detach().norm(dim=1), first, second).mean()
            yield settings.contrast_weight * contrast + 3 * drift + settings.matching_weight * unmatched

    return with_language(known, _learn(model, losses(), settings.foreign_steps, settings.shared_rate / 2).numpy())


def with_language(known: Arrays, table: np.ndarray) -> np.ndarray:
    """Two short further columns mark the foreign words, so that the network can tell what kind of pair it has."""
    foreign = ~known["english"] & (known["kind"] != KINDS.index("piece"))
    marks = np.stack([foreign & ~known["in_characters"], known["in_characters"]], 1)
    return np.hstack([table, _LANGUAGE_MARK * marks * np.linalg.norm(table, axis=1, keepdims=True)], dtype=np.float32)
