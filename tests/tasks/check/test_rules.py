"""The faults that `check` finds with no model."""

import random
import re
import shutil
import subprocess
from bisect import bisect

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.catalogues import read_catalogue
from modeling_stscnngru.catalogues.entry import Entry
from modeling_stscnngru.tasks.check.markup import parse_pair
from modeling_stscnngru.tasks.check.rules import rule_faults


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
