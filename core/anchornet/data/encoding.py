"""Validating an imputer's output and converting it to a dataset's codes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from anchornet.arrays import FloatArray
from anchornet.data.variable import Variable
from anchornet.errors import AnchornetError, build_unknown_name_error, format_list

if TYPE_CHECKING:
    import pandas as pd


def encode_imputed_table(
    table: pd.DataFrame | FloatArray, variables: Sequence[Variable]
) -> FloatArray:
    """Return `table` as codes. Kernels index by them, so an invalid one raises an error."""
    values = table if isinstance(table, np.ndarray) else _encode_frame(table, variables)
    level_counts = np.array([len(variable.levels) for variable in variables])
    has_levels = level_counts > 0
    is_invalid = np.any(np.isinf(values), axis=0)
    codes = values[:, has_levels]
    is_out_of_range = (codes < 0) | (codes >= level_counts[has_levels])
    is_invalid[has_levels] = (is_out_of_range | (codes > np.floor(codes))).any(axis=0)
    if is_invalid.any():
        raise AnchornetError(
            f"{variables[int(is_invalid.argmax())].name!r} was imputed with an impossible value; "
            "return finite numbers, and in an array the index of each level"
        )
    return values


def _encode_frame(frame: pd.DataFrame, variables: Sequence[Variable]) -> FloatArray:
    values = np.empty(frame.shape, order="F")
    for index, variable in enumerate(variables):
        if variable.name not in frame:
            raise build_unknown_name_error("column", variable.name, map(str, frame))
        column = frame[variable.name]
        if variable.continuous and column.dtype.kind in "iufb":
            values[:, index] = column.to_numpy(np.float64, na_value=np.nan)
        else:
            cell_indices, cells = column.factorize()
            codes = [_encode_cell(cell, variable) for cell in cells.tolist()]
            values[:, index] = np.array([*codes, np.nan])[cell_indices]
    return values


def _encode_cell(cell: object, variable: Variable) -> float:
    if cell in variable.levels:
        return variable.levels.index(cell)
    # An imputer may return the level 1 as "1", or the level "1" as 1.0.
    key, level_keys = _normalise_cell(cell), list(map(_normalise_cell, variable.levels))
    if variable.continuous and isinstance(key, float):
        return key
    if key in level_keys:
        return level_keys.index(key)
    expected = f"one of its levels ({format_list(variable.levels)})" if level_keys else "a number"
    raise AnchornetError(f"{variable.name!r} was imputed with {cell!r}, which is not {expected}")


def _normalise_cell(cell: object) -> float | str:
    try:
        return float(str(cell))
    except ValueError:
        return str(cell)
