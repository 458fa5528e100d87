"""Reads text, Markdown, CSV, XLSX, DOCX and PDF files as headings, paragraphs and tables, within limits."""

import csv
import io
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, datetime, time
from itertools import islice
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from akira.memory.knowledge.passages import Block, Heading, Table
from akira.state.errors import InputError
from akira.state.inputs import encoding_of, storable

MOST_UNPACKED = 50_000_000
"""The bytes of XML in an XLSX or DOCX file, which is a ZIP archive."""
MOST_CHARACTERS = 10_000_000
MOST_PAGES = 2000
MOST_COLUMNS = 200
SAMPLED_ROWS = 500
SEPARATORS = ";\t,|"
"""Of two that fit a file equally, the earlier is taken: a comma may be a decimal one."""
NEEDS_EXTRA = 'reading it needs an extra: pip install "akira-memory[documents]"'
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_FORMULA_WITHOUT_VALUE = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
_CURRENCY = re.compile(r'\[\$([^]-]+)[^]]*\]|"([^"]+)"|(R\$|[$€£])')

Advance = Callable[[float], object]
"""Is told which share of the file has been read."""


def read(name: str, content: bytes, advance: Advance) -> list[Block]:
    """Raises InputError with the cause, but not the file's name."""
    reader = READERS[name[name.rfind(".") :].lower()]
    if not content:
        raise InputError("is empty")
    try:
        blocks, size = [], 0
        for block in reader(content, advance):
            blocks.append(block)
            if (size := size + _size(block)) > MOST_CHARACTERS:
                raise InputError(f"holds more than {MOST_CHARACTERS:,} characters; split it")
    except ImportError:
        raise InputError(NEEDS_EXTRA) from None
    except InputError:
        raise
    except Exception as error:  # the libraries raise whatever their parsers meet
        raise InputError(f"is damaged, or is not what its name says ({type(error).__name__})") from None
    return blocks


def _size(block: Block) -> int:
    if isinstance(block, Table):
        return sum(len(cell) + 1 for row in block.rows for cell in row)
    return len(block.text if isinstance(block, Heading) else block)


def _decoded(content: bytes) -> str:
    try:
        text = content.decode(encoding_of(content, "cp1252"))
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text or content.startswith((b"PK\3\4", b"%PDF")):
        raise InputError("is not text; save it as UTF-8, or under the ending of its format")
    return re.sub(r"\r\n?", "\n", text).removeprefix("\ufeff").rstrip("\x1a")


def _prose(content: bytes, advance: Advance) -> Iterator[Block]:
    """Plain text is read as Markdown too, for its underlined headings. Everything else stays as it was typed."""
    text = _decoded(content)
    lines = text.split("\n")
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "inline"])
    for node in SyntaxTreeNode(parser.parse(text)).children:
        start, end = node.map or (0, 0)
        if node.type == "heading" and end - start <= 2:
            yield Heading(int(node.tag[1]), node.children[0].content)
        elif node.type == "table":
            rows = (row for part in node.children for row in part.children)
            yield Table([[cell.children[0].content for cell in row.children] for row in rows])
        elif node.type != "hr":
            yield "\n".join(lines[start:end])


def _csv(content: bytes, advance: Advance) -> Iterator[Block]:
    text = re.sub(r"(?m)^```\w*$", "", _decoded(content)).lstrip("\n")  # as when it was copied from a chat
    declared = re.match(r'"?sep=(.)"?\n', text, re.IGNORECASE)

    def rows(separator: str) -> Iterator[list[str]]:
        body = io.StringIO(text[declared.end() :] if declared else text)
        return csv.reader(body, delimiter=separator, skipinitialspace=True)

    def fit(separator: str) -> int:
        widths = Counter(len(row) for row in islice(rows(separator), SAMPLED_ROWS) if len(row) > 1)
        return max(widths.values(), default=0)

    separator = declared[1] if declared else max(SEPARATORS, key=fit)
    table = list(rows(separator))
    _refuse_shifted_cells(table, separator, first_line=2 if declared else 1)
    yield Table(table)


def _refuse_shifted_cells(table: list[list[str]], separator: str, first_line: int) -> None:
    """A separator inside a value, as in 7,50, would put a part of it under the next column's name."""
    filled = [(line, row) for line, row in enumerate(table, first_line) if any(map(str.strip, row[1:]))]
    if any(len(cell) > 2000 and cell.count("\n") > 20 for row in table for cell in row):
        raise InputError("has a quotation mark that is never closed")
    named = max((len(row) for _, row in filled[:2] if not any(map(str.isdigit, "".join(row)))), default=None)
    for line, row in filled if named else ():
        if any(map(str.strip, row[named:])):
            raise InputError(
                f"row {line} has more cells than there are columns; put a value with {separator!r} in quotes"
            )


def _checked_archive(content: bytes) -> zipfile.ZipFile:
    if content.startswith(_COMPOUND_FILE):
        raise InputError("has a password, or is in Office's old format; save it again without either")
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED:
        raise InputError(f"expands to more than {MOST_UNPACKED // 1_000_000} MB; split it")
    return archive


def _xlsx(content: bytes, advance: Advance) -> Iterator[Block]:
    """What is hidden in a workbook, such as a column of costs, was not meant for customers."""
    import openpyxl

    archive = _checked_archive(content)
    for name in (each for each in archive.namelist() if each.startswith("xl/worksheets/")):
        if found := _FORMULA_WITHOUT_VALUE.search(archive.read(name)):
            raise InputError(f"the formula in {found[1].decode()} has no value yet; open the file and save it again")
    book = openpyxl.load_workbook(io.BytesIO(content), data_only=True, keep_links=False)
    tables = [
        (sheet.title, rows) for sheet in book.worksheets if sheet.sheet_state == "visible" and (rows := _cells(sheet))
    ]
    for title, rows in tables:
        yield from [Heading(1, title)] * (len(tables) > 1)
        yield Table(rows)


def _cells(sheet: Any) -> list[list[str]]:
    hidden = {n for each in sheet.column_dimensions.values() if each.hidden for n in range(each.min, each.max + 1)}
    # `iter_rows` would make a cell for every place up to the last one that has a colour.
    cells = {place: _as_shown(cell) for place, cell in sheet._cells.items() if cell.value is not None}
    for merged in sheet.merged_cells.ranges:  # a category that spans several rows holds for each
        if value := cells.get((merged.min_row, merged.min_col)):
            cells |= {(row, merged.min_col): value for row in range(merged.min_row, merged.max_row + 1)}
    columns = sorted({column for _, column in cells} - hidden)
    if len(columns) > MOST_COLUMNS:
        raise InputError(f"has more than {MOST_COLUMNS} columns")
    # A filter hides rows too, and those still count.
    rows = [
        row
        for row in sorted({row for row, _ in cells})
        if sheet.auto_filter.ref or not sheet.row_dimensions[row].hidden
    ]
    return [[cells.get((row, column), "") for column in columns] for row in rows]


def _as_shown(cell: Any) -> str:
    """With the percent sign, currency or leading zeros that its format gives it, and with no thousands' separator."""
    value, style = cell.value, cell.number_format.partition(";")[0]
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, date | time):
        return value.isoformat("minutes") if isinstance(value, time) else value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(storable(str(value)))
    if "%" in style:
        return f"{value * 100:.10g}%"
    decimals = re.search(r"0\.(0+)", style)
    number = f"{value:.{len(decimals[1])}f}" if decimals else f"{value:.15g}".zfill(len(style) * (set(style) == {"0"}))
    currency = _CURRENCY.search(style.replace("\\", ""))
    return f"{number} {next(filter(None, currency.groups())).strip()}".strip() if currency else number


def _docx(content: bytes, advance: Advance) -> Iterator[Block]:
    import docx
    from docx.text.paragraph import Paragraph

    _checked_archive(content)
    document = docx.Document(io.BytesIO(content))
    styles = {style.style_id: style.name or "" for style in document.styles}
    margins = (each for section in document.sections for each in (section.header, section.footer))
    yield from dict.fromkeys(
        line.text for each in margins if not each.is_linked_to_previous for line in each.paragraphs
    )
    for part in document.iter_inner_content():
        if not isinstance(part, Paragraph):
            yield Table([[cell.text for cell in row.cells] for row in part.rows])
        elif not part.text.strip():
            continue
        elif marked := re.fullmatch(r"Title|Heading (\d)", styles.get(part._p.style or "", "")):
            yield Heading(int(marked[1] or 0) + 1, " ".join(part.text.split()))
        else:
            is_bold = part.runs and all(run.bold for run in part.runs if run.text.strip())
            yield f"**{part.text.strip()}**" if is_bold and "\n" not in part.text else part.text


def _pdf(content: bytes, advance: Advance) -> Iterator[Block]:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # it warns of every flaw that it has overcome
    try:
        reader = pypdf.PdfReader(io.BytesIO(content))
        count = len(reader.pages)
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise InputError("is locked with a password; save a copy without one") from None
    if count > MOST_PAGES:
        raise InputError(f"has more than {MOST_PAGES:,} pages; split it")
    without_text = 0
    for number, page in enumerate(reader.pages, 1):
        text = storable(page.extract_text())
        if (without_text := without_text + (not text.strip())) > count / 2:
            raise InputError("has pictures of pages and no text, as a scan has; run it through text recognition (OCR)")
        yield re.sub(r"(?<![.!?:\d]) *\n(?=[a-zà-ÿ])", " ", text)  # lines that the page's width broke
        advance(number / count)


READERS: dict[str, Callable[[bytes, Advance], Iterator[Block]]] = {
    **dict.fromkeys((".txt", ".md", ".markdown"), _prose),
    **dict.fromkeys((".csv", ".tsv"), _csv),
    ".xlsx": _xlsx,
    ".docx": _docx,
    ".pdf": _pdf,
}
