import pytest

from modeling_stscnngru import StsError
from modeling_stscnngru.folders.edits import GENERATED, merge

from ..support import tiny

BASE = "---\nlicense: a\ntags:\n- x\nscore: 1\n---\n\n# Title\n\nIntro.\n\nPearson 61.\n\n| one |\n\nEnd.\n"
CHANGES = [("score: 1", "score: 2"), ("61", "72"), ("| one |\n", "| one |\n| two |\n")]


def changed(card, changes):
    for old, new in changes:
        card = card.replace(old, new)
    return card


@pytest.mark.parametrize(
    "edit",
    [
        ("Intro.", "My own words."),
        ("Intro.\n\n", ""),
        ("Pearson", "Above it.\n\nPearson"),
        ("\n\n| one", "\nBelow it.\n\n| one"),
        ("\nEnd.", "\nUnder the table.\n\nEnd."),
        ("license: a", "# ours\nlicense: 'b'"),
        ("- x", "  - x\n  - y"),
        ("tags:\n- x\n", ""),
    ],
)
def test_an_edit_and_a_new_model_both_reach_the_card(edit):
    new = changed(BASE, CHANGES)
    assert merge(BASE, BASE.replace(*edit), new) == (new.replace(*edit), [])


@pytest.mark.parametrize(
    ("edit", "clashes"),
    [
        (("Pearson 61.", "We got sixty-one."), ["We got sixty-one."]),
        (("\nPearson 61.\n", ""), []),
        (("score: 1", "score: 9"), ["score"]),
        *((change, []) for change in CHANGES),
    ],
)
def test_an_edit_wins_and_none_is_made_twice(edit, clashes):
    edited = BASE.replace(*edit)
    others = [change for change in CHANGES if change[0] not in edit[0]]
    assert merge(BASE, edited, changed(BASE, CHANGES)) == (changed(edited, others), clashes)


def test_a_card_of_ones_own_stays_whole():
    assert merge(BASE, "Mine.\n\nAll mine.\n", changed(BASE, CHANGES))[0] == "Mine.\n\nAll mine.\n"
    assert merge("", "Mine.\n", "---\na: 1\n---\n\nOurs.\n") == ("---\na: 1\n---\nMine.\n\nOurs.\n", [])


@pytest.mark.parametrize("recorded", [True, False])
def test_saving_again_keeps_the_edits(recorded, tmp_path):
    tiny.scorer("paper").save_pretrained(tmp_path / "model")
    if not recorded:
        (tmp_path / "model" / GENERATED).unlink()
    card = tmp_path / "model/README.md"
    edit = ("## Use\n", "Für den Laden.\n\n## Use\n")
    card.write_text(card.read_text(encoding="utf-8").replace(*edit), encoding="utf-8-sig", newline="\r\n")
    other = tiny.scorer("hcti")
    other.save_pretrained(tmp_path / "fresh")
    for _ in range(2):
        other.save_pretrained(tmp_path / "model", overwrite=True)
    assert card.read_bytes().decode() == (tmp_path / "fresh/README.md").read_text(encoding="utf-8").replace(*edit)

    card.write_text("Für uns", encoding="cp1252")
    with pytest.raises(StsError, match=r"README\.md: not UTF-8"):
        other.save_pretrained(tmp_path / "model", overwrite=True)
    assert card.read_text(encoding="cp1252") == "Für uns"
