"""Dynamic programming over the cells near a path. Leaving a sentence out is free."""

import numpy as np

SHAPES = [(1, 1), (1, 2), (2, 1), (1, 3), (3, 1)]
"""The sentences that a pair may have on the left and on the right."""


class Band:
    """Cell (i, j) stands for having passed i sentences on the left and j on the right.

    `gains` is (shapes, cells) everywhere: of the pair of each shape that ends at each cell.
    """

    def __init__(self, path: np.ndarray, n: int, m: int, radius: int) -> None:
        rows = np.arange(n + 1)
        corners = np.concatenate([[(0, 0)], path[:, :2]])
        corners = np.concatenate([corners[corners[:, 0] < n], [(n, m)]])
        middle = np.interp(rows, *corners.T).astype(int)
        self._starts = np.maximum(middle[np.maximum(rows - radius, 0)] - radius // 2, 0)
        self._ends = np.minimum(middle[np.minimum(rows + radius, n)] + radius // 2, m) + 1
        self._offsets = np.concatenate([[0], np.cumsum(self._ends - self._starts)])
        self.rows = np.repeat(rows, self._ends - self._starts)
        self.columns = np.arange(self._offsets[-1]) - (self._offsets[:-1] - self._starts)[self.rows]

    def cell(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """-1 for those outside the band."""
        inside = (columns >= self._starts[rows]) & (columns < self._ends[rows])
        return np.where(inside, self._offsets[rows] + columns - self._starts[rows], -1)

    def _origins(self, down: int, across: int) -> np.ndarray:
        """Of a step to each cell. Skipping is free, so a cell past a row's end is worth what the end is."""
        rows = np.maximum(self.rows - down, 0)
        return self.cell(rows, np.minimum(self.columns - across, self._ends[rows] - 1)).astype(np.int32)

    def _steps(self, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[slice]]:
        """The origins and gains of the steps, of which the first leaves out a sentence; and the rows after 0."""
        origins = np.stack([self._origins(*step) for step in [(1, 0), *SHAPES[: len(gains)]]])
        rows = list(map(slice, self._offsets[1:-1].tolist(), self._offsets[2:].tolist()))
        return origins, np.concatenate([np.zeros_like(gains[:1]), gains]), rows

    def _totals(self, origins: np.ndarray, gains: np.ndarray, rows: list[slice]) -> np.ndarray:
        """The most that can be gained on the way to each cell."""
        totals = np.append(np.zeros(len(self.rows)), -np.inf)
        for row in rows:
            totals[row] = np.maximum.accumulate((totals[origins[:, row]] + gains[:, row]).max(0))
        return totals

    def best_path(self, gains: np.ndarray) -> np.ndarray:
        """(pairs, 4): the cell at which each ends, and its shape."""
        origins, gains, rows = self._steps(gains)
        totals = self._totals(origins, gains, rows)
        path = []
        cell = len(self.rows) - 1
        while self.rows[cell]:
            reached = totals[origins[:, cell]] + gains[:, cell]
            step = int(reached.argmax())
            if reached[step] < totals[cell]:
                cell -= 1
                continue
            if step:
                path.append((self.rows[cell], self.columns[cell], *SHAPES[step - 1]))
            cell = origins[step, cell]
        return np.array(path[::-1], dtype=int).reshape(-1, 4)

    def leads(self, gains: np.ndarray, path: np.ndarray) -> np.ndarray:
        """For each pair of the best path, its lead over leaving it out or pairing any of its sentences otherwise."""
        origins, gains, rows = self._steps(gains)
        before = self._totals(origins, gains, rows)
        after = np.full_like(before, -np.inf)
        after[-2] = 0
        for row in reversed(rows):
            after[row] = np.maximum.accumulate(after[row][::-1])[::-1]
            np.maximum.at(after, origins[:, row].ravel(), (after[row] + gains[:, row]).ravel())
        ends = self.cell(path[:, 0], path[:, 1])
        leads = np.zeros(len(path))
        rivals = np.full((2, max(self.rows[-1], self.columns[-1]) + 1), -np.inf)  # for each side and sentence
        for step, shape in enumerate(SHAPES, 1):
            through = before[origins[step]] + gains[step] + after[:-1]
            own = (path[:, 2:] == shape).all(1)
            through[ends[own]] = -np.inf
            leads[own] = gains[step, ends[own]]
            for side, places in enumerate((self.rows, self.columns)):
                for back in range(shape[side]):
                    np.maximum.at(rivals[side], np.maximum(places - back, 0), through)
        for side in (0, 1):
            for back in range(path[:, 2:].max(initial=0)):
                sentences = path[:, side] - np.minimum(back, path[:, 2 + side] - 1)
                leads = np.minimum(leads, before[-2] - rivals[side, sentences])
        return np.maximum(leads, 0)
