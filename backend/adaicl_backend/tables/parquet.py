"""Parquet, through pyarrow."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from adaicl_backend.errors import AdaICLError
from adaicl_backend.json_type import Json
from adaicl_backend.tables.columns import TEXT, Columns, as_text
from adaicl_backend.tables.records import Record, named_twice

_READ_ROWS, _GROUP_ROWS = 1024, 8192
_BUFFER_BYTES = 2**20  # without a buffer, pyarrow reads a whole row group, however large


def describe_parquet(path: Path, source: object) -> tuple[Columns, int]:
    """Its columns and its number of rows, without reading them."""
    with _opened(path, source) as file:
        schema = file.schema_arrow
        if twice := next((name for name in schema.names if schema.names.count(name) > 1), None):
            raise named_twice(source, twice)
        # The codes of a dictionary column need not suit the rows of other files.
        kinds = (one.value_type if pa.types.is_dictionary(one) else one for one in schema.types)
        return dict(zip(schema.names, kinds, strict=True)), file.metadata.num_rows


def class_names(path: Path, source: object) -> dict[str, list[str]]:
    """What the numbers in each column stand for, in a file that Hugging Face's datasets wrote."""
    with (
        _opened(path, source) as file,
        suppress(LookupError, TypeError, ValueError, AttributeError),
    ):
        features = json.loads(file.schema_arrow.metadata[b"huggingface"])["info"]["features"]
        # A list of classes is described as a list, or as a feature within the feature.
        inner = {
            n: f[0] if isinstance(f, list) else f.get("feature", f) for n, f in features.items()
        }
        return {n: one["names"] for n, one in inner.items() if one.get("_type") == "ClassLabel"}
    return {}


def read_parquet(path: Path, source: object) -> Iterator[Record]:
    with _opened(path, source) as file:
        batches = file.iter_batches(_READ_ROWS, use_threads=False)
        for number, row in enumerate(chain.from_iterable(map(_rows, batches)), 1):
            place = f"{source}, row {number}"
            if isinstance(row, Exception):
                yield Record(place, {}, f"{place} cannot be read ({row})")
            else:
                yield Record(place, row)


def _rows(batch: pa.RecordBatch) -> list[Json | Exception]:
    """A row can hold broken UTF-8, or a date that Python does not have."""
    try:
        return list(batch.to_pylist())
    except (ValueError, OverflowError) as error:
        if len(batch) == 1:
            return [error]
    return [row for at in range(len(batch)) for row in _rows(batch.slice(at, 1))]


@contextmanager
def _opened(path: Path, source: object) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            yield file
    except pa.ArrowException as error:
        cause = str(error).partition("\n")[0]
        raise AdaICLError(f"{source} cannot be read as Parquet: {cause}") from None


def write_parquet(file: BinaryIO, columns: Columns, rows: Iterable[Json]) -> None:
    schema, rows = pa.schema([(_encodable(n), kind) for n, kind in columns.items()]), iter(rows)
    with pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _GROUP_ROWS)):
            arrays = [_array([row.get(n) for row in group], kind) for n, kind in columns.items()]
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def _array(cells: Sequence[Any], kind: pa.DataType) -> pa.Array:
    if kind == TEXT:
        cells = [text and _encodable(text) for text in map(as_text, cells)]
    elif pa.types.is_floating(kind):
        cells = [None if cell is None else float(cell) for cell in cells]
    elif pa.types.is_timestamp(kind):
        cells = [datetime.combine(one, time()) if type(one) is date else one for one in cells]
    return pa.array(cells, kind, from_pandas=not pa.types.is_nested(kind))  # NaN is missing


def _encodable(text: str) -> str:
    """Half an emoji becomes the escape that JSON has for it."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
