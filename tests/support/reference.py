"""The paper's equations in NumPy, a sentence and a word at a time. It shares no code with the model."""

import numpy as np


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


def _softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


class Reference:
    def __init__(self, model):
        self.config = model.config
        self.w = {name: tensor.numpy().astype(np.float64) for name, tensor in model.state_dict().items()}

    def dense(self, name, x):
        return self.w[f"{name}.weight"] @ x + self.w[f"{name}.bias"]

    def encode(self, ids):
        xs = [self.w["encoder.vectors.table"][i] for i in ids[: self.config.max_tokens]]
        padded, parts = [*xs, 0 * xs[0], 0 * xs[0]], []
        for k, window in enumerate(self.config.windows):
            windows = [np.concatenate(padded[i : i + window]) for i in range(len(xs))]
            parts.append(np.maximum([self.dense(f"encoder.convolutions.{k}", x) for x in windows], 0).max(0))
        if self.config.gru_units:
            h = np.zeros(self.config.gru_units)
            for x in xs:
                xr, xz, xn = np.split(self.w["encoder.gru.weight_ih_l0"] @ x + self.w["encoder.gru.bias_ih_l0"], 3)
                hr, hz, hn = np.split(self.w["encoder.gru.weight_hh_l0"] @ h + self.w["encoder.gru.bias_hh_l0"], 3)
                z = _sigmoid(xz + hz)
                h = (1 - z) * np.tanh(xn + _sigmoid(xr + hr) * hn) + z * h
            parts.append(h)
        return np.concatenate(parts)

    def probabilities(self, first_ids, second_ids):
        u, v = self.encode(first_ids), self.encode(second_ids)
        if self.config.comparison == "sum":
            h = self.dense("head.difference", abs(u - v)) + self.dense("head.product", u * v)
        else:
            h = np.concatenate([abs(u - v), u * v])
        return _softmax(self.dense("head.bins", np.tanh(self.dense("head.hidden", h))))


def kl(probabilities, score):
    target, floor = np.zeros(7), int(np.floor(score))
    target[floor + 1], target[floor] = score - floor, 1 - (score - floor)
    return sum(p * np.log(p / q) for p, q in zip(target, probabilities, strict=False) if p > 0)
