"""Choosing the sheet of a workbook that holds the data."""

import datetime
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from anchornet.errors import AnchornetError, format_list, format_option

SAMPLE_ROWS = 60

_NOTES_TITLE = re.compile(
    r"read.?me|explanations?|notes?|info(rmation)?|about|cover|contents|legend|key|code.?book|(data.?)?dictionary",
    re.IGNORECASE,
)


def select_sheet(
    book: pd.ExcelFile, titles: Sequence[str], format_name: str, is_verbatim: bool
) -> tuple[str, Any]:
    """Return the title and cells of the first table, or of the one that it is a dictionary of."""
    ranked = sorted(titles, key=lambda title: bool(_NOTES_TITLE.fullmatch(title)))
    for index, title in enumerate(ranked):
        cells = _read_cells(book, title)
        if min(cells.shape) <= 1:
            continue
        if is_verbatim or not _is_mostly_text(cells):
            break
        others = {other: _read_cells(book, other, SAMPLE_ROWS) for other in ranked[index + 1 :]}
        described = [other for other in others if _lists_headers(cells, others[other])]
        if len(described) > 1:
            raise AnchornetError(
                f"the sheet {title!r} describes the columns of {format_list(described)}; "
                f"choose one with {format_option('data_format')}, "
                f"as in '{format_name}:sheet={described[0]}'"
            )
        if described:
            return described[0], _read_cells(book, described[0])
        has_later_data = any(_count_numbers(other) > other.size / 4 for other in others.values())
        if not (has_later_data and _is_prose(cells)):
            break
    return title, cells


def format_header_cell(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    return "" if value is None or value != value else str(value).strip()


def _read_cells(book: pd.ExcelFile, title: str, row_count: int | None = None) -> Any:
    cells = pd.read_excel(book, title, header=None, dtype=object, na_filter=False, nrows=row_count)
    return cells.replace("", None).dropna(how="all").dropna(how="all", axis=1)


def _is_mostly_text(cells: pd.DataFrame) -> bool:
    """A sheet of samples may list the headers of a transposed matrix, but its labels repeat."""
    body = cells.iloc[1:SAMPLE_ROWS]
    word_counts = body.map(lambda cell: cell if isinstance(cell, str) else None).nunique()
    return bool((word_counts > 0.7 * body.count().clip(lower=len(body) / 2)).sum() >= 2)


def _is_prose(cells: pd.DataFrame) -> bool:
    body = cells.iloc[1:SAMPLE_ROWS]
    has_sentence = body.map(lambda cell: str(cell).count(" ") > 2).any(axis=None)
    return bool(has_sentence) and not _count_numbers(body)


def _lists_headers(cells: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Return whether the first columns of `cells` name the columns of `other`."""
    names = set(map(format_header_cell, cells.iloc[:, :3].to_numpy().ravel())) - {""}
    return any(
        len(names.intersection(map(format_header_cell, row)))
        > max(1, min(len(row), len(cells) - 1) / 2)
        for row in other.iloc[:10].to_numpy().tolist()
    )


def _count_numbers(cells: pd.DataFrame) -> int:
    return sum(isinstance(cell, int | float) and cell == cell for cell in cells.to_numpy().ravel())
