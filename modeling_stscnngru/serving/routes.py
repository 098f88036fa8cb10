"""What each route reads and answers. Nothing here knows of sockets or threads."""

import base64
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import StsError
from ..scoring.inputs import checked_texts, flatten
from ..scoring.scorer import Scorer

if TYPE_CHECKING:
    from ..retrieval.index import Index

MAX_ITEMS = 10_000
"""Pairs, or texts, in one request."""
_MAX_VALUES = 5 * MAX_ITEMS
_PAIRS_A_QUERY = 64
"""About what one search costs."""
Body = dict[str, Any]


class NotJson(StsError):
    pass


class Scored(NamedTuple):
    scores: np.ndarray
    intervals: np.ndarray
    flags: list[list[str]]
    same: np.ndarray


@dataclass(slots=True)
class Work:
    """A request that has been checked. Its pairs are scored together with those of other requests."""

    size: int
    answer: Callable[[Scored], object]
    texts: Sequence[str] = ()
    """Both texts of each pair, in turn."""


Route = Callable[[Body], Work]


def parse(raw: bytes) -> Body:
    try:
        text = raw.decode(json.detect_encoding(raw), "surrogatepass")
        crowded = len(text) > _MAX_VALUES and _is_crowded(text)
        body = None if crowded else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise NotJson(f"the body is not JSON: {error}") from None
    if crowded:
        raise StsError(f"the body holds too many values; the limit for one request is {MAX_ITEMS:,} pairs or texts")
    if not isinstance(body, dict):
        raise StsError("the body must be a JSON object")
    return body


def _is_crowded(text: str) -> bool:
    """Counts values without building them: millions of empty lists would take seconds, and stop every thread."""
    pieces = text.replace("\\\\", "").replace('\\"', "").split('"', 2 * _MAX_VALUES)
    outside_strings = "".join(pieces[::2])
    return sum(map(outside_strings.count, ",[{")) > _MAX_VALUES


def _listed(items: Any, name: str, unit: str) -> list[Any]:
    if not isinstance(items, list):
        raise StsError(f"{name} must be a list of {unit}")
    if len(items) > MAX_ITEMS:
        raise StsError(f"{len(items):,} {unit}; the limit for one request is {MAX_ITEMS:,}")
    return items


def _texts(items: Any, name: str) -> list[str]:
    return checked_texts(_listed(items, name, "texts"), name)


def _text_or_texts(body: Body, name: str) -> list[str]:
    return [body[name]] if isinstance(body.get(name), str) else _texts(body.get(name), name)


def _switch(body: Body, name: str) -> bool:
    if not isinstance(body.get(name), bool | None):
        raise StsError(f"{name} must be true or false")
    return bool(body.get(name))


def _against(source: str, others: list[str], answer: Callable[[Scored], object]) -> Work:
    texts = [source] * (2 * len(others))
    texts[1::2] = others
    return Work(len(others), answer, texts)


def similarity(body: Body) -> Work:
    """The Hub's `sentence-similarity` task."""
    inputs = body.get("inputs")
    if not isinstance(inputs, dict) or not isinstance(inputs.get("source_sentence"), str):
        raise StsError('inputs must be {"source_sentence": text, "sentences": [text, ...]}')
    return _against(inputs["source_sentence"], _texts(inputs.get("sentences"), "sentences"), lambda s: s.scores)


def score(body: Body) -> Work:
    pairs = _listed(body.get("pairs"), "pairs", "pairs")
    return Work(len(pairs), Scored._asdict, flatten(pairs, 0))


def rerank(body: Body) -> Work:
    """As in Text Embeddings Inference: best first, and from 0 to 1 unless `raw_scores` is set."""
    if not isinstance(body.get("query"), str):
        raise StsError('the body must be {"query": text, "texts": [text, ...]}')
    texts = _texts(body.get("texts"), "texts")
    top = 1 if _switch(body, "raw_scores") else 5
    with_text = _switch(body, "return_text")

    def ranks(scored: Scored) -> list[Body]:
        scores = (scored.scores / top).tolist()
        order = np.argsort(-scored.scores, kind="stable").tolist()
        return [{"index": i, "score": scores[i]} | ({"text": texts[i]} if with_text else {}) for i in order]

    return _against(body["query"], texts, ranks)


def embed(scorer: Scorer, body: Body) -> Work:
    """As in Text Embeddings Inference, and the Hub's `feature-extraction` task."""
    texts = _text_or_texts(body, "inputs")
    return Work(len(texts), lambda _: scorer.encode(texts))


def embeddings(scorer: Scorer, body: Body) -> Work:
    """As in OpenAI's API. Whatever `model` names, the server's one model answers."""
    given = body.get("input")
    width = scorer.config.hidden_size
    if isinstance(given, list) and given and isinstance(given[0], int | list):
        raise StsError(
            "input must be text, not another model's token ids; in LangChain, set check_embedding_ctx_length=False"
        )
    texts = _text_or_texts(body, "input")
    form = body.get("encoding_format") or "float"
    if form not in ("float", "base64"):
        raise StsError("encoding_format must be float or base64")
    if body.get("dimensions") not in (None, width):
        raise StsError(f"dimensions must be {width}, or left out: this model's vectors cannot be shortened")

    def answer(_: Scored) -> Body:
        vectors = scorer.encode(texts).astype("<f4", order="C")
        rows = vectors if form == "float" else [base64.b64encode(row.tobytes()).decode() for row in vectors]
        words = sum(text.count(" ") + 1 for text in texts)
        return {
            "object": "list",
            "data": [{"object": "embedding", "index": i, "embedding": row} for i, row in enumerate(rows)],
            "model": f"stscnngru-{scorer.config.preset}",
            "usage": {"prompt_tokens": words, "total_tokens": words},
        }

    return Work(len(texts), answer)


def search(index: "Index", body: Body) -> Work:
    from ..tasks.search import search  # only a server with an index pays for these modules

    queries = _text_or_texts(body, "queries")
    k = body.get("k", 5)
    min_score = body.get("min_score")
    if type(k) is not int or not 0 < k * max(len(queries), 1) <= MAX_ITEMS:
        raise StsError(f"k must be a whole number from 1, and k times the queries at most {MAX_ITEMS:,}")
    if type(min_score) not in (int, float, type(None)):
        raise StsError("min_score must be a number")

    def answer(_: Scored) -> Body:
        return {"hits": [[hit._asdict() for hit in hits] for hits in search(queries, index, k, min_score=min_score)]}

    return Work(len(queries) * max(_PAIRS_A_QUERY, k), answer)
