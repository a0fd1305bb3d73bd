"""Which files a folder or a pattern stands for, and the pieces in which they are read."""

import glob
import os
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import parquet

from tradeoff.base.errors import TradeoffError, listing
from tradeoff.base.names import natural_order
from tradeoff.io.compressed import MOST_UNPACKED
from tradeoff.io.parquet import is_parquet, types_explained
from tradeoff.io.pieces import Piece, blocks, columns_of, row_groups
from tradeoff.io.table import failures_named

_TABLES = {".parquet", ".parq", ".pq", ".csv", ".tsv"}
_PACKED = {".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip"}
_NO_KEY = "__HIVE_DEFAULT_PARTITION__"  # the folder of the rows whose key is empty
_OPENING_BYTES = 1_000
_BYTES_A_CELL = 8


class File(NamedTuple):
    name: str  # as messages give it
    keys: dict[str, str]  # the cells that its folders give all its rows, as in year=2024


class Listing(NamedTuple):
    files: list[File]
    others: list[str]  # files in the folder that are taken for no part of the table


def files_of(data: str) -> Listing | None:
    """None if it names one file that is read whole, or nothing."""
    if os.path.isfile(data):
        return Listing([File(data, {})], []) if _is_large_parquet(data) else None
    if folder := os.path.isdir(data):
        root, pattern = PurePath(data), os.path.join(glob.escape(data), "**")
    elif glob.has_magic(data):
        root, pattern = next(p for p in PurePath(data).parents if not glob.has_magic(str(p))), data
    else:
        return None
    matches = glob.glob(os.path.expanduser(pattern), recursive=True)
    root = PurePath(os.path.expanduser(root))
    matches += [each for match in matches if not folder for each in _below(match)]
    paths = [PurePath(each) for each in sorted(sorted(set(matches)), key=natural_order)]
    paths = [each for each in paths if not os.path.isdir(each) and _is_data(each.relative_to(root))]
    if not paths:
        raise TradeoffError(f"{data} {'holds' if folder else 'matches'} no file.")
    others = []
    if folder and any(map(_is_table, paths)):
        others = [each for each in paths if each.suffix and not _is_table(each)]
    files = [
        File(str(each), keys_in(each.relative_to(root))) for each in paths if each not in others
    ]
    return Listing(files, list(map(str, others)))


def _below(path: str) -> list[str]:
    return glob.glob(os.path.join(glob.escape(path), "**", "*"), recursive=True)


def _is_data(path: PurePath) -> bool:
    """Warehouses start the names of their own notes with an underscore, as in _SUCCESS."""
    return not any(part.startswith("_") and "=" not in part for part in path.parts)


def _is_table(path: PurePath) -> bool:
    unpacked = path.with_suffix("") if path.suffix.lower() in _PACKED else path
    return unpacked.suffix.lower() in _TABLES


def keys_in(path: PurePath) -> dict[str, str]:
    pairs = (unquote(part).split("=", 1) for part in path.parent.parts if "=" in part)
    return {key: "" if cell == _NO_KEY else cell for key, cell in pairs}


def _opening(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(_OPENING_BYTES)


def _is_large_parquet(path: str) -> bool:
    """Whether it would unpack to more than a compressed file may."""
    with failures_named(path):
        if not is_parquet(_opening(path)):
            return False
        with types_explained():
            facts = parquet.read_metadata(path)
    stored = sum(facts.row_group(k).total_byte_size for k in range(facts.num_row_groups))
    return bool(max(stored, facts.num_rows * facts.num_columns * _BYTES_A_CELL) > MOST_UNPACKED)


def pieces_of(files: list[File]) -> list[tuple[File, Piece]]:
    """In order. What the files' first and last bytes show to be wrong is refused at once."""
    openings = {}
    for file in files:
        with failures_named(file.name):
            if not (opening := _opening(file.name)):
                raise TradeoffError("It is empty. Delete it, or write it again.")
        openings[file.name] = opening
    typed = [
        name
        for name, opening in openings.items()
        if is_parquet(opening) or PurePath(name).suffix.lower() == ".parquet"
    ]
    if not typed:
        return [(f, b) for f in files for b in blocks(_absolute(f.name), openings[f.name])]
    if texts := sorted(set(openings) - set(typed)):
        raise TradeoffError(
            f"{typed[0]} is Parquet, and {texts[0]} is not. Give a pattern that matches one kind, "
            "such as 'folder/*.parquet'."
        )
    schema, sizes = _footers(typed)
    return [(f, p) for f in files for p in row_groups(_absolute(f.name), sizes[f.name], schema)]


def _absolute(name: str) -> str:
    """A cluster's workers have working directories of their own."""
    return str(Path(name).absolute())


def _footers(names: list[str]) -> tuple[pa.Schema, dict[str, list[int]]]:
    """Types that hold every file's cells, and the rows of each file's row groups."""
    schema, sizes = pa.schema([]), {}
    for name in names:
        with failures_named(name), types_explained(), parquet.ParquetFile(name) as file:
            own, facts = columns_of(file), file.metadata
            sizes[name] = [facts.row_group(k).num_rows for k in range(facts.num_row_groups)]
            if len(schema):
                refuse_other_columns(own.names, schema.names, names[0])
                own = pa.schema([_common(own.field(each.name), each, names[0]) for each in schema])
            schema = own
    return schema, sizes


def _common(field: pa.Field, earlier: pa.Field, first: str) -> pa.Field:
    """Numbers of different widths go together, as does text whether or not it is coded."""
    pair = [earlier, field]
    if pa.types.is_dictionary(earlier.type) != pa.types.is_dictionary(field.type):
        pair = [each.with_type(getattr(each.type, "value_type", each.type)) for each in pair]
    try:
        return pa.unify_schemas([pa.schema([f]) for f in pair], promote_options="permissive")[0]
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        raise TradeoffError(
            f"Column '{field.name}' has the type {field.type} there, but {earlier.type} in the "
            f"files before it, from {first}. Write them all with one type."
        ) from None


def refuse_other_columns(own: list[str], expected: list[str], first: str) -> None:
    differences = {
        "lacks": [name for name in expected if name not in own],
        "also has": [name for name in own if name not in expected],
    }
    if said := [f"{what} {listing(names)}" for what, names in differences.items() if names]:
        raise TradeoffError(
            f"Its columns are not those of {first}: it {', and '.join(said)}. Make them alike, or "
            "give a pattern that leaves it out."
        )
