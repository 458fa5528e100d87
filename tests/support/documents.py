"""Writes small Office files and PDFs."""

import io

import docx
import openpyxl
import pypdf
from pypdf.generic import DictionaryObject, NameObject, StreamObject


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def word(path):
    document = docx.Document()
    document.add_heading("Entregas")
    document.add_paragraph("Entregamos no Kilamba às terças.")
    document.add_paragraph().add_run("Garantia").bold = True
    document.add_paragraph("É de dois anos.")
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Produto", "Preço", "Mesa oval", "90000"], strict=True):
        cell.text = text
    document.save(path)


def pdf(*pages, password=None):
    """Each page is a list of lines."""
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica", "/Encoding": "/WinAnsiEncoding"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for lines in pages:
        page, content = writer.add_blank_page(600, 800), StreamObject()
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
        )
        content.set_data(
            f"BT /F 10 Tf 14 TL 40 760 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET".encode("cp1252")
        )
        page.replace_contents(content)
    if password:
        writer.encrypt(password, algorithm="AES-128")
    writer.write(file := io.BytesIO())
    return file.getvalue()
