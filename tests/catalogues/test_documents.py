"""Reading documents as headings and paragraphs."""

import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_stscnngru.catalogues.documents import plain_paragraphs, read_document
from modeling_stscnngru.catalogues.documents.markup import html_paragraphs
from modeling_stscnngru.errors import StsError

EXPECTED = [
    ("Tea & café", True),
    ("Run make tea, then wait.", False),
    ("Hot", False),
    ("Cold", False),
    ("A note.", False),
]
MARKDOWN = """---
title: Ignored
---
Tea &amp; café {#tea}
===

![A badge](a.svg) <!-- A comment. -->

:::tip
Run `make tea`,
[then](https://example.org) **wait**.[^1]
:::

```sh
echo Code.
```

| Hot | Cold |
|---|---|
| `make ice` | 12 |

[^1]: A note.
"""
HTML = """<!DOCTYPE html><meta charset="ISO-8859-1"><style>p { color: red }</style><script>say("<p>No.")</script>
<h1>Tea &amp;<br>café<a class="headerlink" href="#tea">¶</a></h1><div hidden><div>No.</div>No.</div><![odd]>
<p>Run <code>make tea</code>,<br>then <b>wa</b>it.<pre>echo Code.</pre>
<ul><li>Hot<br>Cold<li><code>make ice</code></ul>A note."""
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:compatibility"'


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(content, style="Normal"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{content}</w:p>'


def save_docx(path, body, prologue=""):
    styles = {"berschrift1": "heading 1", "Verzeichnis1": "toc 1", "Quelle": "Source Code", "Fest": "HTML Code"}
    listed = "".join(f'<w:style w:styleId="{key}"><w:name w:val="{name}"/></w:style>' for key, name in styles.items())
    listed += '<w:style w:styleId="Mine"><w:basedOn w:val="berschrift1"/></w:style>'
    relations = "".join(f'<Relationship Type="x/{part}" Target="{part}.xml"/>' for part in ("styles", "footnotes"))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("word/document.xml", f"{prologue}<w:document {W}><w:body>{body}</w:body></w:document>")
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{relations}</Relationships>")
        archive.writestr("word/styles.xml", f"<w:styles {W}>{listed}</w:styles>")
        archive.writestr("word/footnotes.xml", f"<w:footnotes {W}>{paragraph(run('A note.'))}</w:footnotes>")
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", MARKDOWN.encode()),
        ("a.MD", MARKDOWN.replace("\n", "\r\n").encode("utf-16")),
        ("a.htm", HTML.encode("cp1252")),
    ],
    ids=["markdown", "markdown from Windows", "html"],
)
def test_markup_and_code_are_left_out(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_document(tmp_path / name) == EXPECTED


def test_a_word_document_reads_as_it_is_shown(tmp_path):
    code = '<w:rStyle w:val="Fest"/>'
    box = f"<w:txbxContent>{paragraph(run('Cold'))}</w:txbxContent>"
    changes = (
        f"<w:moveFrom>{run('Moved')}</w:moveFrom><w:del><w:r><w:br/></w:r></w:del><w:ins>{run(', then wa')}</w:ins>"
    )
    field = "<w:r><w:instrText>PAGEREF x</w:instrText></w:r>"
    body = [
        paragraph(run("Tea 1"), "Verzeichnis1"),
        paragraph(run("Tea &amp; café"), "Mine"),
        paragraph(run("Run ") + run("make tea", code) + changes + field + run("No", "<w:vanish/>") + run("it.")),
        paragraph(run("echo Code."), "Quelle"),
        f"<w:tbl><w:tr><w:tc>{paragraph(run('Hot'))}{paragraph(run('make ice', code))}</w:tc></w:tr></w:tbl>",
        paragraph(f"<w:r><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:r>"),
    ]
    assert read_document(save_docx(tmp_path / "a.docx", "".join(body))) == EXPECTED


def test_bad_word_documents(tmp_path):
    (tmp_path / "text.docx").write_text("Tea")
    for path, cause in [
        (tmp_path / "text.docx", "text.docx: not a .docx"),
        (tmp_path / "absent.docx", "No such file"),
        (save_docx(tmp_path / "cut.docx", "<w:p>"), "damaged"),
        (save_docx(tmp_path / "entity.docx", "", '<!DOCTYPE a [<!ENTITY b "c">]>'), "entities"),
    ]:
        with pytest.raises(StsError, match=cause):
            read_document(path)


def test_a_line_is_a_paragraph_unless_the_text_is_wrapped():
    assert plain_paragraphs("We met\nAnna.\n \nBye") == [("We met\nAnna.", False), ("Bye", False)]
    assert [text[:5] for text, _ in plain_paragraphs("Title\n" + "Words go on. " * 20)] == ["Title", "Words"]


@given(st.lists(st.sampled_from(["<", ">", "<![", "<!--", "<p", "</", "&#", "<br>", "<pre>", "<h1>", "'", "a", " "])))
def test_broken_html_gives_clean_paragraphs(pieces):
    assert all(text and text == " ".join(text.split()) for text, _ in html_paragraphs("".join(pieces)))
