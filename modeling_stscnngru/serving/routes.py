"""What each route reads and answers. Nothing here knows of sockets or threads."""

import base64
import uuid
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..errors import StsError
from ..model.tokens import CUT, EMPTY
from ..scoring.chunks import encode_texts
from ..scoring.inputs import flatten
from ..scoring.scorer import Scorer
from . import fields
from .about import model_id
from .fields import MAX_ITEMS, Body
from .work import Route, Scored, Work

if TYPE_CHECKING:
    from .served_index import ServedIndex

_LEAST_CANDIDATES = 64
_CUTTING = ("truncate", "truncation_direction")
_TOO_LONG = "is longer than the model reads, and truncate is false"


def routes_of(scorer: Scorer) -> dict[str, Route]:
    """All that need no index, the busiest first."""
    return {
        "/score": score,
        "/": partial(hub_task, scorer),
        "/rerank": rerank,
        "/v1/rerank": partial(rerank_documents, scorer),
        "/embed": partial(embed, scorer),
        "/v1/embeddings": partial(embeddings, scorer),
    }


def _may_cut(body: Body) -> bool:
    fields.choice(body, "truncation_direction", "right")
    return fields.switch(body, "truncate", True)


def _words(texts: list[str]) -> int:
    return sum(text.count(" ") + 1 for text in texts)


def _against(source: str, others: list[str], answer: Callable[[Scored], object]) -> Work:
    texts = [source] * (2 * len(others))
    texts[1::2] = others
    return Work(texts, answer)


def score(body: Body) -> Work:
    fields.only(body, "pairs")
    return Work(fields.within_limit(flatten(fields.listed(body, "pairs", "pairs"), 0), "pairs", 2), Scored._asdict)


def hub_task(scorer: Scorer, body: Body) -> Work:
    """The Hub's `sentence-similarity` and `feature-extraction` share an address, and differ in their inputs."""
    if isinstance(body.get("inputs"), str | list):
        return embed(scorer, body)
    inputs = body.get("inputs")
    if not isinstance(inputs, dict):
        raise StsError('inputs must be a text, a list of texts, or {"source_sentence": text, "sentences": [text, ...]}')
    fields.only(_without_wrapping(body), "inputs")
    fields.only(inputs, "source_sentence", "sentences")
    return _against(fields.text(inputs, "source_sentence"), fields.texts(inputs, "sentences"), lambda s: s.scores)


def _without_wrapping(body: Body) -> Body:
    """Some of the Hub's clients nest their fields. Its options have nothing to change: no loading, and no cache."""
    fields.only(fields.nested(body, "options"), "wait_for_model", "use_cache")
    parameters = fields.nested(body, "parameters")
    plain = {name: value for name, value in body.items() if name not in ("parameters", "options") and value is not None}
    if twice := plain.keys() & parameters:
        raise StsError(f"{min(twice)[:40]!r} is given twice, once in parameters")
    return plain | parameters


def rerank(body: Body) -> Work:
    """As in Text Embeddings Inference: best first, and from 0 to 1 unless `raw_scores` is set."""
    fields.only(body, "query", "texts", "top_n", "raw_scores", "return_text", "model", *_CUTTING)
    texts = fields.texts(body, "texts")
    top_n = fields.count(body, "top_n", len(texts))
    top = 1 if fields.switch(body, "raw_scores") else 5
    with_text = fields.switch(body, "return_text")
    may_cut = _may_cut(body)

    def answer(scored: Scored) -> list[Body]:
        if not may_cut and (cut := [i for i, flags in enumerate(scored.flags) if "cut" in flags]):
            raise StsError(f"the query or texts[{cut[0]}] {_TOO_LONG}")
        ranked = _ranked(scored.scores / top, top_n)
        return [{"index": i, "score": score} | ({"text": texts[i]} if with_text else {}) for i, score in ranked]

    return _against(fields.text(body, "query"), texts, answer)


def rerank_documents(scorer: Scorer, body: Body) -> Work:
    """As in Cohere's API, which Jina and vLLM follow."""
    fields.only(body, "query", "documents", "top_n", "return_documents", "rank_fields", "model")
    if body.get("rank_fields") not in (None, ["text"]):
        raise StsError('rank_fields must be ["text"], or left out')
    query = fields.text(body, "query")
    documents = [
        each if isinstance(each, dict) else {"text": each} for each in fields.listed(body, "documents", "texts")
    ]
    texts = fields.texts({"documents": [each.get("text") for each in documents]}, "documents")
    top_n = fields.count(body, "top_n", len(texts))
    with_documents = fields.switch(body, "return_documents")

    def answer(scored: Scored) -> Body:
        results = [
            {"index": i, "relevance_score": score} | ({"document": documents[i]} if with_documents else {})
            for i, score in _ranked(scored.scores / 5, top_n)
        ]
        usage = {"total_tokens": _words([query, *texts])}
        return {"id": str(uuid.uuid4()), "model": model_id(scorer), "results": results, "usage": usage}

    return _against(query, texts, answer)


def _ranked(scores: np.ndarray, top_n: int) -> list[tuple[int, float]]:
    order = np.argsort(-scores, kind="stable")[: min(top_n, len(scores))]
    return list(zip(order.tolist(), scores[order].tolist(), strict=True))


def embed(scorer: Scorer, body: Body) -> Work:
    """As in Text Embeddings Inference, and the Hub's `feature-extraction` task."""
    body = _without_wrapping(body)
    fields.only(body, "inputs", "dimensions", "normalize", "encoding_format", "model", *_CUTTING)
    fields.switch(body, "normalize")  # the model's own vectors have length 1, so both values ask for the same
    fields.choice(body, "encoding_format", "float")
    return _encoding(scorer, body, "inputs", lambda texts, vectors: vectors)


def embeddings(scorer: Scorer, body: Body) -> Work:
    """As in OpenAI's API. Whatever `model` names, the server's one model answers."""
    fields.only(body, "input", "dimensions", "encoding_format", "model", "user")
    given = body.get("input")
    if isinstance(given, list) and given and isinstance(given[0], int | list):
        raise StsError(
            "input must be text, not another model's token ids; in LangChain, set check_embedding_ctx_length=False"
        )
    form = fields.choice(body, "encoding_format", "float", "base64")

    def answer(texts: list[str], vectors: np.ndarray) -> Body:
        vectors = vectors.astype("<f4", order="C")
        rows = vectors if form == "float" else [base64.b64encode(row.tobytes()).decode() for row in vectors]
        words = _words(texts)
        return {
            "object": "list",
            "data": [{"object": "embedding", "index": i, "embedding": row} for i, row in enumerate(rows)],
            "model": model_id(scorer),
            "usage": {"prompt_tokens": words, "total_tokens": words},
        }

    return _encoding(scorer, body, "input", answer)


def _encoding(scorer: Scorer, body: Body, name: str, answer: Callable[[list[str], np.ndarray], object]) -> Work:
    texts = fields.text_or_texts(body, name)
    if not texts:
        raise StsError(f"{name} is an empty list")
    width = scorer.config.hidden_size
    if fields.count(body, "dimensions", width) != width:
        raise StsError(f"dimensions must be {width}, or left out: this model's vectors cannot be shortened")
    may_cut = _may_cut(body)

    def run(part: slice) -> np.ndarray:
        vectors, flags = encode_texts(scorer.runner, texts[part])
        # Zeros have no cosine with anything, and would lie in the client's database unnoticed.
        if len(blank := np.flatnonzero((flags & EMPTY > 0) | ~vectors.any(1))):
            raise StsError(f"{name}[{part.start + blank[0]}] is empty, or has nothing that the model reads")
        if not may_cut and len(cut := np.flatnonzero(flags & CUT)):
            raise StsError(f"{name}[{part.start + cut[0]}] {_TOO_LONG}")
        return vectors

    return Work(texts, lambda parts: answer(texts, np.concatenate(parts)), run)


def search(served: "ServedIndex", body: Body) -> Work:
    """It may read the index again, so it is not for the event loop."""
    from ..tasks.search import search  # only a server with an index pays for these modules

    fields.only(body, "queries", "k", "min_score")
    queries = fields.text_or_texts(body, "queries")
    k = fields.count(body, "k", 5)
    if k * max(len(queries), 1) > MAX_ITEMS:
        raise StsError(f"k times the queries must be at most {MAX_ITEMS:,}")
    min_score = fields.number(body, "min_score", 5)
    index, stale = served.current()  # once, so that all the parts search the same rows

    def run(part: slice) -> list[list[Body]]:
        return [[hit._asdict() for hit in hits] for hits in search(queries[part], index, k, min_score=min_score)]

    def answer(parts: list[list[list[Body]]]) -> Body:
        return {"hits": [hits for part in parts for hits in part]} | ({"stale": True} if stale else {})

    return Work(queries, answer, run, max(_LEAST_CANDIDATES, k) // 2)


def route(served: "ServedIndex", body: Body) -> Work:
    """It may read the index again, or learn a column's labels, so it is not for the event loop."""
    from ..tasks.route import Router

    fields.only(body, "queries", "label_column", "min_confidence", "min_score")
    queries = fields.text_or_texts(body, "queries")
    column = None if body.get("label_column") is None else fields.text(body, "label_column")
    min_confidence = fields.number(body, "min_confidence", 1)
    min_score = fields.number(body, "min_score", 5)
    index, stale = served.current()
    if column is None and index.info()["label_column"] is None:
        raise StsError("give label_column, or build the index with --label-column")
    router = Router.of_index(None, index, column)

    def run(part: slice) -> list[Body]:
        return [each._asdict() for each in router.route(queries[part], None, min_score, min_confidence)]

    def answer(parts: list[list[Body]]) -> Body:
        return {"routes": [each for part in parts for each in part]} | ({"stale": True} if stale else {})

    return Work(queries, answer, run, _LEAST_CANDIDATES // 2)
