import numpy as np
import pyarrow as pa

from modeling_stscnngru.sources import load_table, open_table
from modeling_stscnngru.tables.cells import cell_text, cells_of
from modeling_stscnngru.tables.reader import ReadOptions
from modeling_stscnngru.tables.table import PAIR, TEXT


def saved(tmp_path, content, name="pairs.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def rows_in(path, role=PAIR, **options):
    table = open_table(path, role, ReadOptions(**options))
    batches = (map(cells_of, batch.columns) for batch in table.batches())
    return [[cell_text(cell) for cell in row] for columns in batches for row in zip(*columns, strict=True)]


def texts_in(path, role=PAIR, **options):
    """What a job would be given, row by row."""
    table = open_table(path, role, ReadOptions(**options))
    positions = table.find(role)
    batches = ([table.texts(batch, position) for position in positions] for batch in table.batches())
    return [row for columns in batches for row in zip(*columns, strict=True)]


def extended(path, name, *, column=None, rows=None, **options):
    """The file as a command writes it, all of it or some `rows`, with a score of 4.5 in each."""
    found, output = load_table(path, TEXT.choosing(column), ReadOptions(**options)), path.with_name(name)
    rows = list(range(len(found.texts))) if rows is None else rows
    found.write(output, {"score": (pa.float64(), np.full(len(rows), 4.5))}, rows)
    return output
