"""Finding the table in a workbook, whichever library opened it."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from anchornet.errors import AnchornetError, build_unknown_name_error
from anchornet_plugins.formats._sheets import SAMPLE_ROWS, format_header_cell, select_sheet
from anchornet_plugins.formats.header import check_header, find_header
from anchornet_plugins.formats.numerals import infer_decimal_mark
from anchornet_plugins.formats.protocol import Table, TableRequest

type CellRange = tuple[int, int, int, int]
"""The first column, first row, last column and last row, from 1."""


def read_workbook(
    book: pd.ExcelFile,
    format_name: str,
    titles: Sequence[str],
    sheet: str | None,
    request: TableRequest,
    get_merged_ranges: Callable[[str], list[CellRange]],
) -> Table:
    """Read `sheet`, or else the first of the visible `titles` that holds data."""
    if sheet is not None and sheet not in book.sheet_names:
        raise build_unknown_name_error("sheet", sheet, map(str, book.sheet_names))
    title, cells = select_sheet(
        book, titles if sheet is None else [sheet], format_name, request.verbatim
    )
    merged_ranges = get_merged_ranges(title)
    if cells.empty:
        raise AnchornetError("it is empty; give a table with a header")
    cells.index = pd.Index(cells.index + 1, name="row")
    cells.columns = pd.Index([int(column) + 1 for column in cells.columns])
    # Until the header is found, a title merged across the columns must stay one cell.
    _expand_merged_ranges(
        cells, [(left, first, left, last) for left, first, _, last in merged_ranges]
    )
    rows = [
        list(map(format_header_cell, row)) for row in cells.iloc[:SAMPLE_ROWS].to_numpy().tolist()
    ]
    header_index = find_header(rows)
    header_row = cells.index[header_index]
    if ends := [last for _, first, _, last in merged_ranges if first <= header_row < last]:
        header_index = min(int((cells.index <= max(ends)).sum()), len(rows)) - 1
    _expand_merged_ranges(
        cells, [r for r in merged_ranges if r[0] < r[2] and r[1] > cells.index[header_index]]
    )
    if not (request.verbatim or request.transposed):
        check_header(
            rows[header_index], rows[header_index + 1 :], f"row {cells.index[header_index]}"
        )
    frame = cells.iloc[header_index + 1 :].infer_objects().set_axis(rows[header_index], axis=1)
    remarks = [f"sheet {title!r} of {len(titles)}"] if len(titles) > 1 else []
    if header_index:
        remarks.append(f"skipped {header_index} rows above the header")
    sample = frame.iloc[:SAMPLE_ROWS].to_numpy().ravel().tolist()
    texts = (cell.strip() for cell in sample if isinstance(cell, str))
    decimal = request.decimal or infer_decimal_mark(texts)
    return Table(
        frame, decimal=decimal or ".", remarks=tuple(remarks), is_decimal_known=bool(decimal)
    )


def _expand_merged_ranges(cells: Any, ranges: list[CellRange]) -> None:
    """Copy each range's value from its first cell, the only one that a workbook stores."""
    for left, first, right, last in ranges:
        if first in cells.index and left in cells.columns:
            cells.loc[first:last, left:right] = cells.at[first, left]
