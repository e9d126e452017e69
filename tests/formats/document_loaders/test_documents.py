import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fpdf import FPDF

from nnre_allennlp import InputError
from nnre_allennlp.cli import main
from nnre_allennlp.formats import ReadOptions, Report, write_documents
from nnre_allennlp.formats.parsing import zip_files
from nnre_allennlp.formats.reading import estimate_text_count, read_texts
from tests.support.documents import build_relation_document

EXPECTED = "Staff\n\nZoë Okoro joined Northwind in May.\n\nTom Baker\n\nLisa Grant"
EXPECTED += "\n\nName\tFirm\n\nOmar\tAcme"
HTML = """<html><head><meta charset="{encoding}"><title>Tab</title><style>p {{ }}</style></head>
<body><nav>Home</nav><script>alert("Ada")</script><!-- note --><h1>Staff</h1>
<p>Zoë <b>Oko</b>ro joined
Northwind&nbsp;in May.<p hidden>Hidden<p style="display: none">Hidden
<ul><li>Tom Baker<li><p>Lisa Grant</ul>
<table><tr><th>Name<th>Firm<tr><td><p>Omar<td>Acme</table>"""
MARKDOWN = """---
title: Tab
---
# Staff
[Zoë Okoro](okoro.html) joined
**Northwind** in May.
```
code()
```
- Tom Baker
- Lisa Grant

| Name | Firm |
|---|---|
| Omar | Acme |
"""


def read_all(path):
    return list(read_texts(path, ReadOptions(), Report()))


def write_pdf(path, pages, password=None):
    pdf = FPDF()
    pdf.set_font("helvetica")
    if password:
        pdf.set_encryption(password, password)
    for paragraphs in pages:
        pdf.add_page()
        for paragraph in paragraphs:
            pdf.multi_cell(0, 6, paragraph, new_x="LMARGIN")
    pdf.output(path)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252", "utf-16"])
def test_html_yields_visible_text(tmp_path, encoding):
    (path := tmp_path / "page.html").write_text(HTML.format(encoding=encoding), encoding)
    assert [(d.id, d.text) for d in read_all(path)] == [("page", EXPECTED)]


def test_html_accepts_deep_nesting(write):
    assert read_all(write("deep.html", "<div>" * 3000 + "Ada"))[0].text == "Ada"


@pytest.mark.parametrize("source", [MARKDOWN, "\ufeff" + MARKDOWN.replace("\n", "\r\n")])
def test_markdown_yields_rendered_text(write, source):
    assert read_all(write("notes.md", source))[0].text == EXPECTED


def test_docx_yields_body_with_changes_accepted(tmp_path):
    document = docx.Document()
    document.add_heading("Staff")
    paragraph = document.add_paragraph("Zoë Okoro joined ")._p
    for tag, text in ("moveFrom", "Acme"), ("ins", "Northwind in May."):
        paragraph.append(
            parse_xml(f"<w:{tag} {nsdecls('w')}><w:r><w:t>{text}</w:t></w:r></w:{tag}>")
        )
    for name in "Tom Baker", "Lisa Grant":
        document.add_paragraph(name, style="List Bullet")
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Name", "Firm", "Omar", "Acme"], strict=True):
        cell.text = text
    document.save(tmp_path / "memo.docx")
    assert read_all(tmp_path / "memo.docx")[0].text == EXPECTED


def test_pdf_joins_wrapped_lines_and_records_pages(tmp_path):
    paragraph = " ".join(["Ada Okoro Joined Northwind Traders In May."] * 6)
    path = write_pdf(tmp_path / "report.pdf", [["Staff", paragraph], [], ["Tom", "Lisa", "3"]])
    (document,) = read_all(path)
    assert document.text == f"Staff\n\n{paragraph}\n\nTom\n\nLisa"
    assert document.extra["nnre_pages"] == [0, *[document.text.index("Tom")] * 2]


def test_unreadable_files_become_error_records(tmp_path, write):
    write_pdf(tmp_path / "a.pdf", [[]])
    write_pdf(tmp_path / "b.pdf", [["Ada"]], password="secret")
    write("c.docx", "not a zip")
    (tmp_path / "d.xlsx").write_bytes(b"\xd0\xcf\x11\xe0")
    (tmp_path / "e.txt").write_bytes(b"Zo\xeb")
    write("f.txt", "Ada left.")
    *errors, last = read_all(tmp_path)
    reasons = ["no text layer", "encrypted", "as DOCX", "encrypted", "--encoding"]
    assert all(r in d.extra["error"] for r, d in zip(reasons, errors, strict=True))
    assert last.text == "Ada left."


def test_ids_distinguish_files_with_equal_stems(tmp_path, write):
    write("memo.md", "Ada")
    write("memo.txt", "Tom")
    assert [document.id for document in read_all(tmp_path)] == ["memo.md", "memo.txt"]
    assert estimate_text_count([tmp_path], ReadOptions()) == 2


def test_corpus_directory_skips_documents(tmp_path, write, read):
    write("README.md", "About this corpus.")
    write("train.jsonl", [{"text": "Ada", "entities": []}])
    assert [document.text for document in read(tmp_path)] == ["Ada"]


def test_zip_yields_members_and_names_errors(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "pile.zip", "w") as archive:
        archive.writestr("../a.txt", "Ada left.")
        archive.writestr("b.pdf", "damaged")
        archive.writestr("c.zip", "nested")
        archive.writestr("__MACOSX/._a.txt", "metadata")
    text, damaged, nested = read_all(path)
    assert (text.id, text.text, text.location) == ("pile/a", "Ada left.", f"{path}/a.txt")
    assert damaged.extra["error"].startswith(f"{path}/b.pdf: ")
    assert "within another" in nested.extra["error"]


def test_zip_refuses_oversized_contents(tmp_path, monkeypatch, read):
    monkeypatch.setattr(zip_files, "MAX_UNCOMPRESSED_SIZE", 99)
    with zipfile.ZipFile(path := tmp_path / "pile.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", "a" * 100)
    with pytest.raises(InputError, match="expands to 100 bytes"):
        read(path)


def test_directory_skips_exported_facts(tmp_path, write):
    write("documents/memo.txt", "Ada left.")
    write_documents([build_relation_document()], predictions := tmp_path / "predictions.jsonl")
    for suffix in "jsonl", "csv", "xlsx", "html":
        assert main(["facts", str(predictions), "-o", f"{tmp_path}/documents/facts.{suffix}"]) == 0
    assert [document.text for document in read_all(tmp_path / "documents")] == ["Ada left."]
