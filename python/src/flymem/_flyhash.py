"""Circuits, their tags and their inverse."""

import functools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Floats, as_rows, csr_parts, is_sparse
from ._go import FEW_ROWS, Saved, call, checked_seed, count, options


@dataclass(frozen=True, eq=False)
class Tags:
    """The hashes of a matrix's rows, or of one vector.

    Attributes:
        cells: The winners of each row, numbered from 0, in ascending order.
        values: The winners' sums, in the same shape, or None for binary tags.
        size: The number of cells in the circuit.
    """

    cells: NDArray[np.int32]
    values: Floats | None
    size: int

    def tocsr(self) -> Any:
        """Returns a SciPy CSR matrix with a column for each cell. It needs SciPy."""
        from scipy.sparse import csr_matrix

        starts, cells, values = self._parts()
        values = np.ones(len(cells), np.float32) if values is None else values
        return csr_matrix((values, cells, starts), shape=(len(starts) - 1, self.size))

    def _parts(self) -> tuple[NDArray[np.int64], NDArray[np.int32], Floats | None]:
        rows, winners = np.atleast_2d(self.cells).shape
        return (
            np.arange(rows + 1, dtype=np.int64) * winners,
            np.asarray(self.cells, np.int32).ravel(),
            None if self.values is None else as_rows(self.values).ravel(),
        )


class FlyHash(Saved):
    """A circuit that expands a row to many cells, y = A(x − mean(x)), and keeps the largest.

    The same options and row give the same tag on every machine. A circuit never changes, and
    threads may share one.

    Args:
        inputs: The length of a row.
        cells: The size of the expansion. The default is 40 for each input, up to 32,768.
        fan_in: How many inputs each cell adds up. The default is a tenth of them.
        density: In place of fan_in, the chance that a cell takes any one input.
        winners: The number of cells in a tag. The default is a twentieth of the cells.
        seed: Picks the wiring.

    Attributes:
        inputs, cells, winners: As above, with the defaults filled in.
    """

    _kind = "circuit"
    inputs: int
    cells: int
    winners: int

    def __init__(
        self,
        inputs: int,
        cells: int | None = None,
        *,
        fan_in: int | None = None,
        density: float | None = None,
        winners: int | None = None,
        seed: int = 0,
    ) -> None:
        if density is not None and not density > 0:
            raise ValueError(f"density is {density}, and must be above 0")
        wiring = options(
            Cells=count("cells", cells),
            FanIn=count("fan_in", fan_in),
            Density=density,
            Winners=count("winners", winners),
            Seed=checked_seed(seed),
        )
        self._make("new", count("inputs", inputs), wiring)

    def _make(self, operation: str, *args: object, brief: bool = False) -> None:
        super()._make(operation, *args, brief=brief)
        self.inputs, self.cells, self.winners = call("circuit.sizes", self._object, brief=True)

    def __repr__(self) -> str:
        return f"<flymem.FlyHash: {self.inputs} inputs, {self.cells} cells, {self.winners} winners>"

    @classmethod
    def learn(
        cls,
        rows: ArrayLike,
        cells: int | None = None,
        *,
        winners: int | None = None,
        repulsion: float = 0,
        passes: int | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> Self:
        """Returns a circuit whose cells have competed for the rows, by the rule of BioHash.

        Args:
            rows: A matrix. The circuit subtracts their mean, its `centre`, from what it hashes.
            cells: At most the number of rows. The default is 20 for each winner.
            winners: The default is a twentieth of the cells, or 16 if those are not given either.
            repulsion: From 0 to below 1: how hard a row pushes its runner-up away.
            passes: How often the rows are presented. The default is 45.
            seed: Picks the order of the rows.
            threads: The most cores to use. The default is all.
        """
        learning = options(
            Cells=count("cells", cells),
            Winners=count("winners", winners),
            Repulsion=repulsion,
            Passes=count("passes", passes),
            Seed=checked_seed(seed),
            Threads=count("threads", threads),
        )
        return cls._of("learn", as_rows(rows), learning)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, winners: int | None = None) -> Self:
        """Returns the circuit of a matrix with a row for each cell and a column for each input."""
        return cls._of("from_matrix", as_rows(matrix), count("winners", winners))

    def matrix(self) -> Floats:
        """Returns the weights A, with a row for each cell."""
        weights = np.empty((self.cells, self.inputs), np.float32)
        call("circuit.matrix", self._object, weights)
        return weights

    @property
    def centre(self) -> Floats | None:
        """What a learned circuit subtracts from a row, or None if it is the row's own mean."""
        (centre,) = call("circuit.centre", self._object, brief=True)
        return centre if len(centre) else None

    def hash(self, rows: Any, *, values: bool = False, threads: int | None = None) -> Tags:
        """Returns the tags of a vector, or of the rows of a dense or sparse matrix.

        Args:
            rows: Finite values, `inputs` to a row.
            values: Keep the winners' sums.
            threads: The most cores to use. The default is all.
        """
        given: tuple[object, ...]
        if is_sparse(rows) and rows.ndim == 2:
            if rows.shape[1] != self.inputs:
                raise ValueError(f"got {rows.shape[1]} inputs, want {self.inputs}")
            given = None, *csr_parts(rows.tocsr())
        else:
            given = (rows := as_rows(rows)), None, None, None
        cells = np.empty((*rows.shape[:-1], self.winners), np.int32)
        sums = np.empty(cells.shape, np.float32) if values else None
        threads, brief = count("threads", threads), cells.size <= FEW_ROWS * self.winners
        call("circuit.hash", self._object, *given, cells, sums, threads, brief=brief)
        return Tags(cells, sums, self.cells)

    def expand(self, rows: ArrayLike, *, threads: int | None = None) -> Floats:
        """Returns the sum of every cell, for a vector or for each row of a matrix."""
        return _map_rows("circuit.expand", self._object, as_rows(rows), self.cells, threads)

    @functools.cached_property
    def _inverse(self) -> object:
        return call("circuit.inverse", self._object)[0]

    def rank(self) -> int:
        """Returns the rank of the matrix. Below `inputs`, many rows have the same expansion."""
        return int(call("inverse.rank", self._inverse)[0])

    def solve(self, sums: ArrayLike, *, threads: int | None = None) -> Floats:
        """Undoes `expand`, exactly at full rank, and so returns x − mean(x) or x − `centre`."""
        return _map_rows("inverse.solve", self._inverse, as_rows(sums), self.inputs, threads)

    def invert(self, tags: Tags | Any, *, threads: int | None = None) -> Floats:
        """Returns rows that would have about these tags, less their mean or the `centre`.

        A binary tag says nothing of a row's length, so its guess has length 1.

        Args:
            tags: What `hash` returned, or a sparse matrix with a column for each cell. A matrix
                of nothing but ones holds binary tags.
            threads: The most cores to use. The default is all.
        """
        parts: tuple[object, ...]
        if isinstance(tags, Tags):
            shape, parts = (*np.shape(tags.cells)[:-1], tags.size), tags._parts()
        elif is_sparse(tags) and tags.ndim == 2:
            starts, cells, values = csr_parts(tags.tocsr().sorted_indices())
            shape, parts = tags.shape, (starts, cells, None if (values == 1).all() else values)
        else:
            raise TypeError(f"got a {type(tags).__name__}, want Tags or a sparse matrix")
        if shape[-1] != self.cells:
            raise ValueError(f"the tags are of {shape[-1]} cells, but the circuit has {self.cells}")
        rows = np.empty((*shape[:-1], self.inputs), np.float32)
        call("inverse.guess", self._inverse, *parts, rows, count("threads", threads))
        return rows


def _map_rows(operation: str, of: object, rows: Floats, width: int, threads: int | None) -> Floats:
    results = np.empty((*rows.shape[:-1], width), np.float32)
    call(operation, of, rows, results, count("threads", threads))
    return results
