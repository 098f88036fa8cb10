"""The reader's rules as a loop for a `Reader`: compiled, or in Python where no library is built."""

from typing import Any

from ...model.tokens import _interpreted
from .library import Library, fastest
from .workspace import Output, Tables, Work


def read_with(library: Library | None, tables: Any, codes: Any, sizes: Any, limit: int, work: Any, out: Any) -> int:
    if library is None:
        return _interpreted(tables, codes, sizes, limit, work, out)
    t, w, o = Tables(**tables._asdict()), Work(**work._asdict()), Output(**out._asdict())
    return library.run("read", t, codes, sizes, len(sizes), limit, w, o)


def read(*arguments: Any) -> int:
    return read_with(fastest(), *arguments)
