import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.ragged import Buckets
from modeling_stscnngru.retrieval import neighbours
from modeling_stscnngru.retrieval.neighbours import Neighbours
from modeling_stscnngru.retrieval.ranker import Ranker
from modeling_stscnngru.retrieval.spelling import Spelling


def clustered(count, seed=0, spread=0.5):
    rng = np.random.default_rng(seed)
    vectors = np.random.default_rng(9).normal(size=(50, 32))[rng.integers(50, size=count)]
    vectors += spread * rng.normal(size=vectors.shape)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def recall(index, vectors, queries, **options):
    truth = np.argsort(-queries @ vectors.T)[:, :5]
    return (truth[:, :, None] == index.nearest(queries, 10, **options)[:, None]).any(2).mean()


@pytest.fixture
def compared(monkeypatch):
    monkeypatch.setattr(neighbours, "_SMALLEST_CELL", 8)
    sizes, real = [], neighbours.Nearest.compare

    def compare(best, tiles):
        first, last, start, end = tiles.bounds.T
        sizes.append(int((last - first) @ (end - start)))
        real(best, tiles)

    monkeypatch.setattr(neighbours.Nearest, "compare", compare)
    return sizes


@given(st.integers(0, 90), st.integers(0, 20), st.integers(1, 12), st.integers(0, 1000))
def test_exact_search_is_a_sort_of_the_allowed_cosines(count, asked, k, seed):
    rng, vectors, queries = np.random.default_rng(seed), clustered(count, seed), clustered(asked, seed + 1)
    (low, high), alive = np.sort(rng.integers(count + 1, size=(2, asked)), 0), rng.random(count) < 0.8
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "_TOGETHER", 3)
        patch.setattr(neighbours, "_MOST_QUERIES", 7)
        found = Neighbours.among(vectors).nearest(queries, k, spans=(low, high), alive=alive)
    assert found.shape == (asked, min(k, count))
    for query, row, first, last in zip(queries, found, low, high, strict=True):
        allowed, got = [i for i in range(first, last) if alive[i]], row[row >= 0]
        assert set(got) <= set(allowed) and len(set(got)) == len(got)
        assert vectors[got] @ query == pytest.approx(np.sort(vectors[allowed] @ query)[::-1][:k], abs=0.02)


def test_cells_find_the_nearest_for_a_part_of_the_work(compared):
    vectors, queries = clustered(6000), clustered(300, 1)
    index = Neighbours.among(vectors)
    index.make_cells()
    compared.clear()
    assert recall(index, vectors, queries, reach=600) > 0.97 and sum(compared) < 0.2 * 6000 * 300
    assert (index.nearest(queries[:2], 5, reach=600) == index.nearest(queries, 5, reach=600)[:2]).all()
    spans, alive = (np.full(300, 1000), np.full(300, 4000)), np.arange(6000) % 2 == 0
    found = index.nearest(queries, 3, reach=600, spans=spans, alive=alive)
    assert found.min() >= 1000 and found.max() < 4000 and alive[found].all()


def test_many_centres_are_searched_through_cells_of_their_own(compared):
    vectors = clustered(20_000)
    centres = vectors[:3000]
    found = Neighbours.among(vectors)._closest(np.arange(3000, 20_000), centres)
    cosines = vectors[3000:] @ centres.T
    lost = cosines.max(1) - cosines[np.arange(len(found)), found]
    assert np.quantile(lost, 0.99) < 0.01 and sum(compared) < 0.4 * cosines.size


@pytest.mark.parametrize("added", [300, 5000])
def test_cells_follow_changes(monkeypatch, compared, added):
    monkeypatch.setattr(neighbours, "REACH", 300)
    vectors, more, kept = clustered(3000), clustered(added, 2), np.arange(3000) % 5 > 0
    first = Neighbours.among(vectors[:0]).changed(kept[:0], vectors)
    index, now = first.changed(kept, more), np.concatenate([vectors[kept], more])
    assert (len(index.centres) > len(first.centres)) == (added == 5000)
    compared.clear()
    assert recall(index, now, clustered(200, 1)) > 0.97 and sum(compared) < 0.3 * len(now) * 200


def test_a_heap_of_equal_vectors_is_not_compared_all_with_all(compared):
    vectors = np.repeat(clustered(1), 20_000, 0)
    index = Neighbours.among(vectors)
    index.make_cells()
    compared.clear()
    assert (index.nearest(vectors[:100], 4, reach=500) >= 0).all() and sum(compared) < 100 * 20_000 / 4


PARTS = [f"Toner cartridge black TN-{number}BK" for number in range(10_000, 13_000)]


@pytest.mark.parametrize(
    "query, wanted",
    [
        ("tn12345bk", "Toner cartridge black TN-12345BK"),
        ("black toner TN 10777 BK", "Toner cartridge black TN-10777BK"),
        ("ＨＯＰＩＴＡＬ", "Où est l'hôpital ?"),
        ("delivrey", "Track my\ndelivery"),
        ("x1", "Bolt X1"),
        ("서울", "서울 지점"),
    ],
)
def test_spelling_finds_the_row(query, wanted):
    texts = [*PARTS, "", "Où est l'hôpital ?", "Track my\ndelivery", "\ud83d", "Bolt X1", "서울 지점", "부산 지점"]
    assert texts[Spelling.of(texts).nearest([query], 1)[0, 0]] == wanted


def test_many_queries_each_find_their_own_spelling():
    queries = [part.split()[-1].lower().replace("-", "") for part in PARTS]
    assert Spelling.of(PARTS).nearest(queries, 1).ravel().tolist() == list(range(len(PARTS)))


def test_the_scorer_gets_candidates_of_both_kinds_once_each():
    vectors, scored = clustered(len(PARTS)), []
    farthest = (vectors @ vectors[5]).argmin()

    def read(asking, found):
        scored.extend(found)
        return None, asking, found

    asked, stored = Buckets.of(np.arange(1)), Buckets.of(np.arange(len(PARTS)))
    queries = [f"tn{10_000 + farthest}bk"]
    ranker = Ranker(asked, stored, Neighbours.among(vectors), Spelling.of(PARTS), queries, lambda _: vectors[5:6], read)
    ranker.entries(1, judge=lambda items, asking, found: 1.0 * found)
    assert {5, farthest} <= set(scored) and len(set(scored)) == len(scored) <= 80


@given(st.lists(st.tuples(st.text("abcé1 -\n", max_size=12), st.booleans()), max_size=12), st.integers(0, 12))
def test_changed_spelling_is_that_of_the_new_texts(rows, split):
    old, new = rows[:split], [text for text, _ in rows[split:]]
    changed = Spelling.of([text for text, _ in old]).changed(np.array([kept for _, kept in old], dtype=bool), new)
    texts = [text for text, kept in old if kept] + new
    fresh = Spelling.of(texts)
    assert changed.postings.tolist() == fresh.postings.tolist() and changed.sizes.tolist() == fresh.sizes.tolist()
    own = np.arange(len(texts))
    found = fresh.nearest(texts, 1, spans=(own, own + 1)).ravel().tolist()
    assert found == [i if any(map(str.isalnum, text)) else -1 for i, text in enumerate(texts)]
