"""The multilingual model's `forward` in NumPy, which needs nothing slow to import. It serves small jobs.

It follows `model/encoder.py`, `spelling.py`, `matching.py` and `head.py` step for step, under their names.
"""

from typing import NamedTuple

import numpy as np

from ..model.reading import AHEAD, BEHIND, EXACT, KEY, KIND, KINDS, PAIRS
from ..model.settings import BINS, SHARPNESS, SIDE_FACTS, SPELLING_FACTS, WORD_FACTS, ModelSettings
from ..model.tokens import Tokens
from ..storage import Arrays
from ..text.batches import by_length
from .protocol import Engine

_BATCH_TOKENS = 1024
f32 = np.float32


def fits(s: ModelSettings) -> bool:
    """Whether the model has the parts of the `multilingual` preset."""
    parts = (s.windows, s.gru_units, s.match_width, s.int8_vectors, s.unit_inputs, s.senses, not s.self_attention)
    return all(parts) and s.comparison == "concatenate"


def check_shapes(s: ModelSettings, weights: Arrays) -> None:
    """As torch does when it loads weights. The compiled loops would read past a short array."""
    rows, inputs, gates = s.vocab_size + s.senses, s.vector_width + 1, 3 * s.gru_units
    layers = {
        **{f"encoder.convolutions.{k}": (s.kernels, window * inputs) for k, window in enumerate(s.windows)},
        **({"encoder.gate": (1, s.context_width)} if s.in_context else {}),
        "matcher.word": (s.match_width, WORD_FACTS + SPELLING_FACTS * bool(s.lookups) + s.context_width + s.gru_units),
        "head.hidden": (s.head_width, 2 * s.sentence_width + 4 * s.match_width + 2 * SIDE_FACTS + 1),
        "head.bins": (BINS, s.head_width),
    }
    shapes = {
        **{f"{name}.weight": shape for name, shape in layers.items()},
        **{f"{name}.bias": shape[:1] for name, shape in layers.items()},
        **{f"encoder.gru.weight_{of}_l0": (gates, size) for of, size in (("ih", inputs), ("hh", s.gru_units))},
        **{f"encoder.gru.bias_{of}_l0": (gates,) for of in ("ih", "hh")},
        **({"encoder.shift.weight": (s.vector_width, s.context_width)} if s.in_context else {}),
        **({"lexicon.entries": (s.lookups,), "lexicon.folds": (s.folds, 2)} if s.lookups else {}),
        "training_pairs": (s.seen_pairs,),
        "encoder.vectors.table": (rows, s.vector_width),
        "encoder.vectors.scale": (rows,),
        "encoder.vectors.senses.evidence": (s.vocab_size, len(s.languages)),
        "encoder.vectors.senses.keys": (s.senses,),
    }
    if wrong := [name for name, shape in shapes.items() if name not in weights or weights[name].shape != shape]:
        raise ValueError(f"missing, or not of the shape that config.json gives: {', '.join(wrong)}")


class _Encoded(NamedTuple):
    mask: np.ndarray
    units: np.ndarray
    context: np.ndarray
    states: np.ndarray
    sentence: np.ndarray
    weight: np.ndarray
    summed: np.ndarray
    vector: np.ndarray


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
    x, y = a[:, :, None], b[:, None]
    same, shared = x[..., KEY] == y[..., KEY], np.zeros_like(cosines)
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
        self.settings, self.weights = settings, weights

    def probabilities(self, tokens: Tokens, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        result, limit = np.empty((len(firsts), BINS), dtype=f32), self.settings.max_tokens
        for batch in by_length(np.maximum(tokens.lengths[firsts], tokens.lengths[seconds]), _BATCH_TOKENS):
            texts, slots = np.unique(np.stack([firsts[batch], seconds[batch]]), return_inverse=True)
            ids, sides = tokens.padded(texts, limit), slots.reshape(2, -1)
            encoded = self._encode(ids)
            a, b = (_Encoded(*(part[side] for part in encoded)) for side in sides)
            marks = None if tokens.marks is None else tokens.padded(texts, limit, tokens.marks)[sides]
            h = np.concatenate([abs(a.sentence - b.sentence), a.sentence * b.sentence, self._match(a, b, marks)], 1)
            result[batch] = _softmax(self._dense("head.bins", np.tanh(self._dense("head.hidden", h))))
            if marks is not None:
                alike = np.equal(*ids[sides]) & np.equal(*marks[..., :KIND]).all(2)
                result[batch[alike.all(1)]] = np.eye(BINS)[-1]
        return result

    def embed(self, tokens: Tokens) -> np.ndarray:
        result = np.empty((len(tokens.lengths), self.settings.vector_width), dtype=f32)
        for batch in by_length(tokens.lengths, 2 * _BATCH_TOKENS):
            result[batch] = self._encode(tokens.padded(batch, self.settings.max_tokens)).vector
        return result

    def word_vectors(self, ids: np.ndarray) -> np.ndarray:
        return self._vectors(self._rows(ids))

    def _rows(self, ids: np.ndarray) -> np.ndarray:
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
        w, windows, mask, (n, t) = self.weights, self.settings.windows, ids > 0, ids.shape
        # What a word adds to each window and gate is worked out once for each distinct word.
        rows, slots = np.unique(np.pad(self._rows(ids), ((0, 0), (0, max(windows) - 1))), return_inverse=True)
        words, slots = self._vectors(rows), slots.reshape(n, -1)
        units, length = unit(words), np.linalg.norm(words, axis=1)
        x, pooled, local = np.concatenate([4 * units, length[:, None]], 1), [], np.zeros(1, f32)
        for k, window in enumerate(windows):
            parts = enumerate(np.split(w[f"encoder.convolutions.{k}.weight"], window, 1))
            c = sum(((x @ part.T)[slots[:, i : i + t]] for i, part in parts), w[f"encoder.convolutions.{k}.bias"])
            c = np.maximum(c, 0) * mask[..., None]
            local = local + c
            pooled.append(c.max(1))

        gates, size = x @ w["encoder.gru.weight_ih_l0"].T + w["encoder.gru.bias_ih_l0"], self.settings.gru_units
        h, states = np.zeros((n, size), f32), np.zeros((n, t, size), f32)
        for i in range(t):
            given, carried = gates[slots[:, i]], h @ w["encoder.gru.weight_hh_l0"].T + w["encoder.gru.bias_hh_l0"]
            both = _sigmoid(given[:, : 2 * size] + carried[:, : 2 * size])
            candidate = np.tanh(given[:, 2 * size :] + both[:, :size] * carried[:, 2 * size :])
            h = np.where(mask[:, i, None], candidate + both[:, size:] * (h - candidate), h)
            states[:, i] = h * mask[:, i, None]

        context, units, weight = np.concatenate([local, states], -1), units[slots[:, :t]], length[slots[:, :t]]
        if self.settings.in_context:
            weight = weight * 2 * _sigmoid(self._dense("encoder.gate", context)[..., 0])
        summed = vector = (weight[:, None] @ units)[:, 0]
        if self.settings.in_context:
            vector = summed + (weight[:, None] @ context)[:, 0] @ w["encoder.shift.weight"].T
        sentence = np.concatenate([*pooled, h], 1)
        return _Encoded(mask, units, context, states, sentence, weight, unit(summed), unit(vector))

    def _match(self, a: _Encoded, b: _Encoded, marks: np.ndarray | None) -> np.ndarray:
        similarity = a.units @ b.units.mT
        spelling = similarity[..., :0], similarity[..., :0]
        if marks is not None:
            found = compare_spelling(similarity, marks[0], marks[1])
            similarity = found.similarity
            spelling = _spelling_facts(found, marks[0], 2), _spelling_facts(found, marks[1], 1)
        forward, backward = self._side(similarity, a, b, spelling[0]), self._side(similarity.mT, b, a, spelling[1])
        cosine = (a.vector * b.vector).sum(1, keepdims=True)
        return np.concatenate([forward + backward, abs(forward - backward), 4 * cosine - 2], 1)

    def _side(self, similarity: np.ndarray, own: _Encoded, other: _Encoded, spelling: np.ndarray) -> np.ndarray:
        weight, total = own.weight, own.weight.sum(1, keepdims=True)
        share, masked = weight / np.maximum(total, 1e-6), np.where(other.mask[:, None], similarity, f32(-10))
        best, alignment = np.maximum(masked.max(2), 0), _softmax(SHARPNESS * masked)

        before = np.zeros_like(best)
        before[:, 1:] = np.einsum("nij,nij->ni", alignment[:, 1:, 1:], similarity[:, :-1, :-1])
        position = np.arange(weight.shape[1], dtype=f32)
        target = alignment @ position
        inverted = (np.sign(position[:, None] - position) * (target[:, None] - target[:, :, None])).clip(0, 1)
        crossing = (inverted @ (share * best)[..., None])[..., 0]

        exact, in_sum = np.maximum(10 * best - 9, 0), (own.units @ other.summed[..., None])[..., 0]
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
        pooled = [(share[:, None] @ z)[:, 0], z.max(1)]
        return np.concatenate([*pooled, 4 * matched - 2, same, np.log1p(missed), np.log1p(total) - 2], 1)
