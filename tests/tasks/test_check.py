"""Checking translations. The sentences and their faults are model-written."""

import json
import random
import re
import shutil
import subprocess
from bisect import bisect
from dataclasses import astuple
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru import StsError, check
from modeling_stscnngru.catalogues import read_catalogue
from modeling_stscnngru.catalogues.entry import Entry
from modeling_stscnngru.corpora import jobs
from modeling_stscnngru.tasks.check.markup import parse_pair
from modeling_stscnngru.tasks.check.report_html import fragment, page
from modeling_stscnngru.tasks.check.rules import rule_faults

SHOP = Path(__file__).parents[2] / "docs/examples/shop.de.po"


def by_rule(*pairs, **fields):
    entries = [Entry(*pair, source_language="en", **fields) for pair in pairs]
    return [set(rule_faults(entry, *parse_pair(entry))) for entry in entries]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%s has %d files", "%2$d Dateien hat %1$s"),
        ("{} of {}", "{1} の {0}"),
        ("Hello {{ name }}", "Hallo {{name}}"),
        ("50% off, 100%% sure", "50%ige Ermäßigung, 100 %% sicher"),
        ("a 5% discount", "ein 5%-iger Rabatt"),
        ("at 2:15 pm", "à 14h15"),
        ("at 2:15 pm", "14時15分"),
        (
            "{n, plural, one {# file} other {# files}} in {folder}",
            "{n, plural, one {Eine} other {{n} Dateien}} in {folder}",
        ),
        ("No, no, no!", "Nein, nein, nein!"),
        ("We wash", "Nous nous lavons"),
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
        ("Page %1", "Seite 1%", "placeholder"),
        ("%s: %m", "%d: %m", "placeholder"),
        ("%lld rows", "%d Zeilen", "placeholder"),
        ("%(n)d%% done", "%(n)d% fertig", "placeholder"),
        ("Hi {name}", "Hallo { name }", "placeholder"),
        ("Hi %{name}", "Hallo %{Name}", "placeholder"),
        ("{n, plural, other {# files}}", "{n, plural, andere {# Dateien}}", "placeholder"),
        ("{n, plural, other {# files}}", "{n, plural, other {# Dateien}", "placeholder"),
        ("{n, plural, other {# files}}", "{n, plural, other {Dateien}}", "placeholder"),
        ("{n, plural, other {# files}} of {name}", "{n, plural, other {# fichiers}} d'{name}", "placeholder"),
        ("{n, plural, other {# files}} in {folder}", "{n, plural, other {# Dateien}} in {Ordner}", "placeholder"),
        ("{n, plural, other {# by {who}}}", "{n, plural, one {Eins} other {# von {who}}}", "placeholder"),
        ("{g, select, female {Her} other {Their}}", "{g, select, weiblich {Ihr} other {Deren}}", "placeholder"),
        ("Thank you", "Danke danke danke danke danke danke", "loop"),
        ("Thank you", "谢谢谢谢谢谢谢谢", "loop"),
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
    assert by_rule(("%d file", "Eine Datei"), ("One file", "%d Datei"), only_count=1, plural="%d files") == [set()] * 2
    renamed = ("%(name)s has %(count)d file", "%(Name)s hat eine Datei")
    nameless = (renamed[0], "Er hat %(count)d Datei, nur eine")
    assert by_rule(renamed, nameless, only_count=1, plural=renamed[0] + "s") == [{"placeholder"}] * 2
    assert by_rule(("%d file", "Datei"), ("%d file", "Eine %s Datei"), only_count=1) == [{"placeholder"}] * 2
    assert by_rule(("%d of %d selected", "لا شيء محدد"), only_count=0) == [set()]


def test_a_copied_label_is_untranslated_if_its_language_does_not_use_the_word():
    assert by_rule(("Save", "Save"), ("Text", "Text"), language="de") == [{"untranslated"}, set()]
    assert by_rule(("Save all the files.", "Save all the files."), ("Save", ""), language="en_GB") == [set()] * 2


def test_icu_needs_the_plural_forms_of_the_language():
    source = "{n, plural, one {# file} other {# files}}"
    short, whole = (f"{{n, plural, =1 {{plik}} {more} other {{# pliku}}}}" for more in ("", "few {# a} many {# b}"))
    assert by_rule((source, short), (source, whole), language="pl") == [{"plural"}, set()]
    assert by_rule((source, short), language="fr") == [{"plural"}]  # its "one" also serves 0


def test_the_flag_of_an_entry_decides_its_syntax():
    turned = ("%s has %d", "%2$d hat %1$s")
    assert [by_rule(turned, syntaxes=(name,)) for name in ("c", "python")] == [[set()], [{"placeholder"}]]
    assert by_rule(("Use %s or {name}", "Nimm %s oder {Name}"), syntaxes=("c",)) == [set()]
    assert by_rule(("Type %d here", "Hier tippen"), syntaxes=("no-c",)) == [set()]
    elided = ("From {name}", "D'{name}")
    assert [by_rule(elided, syntaxes=(name,)) for name in ("json", "python-brace")] == [[{"placeholder"}], [set()]]


PIECES = {
    "c": "%s %d %i %u %x %ld %lld %zu %f %Lf %c %p %m %% %5.2f %*d %.*s %1$s %2$d %2$s %hd %<PRIu64>".split(),
    "python": "%s %d %r %f %x %% %*d %(a)s %(a)d %(b)s %(b).1f %(n)d".split(),
    "python-brace": "{} {0} {1} {a} {b} {a.b} {a[0]} {a:>3} {a!r} {{ }}".split(),
}


def mutations(syntax, count):
    """Seeded sources, each with a translation in which a placeholder or a character may have changed."""
    rng = random.Random(syntax)
    for number in range(count):
        pieces = rng.choices(PIECES[syntax], k=rng.randint(1, 3))
        source = " w ".join(pieces)
        pieces[rng.randrange(len(pieces))] = rng.choice([*PIECES[syntax], "", "", pieces[0]])
        target = " v ".join(pieces) if number % 2 else source
        at = rng.randrange(len(target) + 1)
        target = target if number % 3 else target[:at] + rng.choice(["", " ", "%", "{", "1"]) + target[at + 1 :]
        yield source + " end", target + " ein Ende"


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("syntax", PIECES)
def test_whatever_msgfmt_rejects_is_listed(tmp_path, syntax):
    lines = [
        'msgid ""',
        r'msgstr "Content-Type: text/plain; charset=UTF-8\nPlural-Forms: nplurals=2; plural=n != 1;\n"',
    ]
    starts = []
    for number, (source, target) in enumerate(mutations(syntax, 1200)):
        lines += ["", f"#, {syntax}-format"]
        starts.append(len(lines))
        lines += [f'msgctxt "{number}"', f'msgid "{source}"']
        plural = [f'msgid_plural "{source}s"', f'msgstr[0] "{target}"', f'msgstr[1] "{source}n"']
        lines += plural if number % 5 == 0 else [f'msgstr "{target}"']
    (path := tmp_path / "de.po").write_text("\n".join(lines) + "\n")
    command = ["msgfmt", "--check-format", "-o", tmp_path / "de.mo", path]
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    rejected = {bisect(starts, int(line)) - 1 for line in re.findall(r"de.po:(\d+):", errors)}
    entries = [entry for entry in read_catalogue([path]) if "placeholder" in rule_faults(entry, *parse_pair(entry))]
    assert len(rejected) > 200
    assert [lines[starts[n] + 1 : starts[n] + 4] for n in rejected - {int(e.key.split("[")[0]) for e in entries}] == []


class Anything(int):
    b = property(lambda self: self)

    def __getitem__(self, key):
        return self


@pytest.mark.parametrize("syntax", ["python", "python-brace"])
def test_whatever_python_cannot_format_is_listed(syntax):
    def formats(text, values):
        try:
            if syntax == "python":
                return bool(text % values)
            return bool(text.format(**values) if isinstance(values, dict) else text.format(*values))
        except (ValueError, TypeError, LookupError, AttributeError):
            return False

    one = Anything(1)
    supplies = [*((one,) * n for n in range(7)), {"a": one}, {"b": one}, dict.fromkeys("abn", one)]
    crashes = [
        pair
        for pair in mutations(syntax, 1200)
        if (values := next((each for each in supplies if formats(pair[0], each)), None)) is not None
        and not formats(pair[1], values)
    ]
    assert len(crashes) > 100
    assert [pair for pair in crashes if "placeholder" not in by_rule(pair, syntaxes=(syntax,))[0]] == []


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
