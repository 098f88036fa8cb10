"""What the server says of itself, in the forms that other servers' clients ask for."""

import time

from .. import __version__
from ..engines.threads import thread_count
from ..scoring.documents import reads_passages
from ..scoring.scorer import Scorer
from ..text.passages import MAX_CHARS
from .fields import MAX_ITEMS, Body


def model_id(scorer: Scorer) -> str:
    return f"stscnngru-{scorer.config.preset}"


def model(scorer: Scorer) -> Body:
    """As in OpenAI's API. A model's folder has no date, so `created` is when the server started."""
    return {"id": model_id(scorer), "object": "model", "created": int(time.time()), "owned_by": "stscnngru"}


def info(scorer: Scorer, max_queue: int) -> Body:
    """As in Text Embeddings Inference, where a model has one type. This one reranks as well."""
    whole = reads_passages(scorer.runner)
    longest = MAX_CHARS if whole else scorer.config.max_tokens
    return {
        "model_id": model_id(scorer),
        "model_sha": scorer.fingerprint,
        "model_dtype": "float32",
        "served_model_name": model_id(scorer),
        "model_type": {"embedding": {"pooling": "mean"}},
        "max_concurrent_requests": max_queue,
        "max_input_length": longest,
        "max_batch_tokens": MAX_ITEMS * scorer.config.max_tokens,
        "max_batch_requests": None,
        "max_client_batch_size": MAX_ITEMS,
        "auto_truncate": not whole,
        "tokenization_workers": thread_count(),
        "version": __version__,
        "sha": None,
        "docker_label": None,
    }
