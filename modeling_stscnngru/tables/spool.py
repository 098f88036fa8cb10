"""Batches that are kept for later, on disk once they outgrow the room that they are given."""

import pickle
import sys
import tempfile
import weakref
from collections.abc import Iterator
from functools import cached_property
from typing import IO

from ..errors import StsError
from .cells import ARROW, Column
from .table import Batch

FREE_BYTES = 32 << 20
"""Held in memory, besides the room that the batches bring."""


def size_of(column: Column) -> int:
    return column.get_total_buffer_size() if isinstance(column, ARROW) else sum(map(sys.getsizeof, column))


class Spool:
    def __init__(self) -> None:
        self._batches: list[Batch | int] = []
        """Each, or where it starts in the file."""
        self._room = FREE_BYTES

    @cached_property
    def _file(self) -> IO[bytes]:
        """Only this process can open it, and it goes when the process does."""
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def add(self, batch: Batch, room: int) -> None:
        self._room += room
        if (size := sum(map(size_of, batch.columns))) <= self._room:
            self._room -= size
            return self._batches.append(batch)
        try:
            self._batches.append(self._file.tell())
            pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise StsError(
                f"{tempfile.gettempdir()}: cannot hold the table's other columns: {error.strerror}; set TMPDIR"
            ) from None

    def __iter__(self) -> Iterator[Batch]:
        for batch in self._batches:
            if isinstance(batch, Batch):
                yield batch
            else:
                self._file.seek(batch)
                yield pickle.load(self._file)
