"""Translations made so far. Users' texts reach the disk only in a file that they name."""

import logging
import os
import sqlite3
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import StsError, first_line
from ..storage import cache_dir

log = logging.getLogger(__name__)
_VARIABLE = "STS_TRANSLATION_CACHE"
MAX_CHARS = 50_000_000
"""In memory. Past this the oldest are forgotten, as a server runs for ever."""


class TranslationCache:
    def __init__(self, model: str) -> None:
        self._model = model
        self._recent = OrderedDict[str, str]()
        self._chars = 0
        self._lock = threading.Lock()
        self._file = Path(named).expanduser() if (named := os.environ.get(_VARIABLE)) else None
        if not self._file and (left := cache_dir() / "translations.sqlite").exists():
            log.warning("an earlier release kept your texts in %s; delete it, or name it in %s", left, _VARIABLE)

    def find(self, texts: Collection[str]) -> dict[str, str]:
        if not self._file:
            with self._lock:
                return {text: self._recent[text] for text in texts if text in self._recent}
        query = "SELECT source, english FROM done WHERE model = ? AND source = ?"
        with _opened(self._file) as database:
            return dict(row for text in texts for row in database.execute(query, (self._model, text)))

    def add(self, translations: Mapping[str, str]) -> None:
        if self._file:
            with _opened(self._file) as database:
                rows = [(self._model, *each) for each in translations.items()]
                database.executemany("INSERT OR REPLACE INTO done VALUES (?, ?, ?)", rows)
            return
        with self._lock:
            for text, english in translations.items():
                if text not in self._recent:
                    self._recent[text] = english
                    self._chars += len(text) + len(english)
            while self._chars > MAX_CHARS:
                self._chars -= sum(map(len, self._recent.popitem(last=False)))


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(0o600)
        with closing(sqlite3.connect(file, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS done (model, source, english, PRIMARY KEY (model, source))")
            yield database
    except (OSError, sqlite3.Error) as error:
        raise StsError(f"{file}, named in {_VARIABLE}, cannot hold translations: {first_line(error)}") from None
