"""The two peers of the card: the teacher, and matching by spelling alone."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from .systems import Cosine


def tfidf() -> Cosine:
    """Character 3- to 5-grams, fitted on each set's own texts."""
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    return Cosine(lambda texts: csr_array(vectorizer.fit_transform(texts)))


def teacher(texts: Iterable[str]) -> Cosine:
    """It knows only `texts`, which it reads in one cached pass."""
    from .encoders import embed

    row_of = {text: row for row, text in enumerate(dict.fromkeys(texts))}
    vectors = embed(list(row_of))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return Cosine(lambda texts: vectors[[row_of[text] for text in texts]])
