"""The index that a server searches: a copy in memory, which follows the file."""

import logging
import os
import threading

from ..errors import StsError, first_line
from ..retrieval.index import Index
from ..scoring.scorer import Scorer

log = logging.getLogger(__name__)


class ServedIndex:
    """Not mapped, because whoever copies a file over a mapped one kills the process."""

    def __init__(self, path: str, scorer: Scorer) -> None:
        self._path = path
        self._scorer = scorer
        self._lock = threading.Lock()
        self._tried = self._state()
        self._index = self._loaded()
        self._stale = False

    def current(self) -> tuple[Index, bool]:
        """The last good index that the file held, and whether the file has since become unusable."""
        with self._lock:
            if (state := self._state()) != self._tried:
                self._tried = state
                self._stale = True
                try:
                    self._index = self._loaded()
                except (StsError, MemoryError) as error:
                    log.warning("%s; still serving the %s rows read before", first_line(error), f"{len(self._index):,}")
                else:
                    self._stale = False
                    log.info("%s has changed; serving its %s rows", self._path, f"{len(self._index):,}")
            return self._index, self._stale

    def _state(self) -> tuple[int, ...]:
        """With the time of any change, so that mended permissions earn another try."""
        try:
            status = os.stat(self._path)
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _loaded(self) -> Index:
        """Damage, or another model's vectors, fail now and not at each request."""
        index = Index.open(self._path, scorer=self._scorer, in_memory=True)
        index.verify()
        index.snapshot(self._scorer, whole=True)
        return index
