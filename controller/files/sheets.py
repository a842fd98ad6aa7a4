"""From a file's bytes to grids of cells. The content says what kind of file it is, since its name often lies."""

import csv
import io
import itertools
import re
import zipfile
from dataclasses import dataclass

import chardet
import python_calamine as calamine

from dialin.controller.errors import Invalid
from dialin.controller.files import limits
from dialin.controller.files.cells import Cell
from dialin.controller.files.spreadsheet import EXPORT_MARK

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_SEPARATORS = [",", ";", "\t", "|"]
_SNIFFED_BYTES = 4096
_DECLARED_SEPARATOR = re.compile(rf'(?:"?sep=|"?{EXPORT_MARK}"?)([,;\t|])')
# The address of a cell with content, where it is past column Z or row 49,999.
_FAR_CELL = re.compile(rb' r="([A-Z]{2,}(?=\d)|[A-Z](?=[5-9]\d{4}|\d{6}))(\d{1,9})"[^<>]*(?<!/)>')
_ROW_OF_CELL = re.compile(rb' r="[A-Z]+(\d{1,9})"')
_PERCENT_FORMAT = re.compile(rb'numFmtId="(?:9|10)"|formatCode="[^"<]*%')


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: list[list[Cell]]  # row 1 first, empty ones included
    separator: str = ""  # of a CSV
    shows_percentages: bool = False  # so a cell that shows 99.5% may hold 0.995


def check_extent(rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for count, limit, what in (
        (rows, limits.MAX_ROWS, "rows"),
        (columns, limits.MAX_COLUMNS, "columns"),
        (cells or rows * columns, limits.MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise Invalid(f"The table has more than {limit:,} {what}. Split it, or clear stray cells far from it.")


def read_sheets(content: bytes) -> list[Sheet]:
    if not content.startswith((_ZIP, _OLD_EXCEL)):
        return [_read_csv(content)]
    try:
        return _read_workbook(content, content.startswith(_ZIP) and _inspect_archive(content))
    except calamine.PasswordError as error:
        raise Invalid("The workbook has a password. Save a copy without one.") from error
    except BaseException as error:
        # A panic in the Rust reader is not an Exception, and its class cannot be imported.
        if isinstance(error, Invalid | KeyboardInterrupt | SystemExit):
            raise
        raise Invalid(f"The workbook is damaged ({error}). Save it again, as .xlsx or CSV.") from error


def _read_csv(content: bytes) -> Sheet:
    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=limits.MAX_FILE_BYTES)["encoding"]
    if encoding is None:
        raise Invalid("This is neither CSV nor an Excel workbook: it holds binary data, such as NUL characters.")
    beginning = content[:_SNIFFED_BYTES].decode(encoding, errors="replace").replace("\0", "")
    if declared := _DECLARED_SEPARATOR.match(beginning):
        separator = declared[1]
    else:
        import clevercsv  # slow to load

        dialect = clevercsv.Sniffer().sniff(beginning, delimiters=_SEPARATORS)
        separator = (dialect and dialect.delimiter) or ","
    check_extent(cells=content.count(separator.encode()) + content.count(b"\n"))  # before they take any memory
    lines = io.TextIOWrapper(io.BytesIO(content), encoding, errors="replace", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[Cell]] = []
    try:
        rows.extend(itertools.islice(reader, limits.MAX_ROWS + 1))  # type: ignore[arg-type]
    except (csv.Error, UnicodeError) as error:
        raise Invalid(f"Row {len(rows) + 1} cannot be read ({error}). Look for a stray quotation mark.") from error
    check_extent(len(rows), max(map(len, rows), default=0))
    return Sheet("", rows, separator)


def _inspect_archive(content: bytes) -> bool:
    """Refuse what would not fit in memory, as the reader fills the whole rectangle up to the furthest cell.

    Returns whether any cell is formatted as a percentage.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = archive.infolist()
        if len(members) > limits.MAX_ARCHIVE_MEMBERS:
            raise Invalid(f"The workbook has more than {limits.MAX_ARCHIVE_MEMBERS:,} parts. Save the one sheet alone.")
        if sum(member.file_size for member in members) > limits.MAX_UNPACKED_BYTES:
            raise Invalid(f"The workbook unpacks to over {limits.MAX_UNPACKED_BYTES // limits.MEGABYTE} MB. Split it.")
        if "xl/workbook.xml" not in archive.namelist():
            raise Invalid("This is an archive, but not an .xlsx workbook. Save it as .xlsx or CSV.")
        percentages = False
        for member in members:
            with archive.open(member) as packed:
                xml = packed.read(member.file_size + 1)  # one that is longer than it claims fails its checksum here
            if member.filename == "xl/styles.xml":
                percentages = bool(_PERCENT_FORMAT.search(xml))
            elif b"sheetData" in xml:
                _check_furthest_cells(xml)
    return percentages


def _check_furthest_cells(xml: bytes) -> None:
    widest = 0
    for cell in _FAR_CELL.finditer(xml):
        column = 0
        for letter in cell[1][:4]:
            column = 26 * column + letter - ord("@")
        widest = max(widest, column)
        check_extent(int(cell[2]), widest)
    if last := _ROW_OF_CELL.match(xml, xml.rfind(b' r="', 0, xml.rfind(b"</c>"))):
        check_extent(int(last[1]), widest)


def _read_workbook(content: bytes, percentages: bool) -> list[Sheet]:
    sheets, cells = [], 0
    with calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        hidden_last = sorted(book.sheets_metadata, key=lambda about: about.visible != calamine.SheetVisibleEnum.Visible)
        for about in hidden_last:
            if about.typ != calamine.SheetTypeEnum.WorkSheet:
                continue
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            height, width = (place + 1 for place in sheet.end or (-1, -1))
            check_extent(height, width)
            if (cells := cells + height * width) > limits.MAX_CELLS:
                raise Invalid(f"The workbook has more than {limits.MAX_CELLS:,} cells. Save the one sheet alone.")
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            sheets.append(Sheet(about.name, [list(map(_cell, row)) for row in rows], shows_percentages=percentages))
    return sheets


def _cell(value: object) -> Cell:
    if isinstance(value, str | float):
        return value
    if isinstance(value, calamine.CellError):
        return value.value
    return float(value) if type(value) is int else str(value)
