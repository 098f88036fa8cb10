"""Checking translations. The sentences and their faults are model-written."""

import json
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru import StsError, check
from modeling_stscnngru.catalogues.entry import Entry
from modeling_stscnngru.corpora import jobs
from modeling_stscnngru.tasks.check.markup import parse
from modeling_stscnngru.tasks.check.report_html import fragment, page
from modeling_stscnngru.tasks.check.rules import rule_faults

SHOP = Path(__file__).parents[2] / "docs/examples/shop.de.po"


def by_rule(*pairs, **fields):
    entries = [Entry(*pair, **fields) for pair in pairs]
    return [set(faults) for faults in rule_faults(entries, [(parse(a), parse(b)) for a, b in pairs])]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%s has %d files", "%2$d Dateien hat %1$s"),
        ("{} of {}", "{1} の {0}"),
        ("Hello {{ name }}", "Hallo {{name}}"),
        ("50% off, 100%% sure", "50%ige Ermäßigung, 100 %% sicher"),
        ("Up by 5%", "%5 arttı"),
        ("%d %B %Y", "%Y年%m月%d日"),
        (
            "{n, plural, one {file} other {# <b>files</b>}}",
            "{n, plural, one {plik} few {# <b>pliki</b>} other {# <b>x</b>}}",
        ),
        ("Usage: copy <file>", "Aufruf: copy <Datei>"),
        ('See <a href="https://a.example/en/2">this</a><br>', 'Siehe <a href="https://a.example/de/3">dies</a><br/>'),
        ("It costs 1,234.50", "Il coûte 1 234,50"),
        ("Wait 25 minutes", "انتظر ٢٥ دقيقة"),
        ("Wait 3 days", "Warte drei Tage"),
        ("It cost 375,000", "37万5,000ドル"),
        ("1.5 million people", "150万人"),
        ("At 6:30 p.m.", "Um 18.30 Uhr"),
        ("On 12/31/2030", "Am 31.12.2030"),
        ("On March 5, 2030", "2030年3月5日"),
        *((name, name) for name in ["OK", "PayPal", "Google Play Store", "%s MB", "iPhone 15 Pro", "Bank of America"]),
        ("https://a.example/get-the-new-app", "https://a.example/get-the-new-app"),
    ],
)
def test_what_a_translator_may_change(source, target):
    assert by_rule((source, target)) == [set()]


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("Hi %(name)s", "Hallo %(name)", "placeholder"),
        ("Hi %s", "Hallo % s", "placeholder"),
        ("%s has %d", "%d hat %s", "placeholder"),
        ("Hi {name}", "Hallo {Name}", "placeholder"),
        ("Hi {{name}}", "Hallo {name}", "placeholder"),
        ("Hi %1 and %2", "Hallo %1", "placeholder"),
        ("Hi $USER$", "Hallo", "placeholder"),
        ('<a href="https://a.example/%s">Go</a>', '<a href="https://a.example/">Los</a>', "placeholder"),
        ("{n, plural, other {# by {who}}}", "{n, plural, other {# von {wer}}}", "placeholder"),
        ("A <b>big</b> one", "Ein <b>großer<b>", "tag"),
        ('Go<x id="1"/>', 'Los<x id="2"/>', "tag"),
        ("Wait 3 days", "Warte 4 Tage", "number"),
        ("Take 0.125 mg", "Nimm 125 mg", "number"),
        ("Take 1.5 mg", "Nimm 15 mg", "number"),
        ("Pay 1,000", "Zahle 10.000", "number"),
        ("Get version 2.1.3", "Hole Version 2.3.1", "number"),
        ("At most 150 letters", "Höchstens Buchstaben", "number"),
        ("Wait 30 days", "等待３１天", "number"),
        ("Could not save %s.", "Could not save %s", "untranslated"),
        ("文件无法保存到磁盘", "文件无法保存到磁盘", "untranslated"),
        ("Save", " ", "empty"),
        ("Save all files", "-", "empty"),
    ],
)
def test_what_a_translator_may_not(source, target, reason):
    assert by_rule((source, target)) == [{reason}]


def test_a_plural_form_for_one_may_spell_its_count():
    assert by_rule(("%d file", "Eine Datei"), ("One file", "%d Datei"), only_count=1) == [set()] * 2
    assert by_rule(("%d file", "Datei"), ("%d file", "Eine %s Datei"), only_count=1) == [{"placeholder"}] * 2
    assert by_rule(("%d of %d selected", "لا شيء محدد"), only_count=0) == [set()]


def test_a_copied_label_is_untranslated_if_the_file_translates_it_elsewhere():
    others = [("Save all", "Alles speichern"), ("Save as", "Speichern unter"), ("Text size", "Textgröße")]
    assert by_rule(("Save", "Save"), ("Text", "Text"), *others)[:2] == [{"untranslated"}, set()]


@given(st.text("%s(){}<>/b$1,. \n&_٣plural", max_size=40))
def test_any_text_has_the_placeholders_tags_and_numbers_of_itself(text):
    assert not by_rule((text, text))[0] - {"untranslated"}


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
    assert len(check(shifted, scorer=bundled, ignore="number").suspects) > 0.9 * len(news)
    assert "shifted" in caplog.text


def test_cut_translations_are_found_in_any_order(bundled, news):
    cut = [(source, target[: len(target) // 2]) for source, target in news if len(source) > 100][:15]
    found = [{s.target for s in check(pairs, scorer=bundled).suspects} for pairs in (news + cut, (news + cut)[::-1])]
    assert found[0] == found[1] and len(found[0] & {target for _, target in cut}) >= 11


def test_negation_and_swapped_labels(bundled):
    pairs = [
        ("The door is not open.", "La puerta está abierta."),
        ("The water is not cold.", "El agua no está fría."),
        ("Water", "Libro"),
        ("Book", "Agua"),
        ("Zorblax", "Casa"),
    ]
    found = {suspect.line: suspect.reason for suspect in check(pairs, scorer=bundled).suspects}
    assert found.pop(1) in ("negation", "meaning") and found == {3: "meaning", 4: "meaning"}
    assert 5 in {suspect.line for suspect in check(pairs, scorer=bundled, min_score=3).suspects}


def test_an_unknown_script_is_counted_and_not_blamed(bundled):
    report = check([("The dog runs in the park", "ᚠᚢᚦ ᚨᚱᚲ ᚷᚹᚺ"), ("Hello %s", "ᚠᚢᚦ")], scorer=bundled)
    assert (report.unreadable, [suspect.reason for suspect in report.suspects]) == (2, ["placeholder"])


def test_the_command_lists_suspects_worst_first(cli):
    status, out, err = cli("check", "--input", SHOP, "--json")
    found = [(suspect["reason"], suspect["line"]) for suspect in json.loads(out)["suspects"]]
    assert (status, found) == (3, [("placeholder", 21), ("number", 24), ("meaning", 27), ("untranslated", 30)])
    assert "4 of 9 entries" in err
    status, out, _ = cli("check", "--input", SHOP, "--ignore", "number", "meaning", "untranslated")
    assert out.splitlines()[::3] == [f"{SHOP}:21: placeholder: lacks %(name)s, adds %(Name)s"]


def test_the_guide_shows_what_is_printed(cli, monkeypatch):
    monkeypatch.chdir(SHOP.parents[2])
    example = Path("docs/translations.md").read_text(encoding="utf-8").partition("```console\n$ stscnngru ")[2]
    command, shown = example.partition("...")[0].split("\n", 1)
    assert cli(*command.split())[1][: len(shown)] == shown


def test_a_baseline_holds_until_the_text_changes(cli, refused, tmp_path):
    path, baseline = tmp_path / "de.csv", tmp_path / "accepted.json"
    arguments = ("check", "--input", path, "--baseline", baseline)
    path.write_text("source,target\nWait 3 days,Warte 4 Tage\n")
    assert "accepted.json" in refused(*arguments)
    assert cli(*arguments, "--update-baseline")[0] == 0
    path.write_text("source,target\nWater,Wasser\nWait 3 days,Warte 4 Tage\n")
    assert cli(*arguments)[:2] == (0, "")
    path.write_text("source,target\nWait 3 days,Warte 5 Tage\n")
    assert cli(*arguments)[0] == 3
    baseline.write_text("[1]")
    assert "not a baseline" in refused(*arguments, "--update-baseline") and baseline.read_text() == "[1]"
    assert "would replace" in refused("check", "--input", path, "--html", path)


def test_the_report_shows_markup_as_text(cli, bundled, tmp_path):
    text = '<script src="x"></script><img src=x> 1'
    for name, value in (("en.json", text), ("de.json", "Hallo")):
        (tmp_path / name).write_text(json.dumps({"<i>key</i>": value}))
    paths = [tmp_path / "en.json", tmp_path / "de.json"]
    assert cli("check", "--input", *paths, "--html", tmp_path / "out.html")[0] == 3
    report, parser, tags, shown = check(paths, scorer=bundled), HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), shown.append
    parser.feed(written := (tmp_path / "out.html").read_text())
    assert written == page(report) and fragment(report) in written
    assert {text, "<i>key</i>"} <= set(shown) and not {"script", "img", "i"} & set(tags)


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        ([("a", "b")], {"ignore": ["style"]}, "the reasons are"),
        ([("a", None)], {}, "not text"),
        ([("a" * 100_001, "b")], {}, "line 1: over the limit"),
        ("missing.po", {}, "no such file"),
    ],
)
def test_bad_calls(bundled, pairs, options, message):
    with pytest.raises(StsError, match=message):
        check(pairs, scorer=bundled, **options)
