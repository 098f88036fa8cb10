"""The multilingual model's `forward` in NumPy, for other sizes of layer and where the loops are not built.

It follows `model/encoder.py`, `spelling.py`, `matching.py`, `head.py` and `verdict.py` step for step.
"""

from typing import NamedTuple

import numpy as np

from ..model.marks import AHEAD, BEHIND, EXACT, KEY, KIND, KINDS, PAIRS
from ..model.sameness import cosine_ceiling, endings, fact_ceiling, score_ceiling
from ..model.settings import (
    BINS,
    COPIED,
    ENDING_FACTS,
    FOLLOWS,
    OUTPUTS,
    SHARPNESS,
    SIDE_FACTS,
    SPELLING_FACTS,
    WORD_FACTS,
    ModelSettings,
)
from ..model.tokens import Tokens
from ..storage import Arrays
from ..text.batches import by_length
from .protocol import Engine

_BATCH_TOKENS = 1024
f32 = np.float32


def fits(s: ModelSettings) -> bool:
    """Whether the model has the parts of the `multilingual` preset."""
    parts = (s.windows, s.gru_units, s.match_width, s.int8_vectors, s.unit_inputs, not s.self_attention)
    return all(parts) and s.comparison == "concatenate"


def check_shapes(s: ModelSettings, weights: Arrays) -> None:
    """As torch does when it loads weights. The compiled loops would read past a short array."""
    rows = s.vocab_size + s.senses
    inputs = s.vector_width + 1
    gates = 3 * s.gru_units
    layers = {
        **{f"encoder.convolutions.{k}": (s.kernels, window * inputs) for k, window in enumerate(s.windows)},
        **({"encoder.gate": (1, s.context_width)} if s.in_context else {}),
        "matcher.word": (s.match_width, WORD_FACTS + SPELLING_FACTS * bool(s.lookups) + s.context_width + s.gru_units),
        "head.hidden": (s.head_width, 2 * s.sentence_width + 4 * s.match_width + 2 * SIDE_FACTS + 1),
        "head.bins": (BINS, s.head_width),
    }
    if s.verdict_width:
        layers["verdict.word"] = (s.match_width, WORD_FACTS + SPELLING_FACTS + 4 * s.match_width)
        layers["verdict.hidden"] = (s.verdict_width, s.head_width + 5 * s.match_width + ENDING_FACTS)
        layers["verdict.logit"] = (1, s.verdict_width)
    shapes = {
        **{f"{name}.weight": shape for name, shape in layers.items()},
        **{f"{name}.bias": shape[:1] for name, shape in layers.items()},
        **{f"encoder.gru.weight_{of}_l0": (gates, size) for of, size in (("ih", inputs), ("hh", s.gru_units))},
        **{f"encoder.gru.bias_{of}_l0": (gates,) for of in ("ih", "hh")},
        **({"encoder.shift.weight": (s.vector_width, s.context_width)} if s.in_context else {}),
        **{f"lexicon.{name}": shape for name, (shape, _) in s.reader_tables.items()},
        "training_pairs": (s.seen_pairs,),
        "encoder.vectors.table": (rows, s.vector_width),
        "encoder.vectors.scale": (rows,),
    }
    if s.senses:
        shapes["encoder.vectors.senses.evidence"] = (s.vocab_size, len(s.languages))
        shapes["encoder.vectors.senses.keys"] = (s.senses,)
    if s.verdict_width:
        shapes["verdict.slots"] = (rows,)
        shapes["verdict.own_traits.weight"] = (s.trait_slots, s.match_width)
        shapes["verdict.project.weight"] = (s.match_width, inputs)
    if wrong := [name for name, shape in shapes.items() if name not in weights or weights[name].shape != shape]:
        raise ValueError(f"missing, or not of the shape that config.json gives: {', '.join(wrong)}")


class _Encoded(NamedTuple):
    mask: np.ndarray
    traits: np.ndarray
    units: np.ndarray
    context: np.ndarray
    states: np.ndarray
    sentence: np.ndarray
    weight: np.ndarray
    summed: np.ndarray
    vector: np.ndarray


class _Answers(NamedTuple):
    pooled: np.ndarray
    facts: np.ndarray
    features: np.ndarray
    alignment: np.ndarray


def unit(x: np.ndarray) -> np.ndarray:
    return x / np.maximum(np.sqrt(np.einsum("...d,...d->...", x, x))[..., None], 1e-12)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)


def _softmax(x: np.ndarray) -> np.ndarray:
    odds = np.exp(np.maximum(x - x.max(-1, keepdims=True), -40))  # the floor keeps clear of slow subnormal numbers
    return odds / odds.sum(-1, keepdims=True)


class Compared(NamedTuple):
    """Each is (n, t, t), of the words of two sentences."""

    similarity: np.ndarray
    meaning: np.ndarray
    spelt: np.ndarray
    same: np.ndarray
    shared: np.ndarray


def _letter_pairs(marks: np.ndarray) -> np.ndarray:
    return np.maximum(np.bitwise_count(marks[..., PAIRS:]).sum(-1, dtype=f32), 1)


def compare_spelling(cosines: np.ndarray, a: np.ndarray, b: np.ndarray) -> Compared:
    x = a[:, :, None]
    y = b[:, None]
    same = x[..., KEY] == y[..., KEY]
    shared = np.zeros_like(cosines)
    for joined in (AHEAD, BEHIND):
        same |= (x[..., joined] == y[..., KEY]) | (y[..., joined] == x[..., KEY])
    for part in range(PAIRS, a.shape[-1]):
        shared += np.bitwise_count(x[..., part] & y[..., part])
    same &= x[..., PAIRS:].any(-1) & y[..., PAIRS:].any(-1)  # not at padding
    spelt = shared / np.sqrt(_letter_pairs(x) * _letter_pairs(y))
    exact_a, exact_b = x[..., KIND] & EXACT > 0, y[..., KIND] & EXACT > 0
    meaning = cosines * (same | ~(exact_a & exact_b))
    near = (1.6 * spelt - 0.6).clip(0, 0.85) * ~(exact_a | exact_b)
    return Compared(np.maximum(np.maximum(meaning, near), same), meaning, spelt, same, shared)


def _spelling_facts(found: Compared, marks: np.ndarray, other: int) -> np.ndarray:
    best = [np.maximum(found.meaning.max(other), 0), found.spelt.max(other), found.same.max(other)]
    kinds = [marks[..., KIND] & kind > 0 for kind in KINDS]
    return 2 * np.stack([*best, found.shared.max(other) / _letter_pairs(marks), *kinds], -1, dtype=f32)


class NumpyEngine(Engine):
    def __init__(self, settings: ModelSettings, weights: Arrays) -> None:
        self.settings = settings
        self.weights = weights

    def probabilities(self, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray, same: bool = True) -> np.ndarray:
        result = np.empty((len(firsts), OUTPUTS), dtype=f32)
        limit = self.settings.max_tokens
        for batch in by_length(np.maximum(tokens.lengths[firsts], tokens.lengths[seconds]), _BATCH_TOKENS):
            texts, slots = np.unique(np.stack([firsts[batch], seconds[batch]]), return_inverse=True)
            marks = None if tokens.marks is None else tokens.padded(texts, limit, tokens.marks)
            result[batch] = self._compare(tokens.padded(texts, limit), marks, slots.reshape(2, -1), same)
        return result

    def _compare(self, ids: np.ndarray, marks: np.ndarray | None, sides: np.ndarray, same: bool) -> np.ndarray:
        encoded = self._encode(ids)
        a, b = (_Encoded(*(part[side] for part in encoded)) for side in sides)
        marks = None if marks is None else marks[sides]
        forward, backward = self._match(a, b, marks)
        cosine = (a.vector * b.vector).sum(1)
        matches = [forward.pooled + backward.pooled, abs(forward.pooled - backward.pooled), 4 * cosine - 2]
        h = np.column_stack([abs(a.sentence - b.sentence), a.sentence * b.sentence, *matches])
        state = np.tanh(self._dense("head.hidden", h))
        bins = _softmax(self._dense("head.bins", state))
        if marks is not None:
            alike = (np.equal(*ids[sides]) & np.equal(*marks[..., KEY])).all(1)
            bins[alike] = np.eye(BINS)[-1]
            if same and self.settings.verdict_width:
                ends = endings(*marks)
                verdict = self._verdict(a, b, forward, backward, state, np.stack(ends, 1, dtype=f32))
                closeness = np.minimum(cosine_ceiling(cosine), score_ceiling(bins @ np.arange(BINS)))
                ceiling = np.minimum(fact_ceiling(*marks), closeness)
                return np.column_stack([bins, np.minimum(np.where(alike & ~ends[1], 1, verdict), ceiling)])
        return np.column_stack([bins, bins[:, -1]])

    def embed(self, tokens: Tokens) -> np.ndarray:
        result = np.empty((len(tokens.lengths), self.settings.vector_width), dtype=f32)
        for batch in by_length(tokens.lengths, 2 * _BATCH_TOKENS):
            result[batch] = self._encode(tokens.padded(batch, self.settings.max_tokens)).vector
        return result

    def word_vectors(self, ids: np.ndarray) -> np.ndarray:
        return self._vectors(self._rows(ids))

    def _rows(self, ids: np.ndarray) -> np.ndarray:
        if not self.settings.senses:
            return ids
        evidence, keys = (self.weights[f"encoder.vectors.senses.{name}"] for name in ("evidence", "keys"))
        votes = (evidence[ids] * (ids > 0)[..., None]).sum(1) + evidence[0]
        wanted = ids * evidence.shape[1] + votes.argmax(1, keepdims=True)
        found = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        return np.where(keys[found] == wanted, len(evidence) + found, ids)

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        scale = self.weights["encoder.vectors.scale"][rows] * (rows > 0)
        return self.weights["encoder.vectors.table"][rows] * scale[..., None]

    def _dense(self, name: str, x: np.ndarray) -> np.ndarray:
        product = x.reshape(-1, x.shape[-1]) @ self.weights[f"{name}.weight"].T
        return product.reshape(*x.shape[:-1], -1) + self.weights[f"{name}.bias"]

    def _encode(self, ids: np.ndarray) -> _Encoded:
        w = self.weights
        windows = self.settings.windows
        mask = ids > 0
        n, t = ids.shape
        # What a word adds to each window and gate is worked out once for each distinct word.
        rows, slots = np.unique(np.pad(self._rows(ids), ((0, 0), (0, max(windows) - 1))), return_inverse=True)
        words = self._vectors(rows)
        slots = slots.reshape(n, -1)
        units = unit(words)
        length = np.linalg.norm(words, axis=1)
        x = np.concatenate([4 * units, length[:, None]], 1)
        pooled = []
        local = np.zeros(1, f32)
        for k, window in enumerate(windows):
            parts = enumerate(np.split(w[f"encoder.convolutions.{k}.weight"], window, 1))
            c = sum(((x @ part.T)[slots[:, i : i + t]] for i, part in parts), w[f"encoder.convolutions.{k}.bias"])
            c = np.maximum(c, 0) * mask[..., None]
            local = local + c
            pooled.append(c.max(1))

        gates = x @ w["encoder.gru.weight_ih_l0"].T + w["encoder.gru.bias_ih_l0"]
        size = self.settings.gru_units
        h, states = np.zeros((n, size), f32), np.zeros((n, t, size), f32)
        for i in range(t):
            given = gates[slots[:, i]]
            carried = h @ w["encoder.gru.weight_hh_l0"].T + w["encoder.gru.bias_hh_l0"]
            both = _sigmoid(given[:, : 2 * size] + carried[:, : 2 * size])
            candidate = np.tanh(given[:, 2 * size :] + both[:, :size] * carried[:, 2 * size :])
            h = np.where(mask[:, i, None], candidate + both[:, size:] * (h - candidate), h)
            states[:, i] = h * mask[:, i, None]

        context = np.concatenate([local, states], -1)
        units = units[slots[:, :t]]
        weight = length[slots[:, :t]]
        if self.settings.in_context:
            weight = weight * 2 * _sigmoid(self._dense("encoder.gate", context)[..., 0])
        summed = vector = (weight[:, None] @ units)[:, 0]
        if self.settings.in_context:
            vector = summed + (weight[:, None] @ context)[:, 0] @ w["encoder.shift.weight"].T
        sentence = np.concatenate([*pooled, h], 1)
        traits = x[:, :0]
        if self.settings.verdict_width:
            traits = x @ w["verdict.project.weight"].T + w["verdict.own_traits.weight"][w["verdict.slots"][rows]]
        traits = traits[slots[:, :t]] * mask[..., None]
        return _Encoded(mask, traits, units, context, states, sentence, weight, unit(summed), unit(vector))

    def _match(self, a: _Encoded, b: _Encoded, marks: np.ndarray | None) -> tuple[_Answers, _Answers]:
        similarity = a.units @ b.units.mT
        spelling = similarity[..., :0], similarity[..., :0]
        if marks is not None:
            found = compare_spelling(similarity, marks[0], marks[1])
            similarity = found.similarity
            spelling = _spelling_facts(found, marks[0], 2), _spelling_facts(found, marks[1], 1)
        return self._side(similarity, a, b, spelling[0]), self._side(similarity.mT, b, a, spelling[1])

    def _side(self, similarity: np.ndarray, own: _Encoded, other: _Encoded, spelling: np.ndarray) -> _Answers:
        weight = own.weight
        total = own.weight.sum(1, keepdims=True)
        share = weight / np.maximum(total, 1e-6)
        masked = np.where(other.mask[:, None], similarity, f32(-10))
        best = np.maximum(masked.max(2), 0)
        alignment = _softmax(SHARPNESS * masked)

        before = np.zeros_like(best)
        before[:, 1:] = np.einsum("nij,nij->ni", alignment[:, 1:, 1:], similarity[:, :-1, :-1])
        position = np.arange(weight.shape[1], dtype=f32)
        target = alignment @ position
        inverted = (np.sign(position[:, None] - position) * (target[:, None] - target[:, :, None])).clip(0, 1)
        crossing = (inverted @ (share * best)[..., None])[..., 0]

        exact = np.maximum(10 * best - 9, 0)
        in_sum = (own.units @ other.summed[..., None])[..., 0]
        facts = np.stack(
            [4 * best - 2, 2 * best**3, exact, 2 * before, 4 * crossing, 2 * in_sum, weight, 4 * share], -1
        )
        changed = abs(own.states - alignment @ other.states)
        z = self._dense("matcher.word", np.concatenate([facts, own.context, changed, spelling], -1))
        z = np.maximum(z, 0) * own.mask[..., None]

        matched, same, missed = (x.sum(1, keepdims=True) for x in (share * best, share * exact, weight * (1 - best)))
        if spelling.shape[-1]:
            words = own.mask.sum(1, keepdims=True, dtype=f32).clip(1)
            same = 4 * np.maximum(spelling[..., 1] - 1, 0).sum(1, keepdims=True) / words - 1
        pooled = [(share[:, None] @ z)[:, 0], z.max(1), 4 * matched - 2, same, np.log1p(missed), np.log1p(total) - 2]
        return _Answers(np.concatenate(pooled, 1), np.concatenate([facts, spelling], -1), z, alignment)

    def _verdict(
        self, a: _Encoded, b: _Encoded, of_a: _Answers, of_b: _Answers, state: np.ndarray, ends: np.ndarray
    ) -> np.ndarray:
        def side(own: _Encoded, other: _Encoded, answers: _Answers) -> np.ndarray:
            gated = [own.traits * (1 - answers.facts[..., fact, None] / 2) for fact in (COPIED, FOLLOWS)]
            changed = abs(own.traits - answers.alignment @ other.traits)
            z = self._dense("verdict.word", np.concatenate([answers.facts, answers.features, *gated, changed], -1))
            z = np.maximum(z, 0) * own.mask[..., None]
            return np.concatenate([np.sqrt(z.sum(1) + 1) - 1, z.max(1)], 1)

        forward, backward = side(a, b, of_a), side(b, a, of_b)
        left_over = abs(a.traits.sum(1) - b.traits.sum(1))
        h = np.concatenate([state, forward + backward, abs(forward - backward), left_over, ends], 1)
        return _sigmoid(self._dense("verdict.logit", np.maximum(self._dense("verdict.hidden", h), 0))[:, 0])
