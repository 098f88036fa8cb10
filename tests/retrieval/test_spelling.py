from modeling_stscnngru.retrieval.spelling import Spelling


def test_without_its_common_features_it_still_finds_a_text_by_its_rare_ones():
    texts = [f"parcel {name}" for name in ("Zanzibar", "Okinawa", "Tromsø", "Quito")]
    whole = Spelling.of(texts)
    rare = whole.without_common(3)
    assert (whole.nearest(["parcel"], 4) >= 0).all() and (rare.nearest(["parcel"], 4) == -1).all()
    assert rare.nearest(["okinawa parcel"], 2).tolist() == [[1, -1]]
