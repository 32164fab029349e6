"""Excel workbooks."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from anchornet.errors import AnchornetError, require_extra
from anchornet.registry import option
from anchornet_plugins.formats._edges import EdgeListMixin
from anchornet_plugins.formats.protocol import Table, TableRequest

if TYPE_CHECKING:
    import pandas as pd

    from anchornet_plugins.formats._workbook import CellRange

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384

_MERGED_RANGE = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
# A formula whose value is the empty string has the type "str".
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


@attrs.frozen
class Excel(EdgeListMixin):
    """Tables and edge lists in a sheet of a workbook."""

    name = "xlsx"
    suffixes = (".xlsx", ".xlsm")

    sheet: str | None = option(None, "The sheet to read, if not the first that holds a table.")

    def read_table(self, path: Path, request: TableRequest) -> Table:
        import pandas as pd

        from anchornet_plugins.formats._workbook import read_workbook

        with pd.ExcelFile(path, engine="openpyxl") as book:
            titles = [s.title for s in book.book.worksheets if s.sheet_state == "visible"]
            return read_workbook(
                book,
                self.name,
                titles,
                self.sheet,
                request,
                lambda title: _scan_sheet(book.book[title]),
            )

    def write_table(self, frame: pd.DataFrame, path: Path) -> None:
        import openpyxl
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

        if len(frame) > MAX_ROWS or frame.shape[1] > MAX_COLUMNS:
            raise AnchornetError(
                f"a sheet holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns; write CSV"
            )
        rows = [list(map(str, frame.columns))]
        rows += frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        for text in {value for row in rows for value in row if isinstance(value, str)}:
            if ILLEGAL_CHARACTERS_RE.search(text):
                raise AnchornetError(f"a sheet cannot hold the text {text!r}; write CSV")
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet(self.sheet or "anchornet")

        def build_cell(value: Any) -> Any:
            if value is None or isinstance(value, int):
                return value
            # By default, openpyxl stores =1+1 as a formula and rounds numbers to 16 digits.
            typed_cell = WriteOnlyCell(sheet, str(value))
            typed_cell.data_type = "n" if isinstance(value, float) and math.isfinite(value) else "s"
            return typed_cell

        for row in rows:
            sheet.append([build_cell(value) for value in row])
        book.save(path)


@attrs.frozen
class Xls:
    """Tables in the workbooks of Excel 97-2003. Needs the extra 'xls'."""

    name = "xls"
    suffixes = (".xls",)

    sheet: str | None = option(None, "The sheet to read, if not the first that holds a table.")

    def read_table(self, path: Path, request: TableRequest) -> Table:
        import pandas as pd

        from anchornet_plugins.formats._delimited import read_delimited_table
        from anchornet_plugins.formats._workbook import read_workbook

        with path.open("rb") as file:
            # Many pipelines give tab-separated text the suffix .xls.
            if file.read(2) not in (b"\xd0\xcf", b"PK"):
                return read_delimited_table(path, request, None)
        calamine = require_extra("python_calamine", "xls")
        with pd.ExcelFile(path, engine="calamine") as book:
            workbook: Any = book.book

            def get_merged_ranges(title: str) -> list[CellRange]:
                sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
                ranges = sheet.merged_cell_ranges or []
                return [(x0 + 1, y0 + 1, x1 + 1, y1 + 1) for (y0, x0), (y1, x1) in ranges]

            visible = calamine.SheetVisibleEnum.Visible
            titles = [s.name for s in workbook.sheets_metadata if s.visible == visible]
            return read_workbook(book, self.name, titles, self.sheet, request, get_merged_ranges)


def _scan_sheet(sheet: Any) -> list[CellRange]:
    """Return the merged ranges, and reject formulas without values. Streaming hides both."""
    from openpyxl.utils import range_boundaries

    pending = b""
    with sheet._get_source() as source:
        while batch := source.read(1 << 20):
            rows, _, pending = (pending + batch).rpartition(b"</row>")
            if b"<f" in rows and (match := _UNCALCULATED.search(rows)):
                raise AnchornetError(
                    f"cell {match[1].decode()} has a formula that was never calculated; open the "
                    "workbook in a spreadsheet program and save it"
                )
    ranges: list[Any] = [range_boundaries(ref.decode()) for ref in _MERGED_RANGE.findall(pending)]
    return ranges
