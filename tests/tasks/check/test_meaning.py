"""The faults that `check` finds with the scorer."""

from dataclasses import astuple
from itertools import pairwise

import pytest

from modeling_stscnngru import check
from modeling_stscnngru.corpora import jobs


def test_markup_is_not_scored(bundled):
    plain = ("Delete the old file", "Das Wetter ist heute schön")
    marked = [f'<a href="%(url)s" class="external link">{text}</a> {{user_name}}' for text in plain]
    (a,), (b,) = (check([pair], scorer=bundled).suspects for pair in (plain, marked))
    assert (a.reason, a.score) == ("meaning", b.score)


@pytest.fixture(scope="module")
def news(real_data):
    english, german = (dict(jobs.keyed(real_data, "ntrex-de", part)) for part in ("corpus", "queries"))
    return [(english[key], german[key]) for key in sorted(german, key=int)][:150]


def test_real_translations_pass_and_shifted_ones_do_not(bundled, news, caplog):
    assert len(check(news, scorer=bundled).suspects) < 0.1 * len(news) and "shifted" not in caplog.text
    shifted = [(source, target) for (source, _), (_, target) in pairwise(news)]
    assert len(check(shifted, scorer=bundled, ignore="number").suspects) > 0.9 * len(shifted)
    assert "shifted" in caplog.text


def test_cut_translations_are_found_in_any_order(bundled, news):
    cut = [(source, target[: len(target) // 2]) for source, target in news if len(source) > 100][:15]
    found = [{s.target for s in check(pairs, scorer=bundled).suspects} for pairs in (news + cut, (news + cut)[::-1])]
    assert found[0] == found[1] and len(found[0] & {target for _, target in cut}) >= 11


def test_negation(bundled):
    pairs = [
        ("The door is not open.", "La puerta está abierta."),
        ("The water is not cold.", "El agua no está fría."),
        ("House", "Hogar"),
    ]
    (suspect,) = check(pairs, scorer=bundled).suspects
    assert suspect.line == 1 and suspect.reason in ("negation", "meaning")
    assert 3 in {suspect.line for suspect in check(pairs, scorer=bundled, min_score=5).suspects}


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="right jargon scores as low: see docs/translations.md")
def test_swapped_labels_of_one_word(bundled):
    suspects = check([("Water", "Libro"), ("Book", "Agua")], scorer=bundled).suspects
    assert [suspect.reason for suspect in suspects] == ["meaning"] * 2


def test_a_lone_word_is_read_in_its_files_language(bundled):
    (suspect,) = check([("Yes", "Ja")], scorer=bundled, language="de", min_score=5).suspects
    assert suspect.score > 4


def test_opposites_and_names(bundled):
    right = [("Yes", "Ja"), ("Open the door", "Die Tür öffnen"), ("March", "März"), ("Sept.", "Sep.")]
    right += [("Enter no more than 5 words.", "Geben Sie höchstens 5 Wörter ein.")]
    wrong = [("Yes", "Nein"), ("Open the door", "Die Tür schließen"), ("March", "Mai"), ("Swedish", "Dänisch")]
    assert {s[:2] for s in map(astuple, check(right + wrong, scorer=bundled, language="de").suspects)} == set(wrong)


def test_the_wrong_language(bundled):
    source = "Save the changes to this page"
    targets = [
        "Die Änderungen an dieser Seite speichern",
        "Enregistrer les modifications de cette page",
        "Salvesta selle lehe muudatused",
    ]
    suspects = check([(source, target) for target in targets], scorer=bundled, language="de").suspects
    assert {(s.reason, s.detail.partition(";")[0]) for s in suspects} == {
        ("language", "reads as French"),
        ("language", "reads as another language"),
    }


@pytest.mark.parametrize("language", ["et", None])
def test_meaning_is_not_compared_in_a_language_that_is_not_read(bundled, language):
    pairs = [
        ("Your password has been changed.", "Sinu salasõna on edukalt muudetud."),
        ("Save", "Salvesta"),
        ("Delete %s", "Kustuta"),
    ]
    report = check(pairs, scorer=bundled, **({"language": language} if language else {}))
    assert (report.unreadable, [suspect.reason for suspect in report.suspects]) == (3, ["placeholder"])


def test_a_verdict_does_not_depend_on_other_entries(bundled, news):
    pairs = [(" ".join(a.split()[:size]), " ".join(b.split()[:size])) for a, b in news[:40] for size in (2, 6)]
    whole = {(s.source, s.target, s.detail) for s in check(pairs + news, scorer=bundled).suspects if s.line <= 80}
    assert whole and whole == {
        (s.source, s.target, s.detail) for p in pairs for s in check([p], scorer=bundled).suspects
    }
