"""Opening whatever a user names as input: a table in any format, or a translators' catalogue."""

from .catalogues import read_catalogue
from .storage import PathLike
from .tables.loaded import LoadedTable
from .tables.reader import ReadOptions, read_table
from .tables.table import Role, Table
from .tables.text import Source, paths_of


def open_table(source: Source, role: Role, options: ReadOptions) -> Table:
    """A catalogue has the columns `key`, `source` and `target`, and a row's number is its line if it has one."""
    paths = paths_of(source)
    if (entries := read_catalogue(paths, options.encoding)) is None:
        return read_table(source, role, options)
    records = ((entry.line or n, [entry.key, entry.source, entry.target]) for n, entry in enumerate(entries, 1))
    return Table(" and ".join(map(str, paths)), ["key", "source", "target"], records, all_text=True)


def load_table(source: PathLike, role: Role, options: ReadOptions) -> LoadedTable:
    return LoadedTable(open_table(source, role, options), role)
