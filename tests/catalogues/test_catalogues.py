"""Translators' formats, against what their specifications say the files mean."""

import gzip
import json
import plistlib
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru import StsError
from modeling_stscnngru.catalogues import read_catalogue
from modeling_stscnngru.sources import open_table
from modeling_stscnngru.tables.reader import ReadOptions
from modeling_stscnngru.tables.table import PAIR


@pytest.fixture
def read(tmp_path):
    def run(encoding="utf-8", **files):
        paths = [tmp_path / name.replace("_", ".") for name in files]
        for path, content in zip(paths, files.values(), strict=True):
            content = json.dumps(content) if isinstance(content, dict) else content
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_catalogue(paths, encoding))

    return run


def keyed(entries):
    return [(entry.key, entry.source, entry.target) for entry in entries]


PO = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\n"
"Language: pl\n"
"Plural-Forms: nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2);\n"

msgctxt "month"
msgid "May"
msgstr "Maj"

#, fuzzy
msgid ""
"Say \"yes\"\n"
"now"
msgstr "Powiedz"

msgid "One file"
msgid_plural "%d files"
msgstr[0] "Jeden plik"
msgstr[1] "%d pliki"
msgstr[2] "%d plików"

#~ msgid "Old"
#~ msgstr "Stary"
"""


@pytest.mark.parametrize(
    "content",
    [
        PO.replace("CHARSET", "UTF-8"),
        "\ufeff" + PO.replace("\n", "\r\n"),
        PO.replace("CHARSET", "ISO-8859-2").encode("iso-8859-2"),
    ],
    ids=["plain", "windows", "latin-2"],
)
def test_gettext(read, content):
    entries = read(a_po=content)
    assert keyed(entries) == [
        ("month", "May", "Maj"),
        ("", 'Say "yes"\nnow', "Powiedz"),
        ("[0]", "One file", "Jeden plik"),
        ("[1]", "%d files", "%d pliki"),
        ("[2]", "%d files", "%d plików"),
    ]
    assert [entry.line for entry in entries] == [7, 11, 17, 17, 17]
    assert [(entry.fuzzy, entry.only_count) for entry in entries[1:4]] == [(True, None), (False, 1), (False, None)]


def test_a_form_that_serves_many_counts_translates_the_plural(read):
    header = 'msgid ""\nmsgstr "Plural-Forms: nplurals=1; plural=0;\\n"\n\n'
    (entry,) = read(a_po=header + 'msgid "A file"\nmsgid_plural "%d files"\nmsgstr[0] "%d 件"\n')
    assert (entry.source, entry.only_count) == ("%d files", None)


def test_xliff_1(read):
    entries = read(
        a_xlf="""<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file target-language="de"><body>
<trans-unit id="1" resname="save"><source>Save <g id="b">all</g> &amp; go<ph id="2">{\\par}</ph></source>
  <target state="needs-review-translation"><mrk mtype="seg"><g id="b">Alles</g> sichern</mrk></target>
  <alt-trans><source>No</source><target>Nein</target></alt-trans></trans-unit>
<group translate="no"><trans-unit id="2"><source>Acme</source></trans-unit></group>
<trans-unit id="3"><source><![CDATA[a < b]]></source></trans-unit></body></file></xliff>"""
    )
    assert keyed(entries) == [
        ("save", 'Save <g id="b">all</g> & go<ph id="2"/>', '<g id="b">Alles</g> sichern'),
        ("3", "a < b", ""),
    ]
    assert [(entry.line, entry.language, entry.fuzzy) for entry in entries] == [(2, "de", True), (6, "de", False)]


def test_xliff_2(read):
    entries = read(
        a_xliff="""<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="fr">
<file id="f"><unit id="u"><notes><note>Greeting</note></notes>
<segment><source>Hi <ph id="1"/>.</source><target>Salut <ph id="1"/>.</target></segment>
<ignorable><source> </source></ignorable>
<segment><source><pc id="2">Bye</pc></source><target>Adieu</target></segment></unit></file></xliff>"""
    )
    assert keyed(entries) == [
        ("u[1]", 'Hi <ph id="1"/>.', 'Salut <ph id="1"/>.'),
        ("u[2]", '<pc id="2">Bye</pc>', "Adieu"),
    ]
    assert [(entry.line, entry.language) for entry in entries] == [(3, "fr"), (5, "fr")]


TMX = """<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="EN"/><body><tu tuid="7">
<tuv xml:lang="ja"><seg>猫</seg></tuv>
<tuv xml:lang="en-GB"><prop type="x">no</prop><seg><bpt i="1" x="1">&lt;b&gt;</bpt>Cat<ept i="1"/></seg></tuv>
<tuv xml:lang="es"><seg>Gato</seg></tuv></tu></body></tmx>""".encode("utf-16")


def test_tmx(read):
    entries, source = read(a_tmx=TMX), '<bpt id="1"/>Cat<ept/>'
    assert keyed(entries) == [("7[ja]", source, "猫"), ("7[es]", source, "Gato")]
    assert [(entry.line, entry.language) for entry in entries] == [(3, "ja"), (5, "es")]
    assert read(a_tmx_gz=gzip.compress(TMX)) == entries


def test_json_is_paired_by_key(read, caplog):
    source = {"menu": {"open": "Open", "tips": ["Drag"]}, "n_one": "A cat", "n_other": "Cats", "new": "New", "size": 3}
    target = {"n_few": "Koty", "n_other": "Kotów", "menu": {"tips": ["Ciągnij"], "open": "Otwórz"}, "old": "Stary"}
    assert keyed(read(en_json=source, pl_json=target)) == [
        ("menu.open", "Open", "Otwórz"),
        ("menu.tips.0", "Drag", "Ciągnij"),
        ("n_other", "Cats", "Kotów"),
        ("n_one", "Cats", ""),
        ("n_many", "Cats", ""),
        ("new", "New", ""),
        ("n_few", "Cats", "Koty"),
    ]
    assert "'old'" in caplog.text


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ({"hi": {"message": "Hello", "description": "A greeting"}}, {"hi": {"message": "Hola"}}),
        ({"@@locale": "en", "hi": "Hello", "@hi": {"description": "A greeting"}}, {"@@locale": "es", "hi": "Hola"}),
        ({"en": {"hi": "Hello"}}, {"es": {"hi": "Hola"}}),
    ],
)
def test_notes_and_wrappers_in_json_are_not_messages(read, source, target):
    assert keyed(read(en_json=source, es_json=target)) == [("hi", "Hello", "Hola")]


def test_missing_plural_forms_and_line_breaks(read):
    entries = read(a_po=PO.replace('msgstr[2] "%d plików"\n', "").replace('"Maj"', r'"Maj\n"'))
    assert [(entry.key, entry.faults[0][0]) for entry in entries if entry.faults] == [
        ("month", "syntax"),
        ("[2]", "plural"),
    ]


def test_each_segment_of_xliff_1_is_an_entry(read):
    marked = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    unit = f"<source>Hi. Bye.</source><seg-source>{marked.format('Hi.', 'Bye.')}</seg-source>"
    entries = read(
        a_xlf=f'<xliff><trans-unit id="u">{unit}<target>{marked.format("Hallo.", "")}</target></trans-unit></xliff>'
    )
    assert keyed(entries) == [("u[1]", "Hi.", "Hallo."), ("u[2]", "Bye.", "")]


def test_android(read):
    source = r"""<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
<string name="app" translatable="false">Acme</string><string name="alias">@string/app</string>
<string name="hi">It\'s <b><xliff:g id="who">%1$s</xliff:g></b></string>
<plurals name="n"><item quantity="one">A cat</item><item quantity="other">%d cats</item></plurals></resources>"""
    target = r"""<resources><string name="hi">C'est\u00a0%1$s</string>
<plurals name="n"><item quantity="other">"%d chats d'ici"</item></plurals></resources>"""
    entries = read(en_xml=source, fr_xml=target)
    assert keyed(entries) == [
        ("hi", "It's <b>%1$s</b>", "C'est\xa0%1$s"),
        ("n.other", "%d cats", "%d chats d'ici"),
        ("n.one", "%d cats", ""),
    ]
    assert [(entry.line, list(dict(entry.faults))) for entry in entries] == [(1, ["syntax"]), (2, []), (2, ["plural"])]


def test_apple(read):
    source = '/* "no" = "x"; */\n"hi" = "Say \\"hi\\"; //"; // note\nbye = "Bye";'
    entries = read(en_strings=source, de_strings='bye="Tsch\\U00fcs";\n"hi" = "Hallo";'.encode("utf-16"))
    assert keyed(entries) == [("hi", 'Say "hi"; //', "Hallo"), ("bye", "Bye", "Tschüs")] and entries[0].line == 2
    rules = [{"n": {"NSStringLocalizedFormatKey": "%#@v@", "v": {"other": text}}} for text in ("%d cats", "%d 匹")]
    entries = read(en_stringsdict=plistlib.dumps(rules[0]), ja_stringsdict=plistlib.dumps(rules[1]))
    assert keyed(entries) == [("n", "%#@v@", "%#@v@"), ("n.v.other", "%d cats", "%d 匹")]
    forms = {form: {"stringUnit": {"value": text}} for form, text in (("one", "Un gato"), ("other", "%lld gatos"))}
    strings = {"%lld cats": {"localizations": {"es": {"variations": {"plural": forms}}}}, "Dog": {}}
    entries = read(a_xcstrings={"sourceLanguage": "en", "strings": strings})
    assert {entry[:2] for entry in entries} == {("Dog", ""), ("%lld cats", "Un gato"), ("%lld cats", "%lld gatos")}


def test_rails(read):
    source = "en:\n  base: &base\n    yes: Yes\n  form:\n    <<: *base\n    order:\n    - :day\n"
    entries = read(a_yml=source, b_yml="no:\n  base:\n    yes: Ja\n  form: {yes: Jo}\n")
    assert keyed(entries) == [("base.yes", "Yes", "Ja"), ("form.yes", "Yes", "Jo")]
    assert [(entry.line, entry.language) for entry in entries] == [(3, "no"), (4, "no")]


def srt(*cues):
    return "".join(
        f"{n}\r\n00:{start // 60:02}:{start % 60:02},000 --> 00:{end // 60:02}:{end % 60:02},000\r\n{text}\r\n\r\n"
        for n, (start, end, text) in enumerate(cues, 1)
    )


def test_subtitles_are_paired_by_time(read):
    source = srt((1, 5, "<i>Come in</i>\r\nand sit."), (6, 7, "Oh."), (8, 10, "Tea?"))
    target = """WEBVTT

one
00:01.100 --> 00:03.000 align:start
Entra

NOTE checked

two
00:03.000 --> 00:05.200
<v Ana>y siéntate.

00:07.900 --> 00:10.100
¿Té?

00:12.000 --> 00:13.000
Fin
"""
    assert keyed(read(en_srt=source, es_vtt=target)) == [
        ("0:00:01.100", "Come in and sit.", "Entra y siéntate."),
        ("0:00:06.000", "Oh.", ""),
        ("0:00:07.900", "Tea?", "¿Té?"),
        ("0:00:12.000", "", "Fin"),
    ]


def test_a_number_on_the_last_line_of_a_cue_is_kept(read):
    target = "WEBVTT\n\n00:01.000 --> 00:02.000\nSala\n12\n\n00:03.000 --> 00:04.000\nAño\n1984\n"
    entries = read(en_srt=srt((1, 2, "Room\r\n12"), (3, 4, "Year\r\n1984")), es_vtt=target)
    assert [entry[:2] for entry in entries] == [("Room 12", "Sala 12"), ("Year 1984", "Año 1984")]


@given(st.lists(st.sets(st.integers(0, 40), min_size=2), min_size=2, max_size=2))
def test_every_cue_is_in_one_entry_in_order(read, cuts):
    sides = [[(start, end, f"w{start}") for start, end in pairwise(sorted(times))] for times in cuts]
    entries = read(a_srt=srt(*sides[0]), b_srt=srt(*sides[1]))
    for side, cues in enumerate(sides):
        assert " ".join(entry[side] for entry in entries).split() == [text for _, _, text in cues]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a_po": 'msgid "a"\nmsgstr "b"\nstray\n'}, "a.po, line 3: not valid gettext"),
        ({"a_po": PO.encode("iso-8859-2")}, "--encoding"),
        ({"a_po": PO, "b_po": PO}, "give it alone"),
        ({"a_tmx": '<!DOCTYPE tmx [<!ENTITY a "b">]><tmx>&a;</tmx>'}, "entities"),
        ({"a_tmx": "<tmx>\n<body>\n</tmx>"}, "line 3: not valid XML: mismatched tag"),
        ({"a_tmx": "<tmx><body>"}, "not valid XML"),
        ({"a_tmx": "<tmx>" + "<hi>" * 200}, "nested over 100"),
        ({"a_xlf": "<html/>"}, "neither XLIFF nor TMX"),
        ({"a_json": '{\n"a": "b",\n}', "b_json": {}}, "a.json, line [23]: not JSON"),
        ({"a_json": {"a": "b"}, "b_json": {"c": "d"}}, "no key in common"),
        ({"a_strings": '"a" = "b";\n"c" = "d"', "b_strings": ""}, "a.strings, line 2"),
        ({"a_stringsdict": "<plist>", "b_stringsdict": ""}, "not a stringsdict"),
        ({"a_xcstrings": {"strings": 1}}, "not a string catalogue"),
        ({"a_yml": "en:\n  a: [\n", "b_yml": ""}, "a.yml, line 3: not YAML"),
        ({"a_yml": "en: &a [*a, *a]", "b_yml": ""}, "aliases|too deeply"),
        ({"a_srt": srt((1, 2, "Hi"))}, "give two files"),
        ({"a_srt": srt((1, 2, "Hi")), "b_srt": "Hola"}, "b.srt: no subtitles"),
        ({"a_srt": srt((1, 2, "Hi"), (3, 4, "Bye")).replace("04,000", "4"), "b_srt": ""}, "a.srt, line 6"),
    ],
)
def test_faults_are_named(read, files, message):
    with pytest.raises(StsError, match=message):
        read(**files)


def test_a_catalogue_is_a_table_of_pairs(tmp_path):
    (tmp_path / "a.tmx").write_bytes(TMX)
    table = open_table(tmp_path / "a.tmx", PAIR, ReadOptions())
    (batch,) = table.batches()
    assert (list(batch.numbers), table.texts(batch, table.find(PAIR)[1])) == ([3, 5], ["猫", "Gato"])
    assert read_catalogue([tmp_path / "a.csv"]) is read_catalogue([tmp_path / "a.json"]) is None
