"""`check` on files: glossaries, baselines and reports."""

import json
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

from modeling_stscnngru import StsError, check
from modeling_stscnngru.tasks.check.report_html import fragment, page

SHOP = Path(__file__).parents[3] / "docs/examples/shop.de.po"


def test_a_second_translation_is_a_warning(cli, tmp_path):
    (tmp_path / "a.csv").write_text("source,target\nThe car,Das Auto\nThe car,Der Wagen\nThe car,das Auto.\n")
    status, out, _ = cli("check", "--input", tmp_path / "a.csv", "--ignore", "meaning", "--json")
    assert (status, [(each["line"], each["reason"]) for each in json.loads(out)["warnings"]]) == (
        0,
        [(3, "inconsistent")],
    )


TBX = """<martif><text><body><termEntry>
<langSet xml:lang="en"><tig><term>book</term></tig></langSet>
<langSet xml:lang="de"><tig><term>Buch</term></tig>
<tig><term>Heft</term><termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig></langSet>
<langSet xml:lang="fr"><tig><term>livre</term></tig></langSet></termEntry></body></text></martif>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.tbx", TBX), ("a.csv", "book,Buch\nbook club,Lesekreis\n"), ("a.csv", "id;en;fr;de\n1;book;livre;Buch\n")],
)
def test_a_glossary(bundled, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    pairs = [("Two books", "Zwei Bücher"), ("A cook book", "Ein Kochbuch"), ("Booking", "Termin"), ("Books", "Hefte")]
    report = check(pairs, scorer=bundled, glossary=tmp_path / name, language="de", min_score=0)
    assert [(s.line, s.detail) for s in report.suspects] == [(4, '"book" should be "Buch"')]


def test_a_folder_gives_one_report_and_one_baseline(cli, refused, tmp_path, monkeypatch):
    android = '<resources>\n<string name="a">{}</string></resources>'
    files = {
        "locale/en/LC_MESSAGES/a.po": 'msgid "Water"\nmsgstr ""\n',
        "locale/de/LC_MESSAGES/a.po": 'msgid "Water: %s"\nmsgstr "Wasser:\\n::error::x\x01"\n',
        "res/values/strings.xml": android.format("Water: %1$s"),
        "res/values-pt-rBR/strings.xml": android.format("Água: %1$d"),
        "res/values-night/strings.xml": android.format("Dark"),
        "web/en.json": '{"a": "Water", "b": "Milk"}',
        "web/es.json": '{"a": "Agua"}',
        "web/package.json": "[]",
        "node_modules/x/de.po": "not ours",
    }
    monkeypatch.chdir(tmp_path)
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content, encoding="utf-8")
    status, out, err = cli("check", "--input", ".", "--json", "--junit", "report.xml", "--html", "report.html")
    found = [(s["language"], s["file"], s["reason"]) for s in json.loads(out)["suspects"]]
    assert found == [
        ("de", "locale/de/LC_MESSAGES/a.po", "placeholder"),
        ("es", "web/es.json", "empty"),
        ("pt-BR", "res/values-pt-rBR/strings.xml", "placeholder"),
    ]
    assert status == 3 and "es: 1 suspect of 2" in err
    assert [suite.get("failures") for suite in ElementTree.parse("report.xml").getroot()] == ["1", "0", "1", "1"]
    lines = cli("check", "--input", "locale/de/LC_MESSAGES/a.po", "res", "--github")[1].splitlines()
    assert len(lines) == 2 and lines[1].startswith(
        "::error file=res/values-pt-rBR/strings.xml,line=2,title=placeholder::"
    )
    assert "would replace" in refused("check", "--input", ".", "--junit", "res/values/strings.xml")
    assert "found no translations" in refused("check", "--input", "res/values-night")
    arguments = ("check", "--input", ".", "--baseline", "accepted.json")
    assert cli(*arguments, "--update-baseline")[0] == cli(*arguments)[0] == 0
    Path("web/fr.json").write_text('{"a": "Eau"}')  # what was accepted in Spanish is not in French
    assert cli(*arguments)[0] == 3


def test_a_baseline_of_the_first_release_holds_for_every_language(bundled, tmp_path):
    (path := tmp_path / "old.json").write_text('{"accepted": [{"source": "Wait 3 days", "target": "Warte 4 Tage"}]}')
    report = check([("Wait 3 days", "Warte 4 Tage")], scorer=bundled, baseline=path, language="de")
    assert (report.suspects, report.accepted) == ([], 1)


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
    assert {text, "1 <i>key</i>"} <= set(shown) and not {"script", "img", "i"} & set(tags)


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
