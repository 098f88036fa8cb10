"""The equations in NumPy, a sentence and a word at a time. It shares no code with the model."""

import numpy as np


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


def _softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


def _unit(x):
    return x / max(np.linalg.norm(x), 1e-12)


class Reference:
    def __init__(self, model):
        self.config = model.config
        self.w = {name: tensor.numpy().astype(np.float64) for name, tensor in model.state_dict().items()}

    def dense(self, name, x):
        return self.w[f"{name}.weight"] @ x + self.w[f"{name}.bias"]

    def words(self, ids):
        w, rows = self.w, ids[: self.config.max_tokens]
        if self.config.senses:
            evidence, keys = w["encoder.vectors.senses.evidence"], list(w["encoder.vectors.senses.keys"])
            language = int(np.argmax(evidence[0] + sum(evidence[i] for i in rows)))
            wanted = [i * evidence.shape[1] + language for i in rows]
            rows = [len(evidence) + keys.index(key) if key in keys else i for i, key in zip(rows, wanted, strict=True)]
        return [
            w["encoder.vectors.table"][i] * (w["encoder.vectors.scale"][i] if self.config.int8_vectors else 1)
            for i in rows
        ]

    def encode(self, words):
        xs = [np.append(4 * _unit(x), np.linalg.norm(x)) for x in words] if self.config.unit_inputs else words
        padded, parts, local, states = [*xs, 0 * xs[0], 0 * xs[0]], [], 0, []
        for k, window in enumerate(self.config.windows):
            windows = [np.concatenate(padded[i : i + window]) for i in range(len(xs))]
            c = np.maximum([self.dense(f"encoder.convolutions.{k}", x) for x in windows], 0)
            parts.append(c.max(0))
            local = local + c
        if self.config.gru_units:
            h = np.zeros(self.config.gru_units)
            for x in xs:
                xr, xz, xn = np.split(self.w["encoder.gru.weight_ih_l0"] @ x + self.w["encoder.gru.bias_ih_l0"], 3)
                hr, hz, hn = np.split(self.w["encoder.gru.weight_hh_l0"] @ h + self.w["encoder.gru.bias_hh_l0"], 3)
                z = _sigmoid(xz + hz)
                h = (1 - z) * np.tanh(xn + _sigmoid(xr + hr) * hn) + z * h
                states.append(h)
            parts.append(h)
        return {"words": words, "local": local, "states": np.array(states), "vector": np.concatenate(parts)}

    def match(self, a, b):
        cosines = np.array([[_unit(x) @ _unit(y) for y in b["words"]] for x in a["words"]])
        weights = np.linalg.norm(a["words"], axis=1)
        shares, best = weights / weights.sum(), np.maximum(cosines.max(1), 0)
        aligned = [_softmax(20 * row) for row in cosines]
        targets, exact, features = [row @ np.arange(len(row)) for row in aligned], np.maximum(10 * best - 9, 0), []
        for i, word in enumerate(a["words"]):
            before = sum(aligned[i][j] * cosines[i - 1, j - 1] for j in range(1, cosines.shape[1])) if i else 0
            crossing = sum(
                shares[k] * best[k] * np.clip(np.sign(i - k) * (targets[k] - targets[i]), 0, 1)
                for k in range(len(best))
            )
            in_sum = _unit(word) @ _unit(sum(b["words"]))
            facts = [
                4 * best[i] - 2,
                2 * best[i] ** 3,
                exact[i],
                2 * before,
                4 * crossing,
                2 * in_sum,
                weights[i],
                4 * shares[i],
            ]
            x = np.concatenate([facts, a["local"][i], a["states"][i], abs(a["states"][i] - aligned[i] @ b["states"])])
            features.append(np.maximum(self.dense("matcher.word", x), 0))
        totals = [4 * shares @ best - 2, shares @ exact, np.log1p(weights @ (1 - best)), np.log1p(weights.sum()) - 2]
        return np.concatenate([shares @ np.array(features), np.max(features, 0), totals])

    def probabilities(self, first_ids, second_ids):
        a, b = self.encode(self.words(first_ids)), self.encode(self.words(second_ids))
        difference, product = abs(a["vector"] - b["vector"]), a["vector"] * b["vector"]
        if self.config.comparison == "sum":
            h = self.dense("head.difference", difference) + self.dense("head.product", product)
        else:
            h = np.concatenate([difference, product])
        if self.config.match_width:
            ab, ba = self.match(a, b), self.match(b, a)
            h = np.concatenate([h, ab + ba, abs(ab - ba), [4 * _unit(sum(a["words"])) @ _unit(sum(b["words"])) - 2]])
        return _softmax(self.dense("head.bins", np.tanh(self.dense("head.hidden", h))))


def kl(probabilities, score):
    target, floor = np.zeros(7), int(np.floor(score))
    target[floor + 1], target[floor] = score - floor, 1 - (score - floor)
    return sum(p * np.log(p / q) for p, q in zip(target, probabilities, strict=False) if p > 0)
