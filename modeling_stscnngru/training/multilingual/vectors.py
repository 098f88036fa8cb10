"""Learning the multilingual word vectors.

A token's vector is a learnt map of what the teachers say about it and about the English words that it is
linked to, plus a learnt correction of its own, plus those words' corrections. So what the English pairs
teach about "dog" reaches "pies" and "犬", though no Polish or Japanese sentence is read.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional as F
from tqdm.auto import trange

from ...corpora.pairs import Row
from ...evaluation.teachers import embed, principal_components
from ...storage import Arrays
from ...text.batches import number_texts
from ...text.pieces import WORD_START
from ...text.special import SPECIAL_TOKENS
from ...text.stock import tokenize
from .examples import TRANSLATED, Examples
from .lexicon import Entry
from .links import VIEW_WIDTH
from .senses import gloss_of, sense_chooser, usual_frequencies

_MAX_TOKENS = 32


@dataclass(frozen=True)
class VectorSettings:
    width: int = 128
    steps: int = 1500
    batch: int = 512
    shared_rate: float = 1e-2
    own_rate: float = 1.2e-3
    own_dropout: float = 0.05
    sentence_weight: float = 2.0
    contrast_weight: float = 0.5
    link_sharpness: float = 6.0
    english: float = 0.25


class TokenVectors(nn.Module):
    """Tokens are numbered as in the lexicon."""

    def __init__(self, entries: list[Entry], knowledge: Arrays, settings: VectorSettings) -> None:
        super().__init__()
        self.settings = settings
        place = {entry.token: i for i, entry in enumerate(entries) if not entry.is_sense}
        meaning = torch.tensor([place.get(gloss_of(entry), i) for i, entry in enumerate(entries)])
        is_number = torch.tensor([entry.language == "number" for entry in entries])
        # "fifteen" and "quince" are the token "15".
        self.alias = torch.where(is_number[meaning], meaning, torch.arange(len(entries)))
        self.views = torch.from_numpy(knowledge["views"])

        closeness = torch.from_numpy(knowledge["closeness"]).clone()
        self.links = torch.from_numpy(knowledge["links"]).clone()
        glossed = meaning != torch.arange(len(entries))
        self.links[glossed, -1] = meaning[glossed]
        closeness[glossed, -1] = closeness[glossed, 0].clamp_min(0.9) + 0.15
        self.links[is_number] = torch.arange(len(entries))[is_number, None]
        self.links = self.alias[self.links]
        self.link_weights = (settings.link_sharpness * closeness).softmax(1)

        frequency = (
            torch.tensor(
                [
                    [usual, entry.english + 1e-8]
                    for entry, usual in zip(entries, usual_frequencies(entries), strict=True)
                ]
            ).log10()
            / 2
            + 2.5
        )
        linked_frequency = (frequency[self.links, 1] * self.link_weights).sum(1, keepdim=True)
        kinds = [
            (
                e.language == "en",
                e.language == "piece",
                e.language == "number",
                e.token[0] == WORD_START,
                len(e.token) < 4,
                e.is_sense,
            )
            for e in entries
        ]
        self.facts = torch.cat(
            [frequency, linked_frequency, 4 * closeness.amax(1, keepdim=True) - 3, torch.tensor(kinds)], 1
        )
        commonest = torch.maximum(frequency[:, 0], linked_frequency[:, 0] - 0.25)
        self.prior = (1e-3 / (1e-3 + 10 ** (2 * (commonest - 2.5)))).sqrt().log()
        self.codes = _number_codes(entries, place, settings.width)

        self.project = nn.Linear(2 * VIEW_WIDTH, settings.width, bias=False)
        self.trust = nn.Sequential(nn.Linear(self.facts.shape[1], 16), nn.Tanh(), nn.Linear(16, 1))
        self.weigh = nn.Sequential(nn.Linear(self.facts.shape[1] + settings.width, 32), nn.Tanh(), nn.Linear(32, 1))
        self.corrections = nn.Embedding(len(entries), settings.width + 1, sparse=True)  # direction, log length
        with torch.no_grad():
            self.project.weight.copy_(torch.eye(settings.width, 2 * VIEW_WIDTH))
            self.corrections.weight.zero_()

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = self.alias[tokens]
        links, weights, facts = self.links[tokens], self.link_weights[tokens], self.facts[tokens]
        targets, slots = links.unique(return_inverse=True)

        def linked(values: Tensor) -> Tensor:
            return F.embedding_bag(slots, values, per_sample_weights=weights, mode="sum")

        trust = self.trust(facts).sigmoid()
        view = torch.lerp(self.views[tokens].float(), linked(self.views[targets].float()), trust)
        own = self.corrections(tokens)
        if self.training:  # most foreign words never get a correction of their own, so the rest must do without
            own = own * (torch.rand(len(tokens), 1) >= self.settings.own_dropout)
        correction = own + (1 + trust) / 2 * linked(self.corrections(targets))
        direction = F.normalize(self.project(view) + correction[:, :-1])
        length = self.prior[tokens, None] + self.weigh(torch.cat([facts, 4 * direction], 1)) + 4 * correction[:, -1:]
        code = torch.where(facts[:, 6:7] > 0, 1.0, trust) * linked(self.codes[targets])
        return F.normalize(direction + code) * length.exp()


def _number_codes(entries: list[Entry], place: dict[str, int], width: int) -> Tensor:
    """A random direction for each number: the teachers put 15 beside 50, and a scorer must not."""
    is_number = torch.tensor([entry.language == "number" for entry in entries])
    codes = F.normalize(torch.randn(len(entries), width)) * is_number[:, None]
    for value in range(21, 100):
        if value % 10:  # so that "25" has a part in "twenty five"
            codes[place[str(value)]] = F.normalize(
                codes[place[str(value - value % 10)]] + codes[place[str(value % 10)]], dim=0
            )
    return 1.3 * codes


def similarities(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """For pairs of padded word vectors: the cosine of the sums, and the weighted mean of each word's best match."""
    sizes = [side.norm(dim=-1).clamp_min(1e-6) for side in (first, second)]
    cosines = first @ second.mT / (sizes[0][:, :, None] * sizes[1][:, None])
    a, b = ((cosines.max(2 - i).values * size).sum(1) / size.sum(1) for i, size in enumerate(sizes))
    return F.cosine_similarity(first.sum(1), second.sum(1)), (a + b + torch.minimum(a, b)) / 3


def learn_vectors(
    entries: list[Entry],
    knowledge: Arrays,
    tokenizer: Tokenizer,
    examples: Examples,
    labelled: Sequence[Row],
    settings: VectorSettings,
    seed: int,
) -> np.ndarray:
    """The table, with a row for each id of `tokenizer` and then for each sense."""
    torch.manual_seed(seed)
    rng, model = random.Random(seed), TokenVectors(entries, knowledge, settings)
    senses = sense_chooser(entries)
    place = {text: i for i, text in enumerate(examples.sentences)}
    targets = F.normalize(torch.from_numpy(principal_components(embed(examples.sentences), settings.width)))
    labelled = [row for row in labelled if row[0] in place and row[1] in place]

    total = settings.steps * settings.batch
    rows = rng.choices(labelled, k=total * 4 // 5)
    rows += [(text, text, TRANSLATED) for text in rng.choices(examples.translated, k=total - len(rows))]
    rng.shuffle(rows)
    versions = [examples.versions(a, b, 0 if a == b else settings.english) for a, b, _ in rows]
    texts, numbers = number_texts([text for pair in versions for text, _ in pair])
    tokens, numbers = tokenize(tokenizer, texts, _MAX_TOKENS), numbers.reshape(-1, 2)
    english = torch.tensor([(place[a], place[b]) for a, b, _ in rows])
    scores = torch.tensor([score for _, _, score in rows])

    curves = nn.Parameter(torch.tensor([[-0.5, 3.0, 2.5], [-1.5, 4.0, 2.5]]))  # each similarity -> 0-5
    shared = [parameter for name, parameter in model.named_parameters() if not name.startswith("corrections")]
    groups: list[dict] = [{"params": shared}, {"params": [curves], "lr": 0.03}]
    optimizers = [
        torch.optim.Adam(groups, settings.shared_rate),
        torch.optim.SparseAdam(model.corrections.parameters(), settings.own_rate),
    ]
    schedules = [torch.optim.lr_scheduler.LinearLR(each, 1, 0.02, settings.steps) for each in optimizers]
    for step in trange(settings.steps, desc="word vectors", mininterval=5):
        batch = np.arange(step * settings.batch, (step + 1) * settings.batch)
        batch = batch[np.argsort(tokens.lengths[numbers[batch]].max(1), kind="stable")]
        distinct, slots = senses(torch.from_numpy(tokens.padded(numbers[batch].T.ravel()))).unique(return_inverse=True)
        real = distinct >= len(SPECIAL_TOKENS)
        vectors = model((distinct - len(SPECIAL_TOKENS)).clamp_min(0)) * real[:, None]
        slots = slots.view(2, len(batch), -1)

        found, sums = [], []
        for part in np.array_split(np.arange(len(batch)), 4):  # pairs of like length, to spare padding
            longest = max(int(tokens.lengths[numbers[batch[part]]].max()), 1)
            words = F.embedding(slots[:, part, :longest], vectors)
            found.append(torch.stack(similarities(words[0], words[1])))
            sums.append(F.normalize(words.sum(2), dim=-1))
        x, sentences = torch.cat(found, 1), torch.cat(sums, 1)
        errors = (curves[:, :1] + curves[:, 1:2] * x + curves[:, 2:] * x * x.abs() - scores[batch]).square().mean(1)
        target = targets[english[batch].T]
        drift = 1 - (sentences * target).sum(-1).mean()
        contrast = F.cross_entropy(20 * sentences[0] @ sentences[1].T, (20 * target[0] @ target[1].T).softmax(1))
        (errors.sum() + settings.sentence_weight * drift + settings.contrast_weight * contrast).backward()
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()

    with torch.no_grad():
        model.eval()
        table = torch.cat([model(part) for part in torch.arange(len(entries)).split(20_000)])
    table /= table.norm(dim=1).median()
    return F.pad(table, (0, 0, len(SPECIAL_TOKENS), 0)).numpy()
