"""Reads rows from a Parquet file."""

import glob
from collections.abc import Iterator
from itertools import count, islice
from typing import Any

from sparqlmine.sources.files.data_file import DataFile
from sparqlmine.sources.files.table import SAMPLE_ROWS, Row

_READ = "read_parquet(?, hive_partitioning = false, binary_as_string = true)"
"""DuckDB would otherwise take a folder `type=train` for a column's value, and escape the bytes of
strings that are not marked as text."""
_AS_TEXT = f"SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '') FROM {_READ}"


class ParquetTable:
    """Like a `Table`, whose first row holds the names of the columns."""

    description, separator, by_lines, has_header = "Parquet", "\t", False, True

    def __init__(self, file: DataFile) -> None:
        if file.member or not file.path.is_file():
            raise file.error(None, "Parquet cannot be read from an archive or a pipe. Unpack it")
        self.file = file

    @property
    def sample(self) -> list[Row]:
        return list(islice(self.rows(), SAMPLE_ROWS))

    def rows(self) -> Iterator[Row]:
        import duckdb

        numbers = count(1)
        config: dict[str, Any] = {"autoinstall_known_extensions": False}
        try:
            with self.file.unchanged(), duckdb.connect(config=config) as connection:
                texts = connection.execute(_AS_TEXT, [glob.escape(str(self.file.path.resolve()))])
                yield 0, [column[0] for column in texts.description]
                while rows := texts.fetchmany(SAMPLE_ROWS):
                    yield from ((next(numbers), list(row)) for row in rows)
        except duckdb.Error as error:
            raise self.file.error(None, str(error).partition("\n")[0]) from None
