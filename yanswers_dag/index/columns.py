"""Named groups of feature columns, which compiled code fills in as records."""

import numpy as np

AS_IS = 0.0


class Columns:
    """Each column is given with its floor, `log(value + floor)` being what the ranker sees.

    A tuple of floors makes that many columns, and `AS_IS` skips the logarithm.
    """

    def __init__(self, **floors: float | tuple[float, ...]) -> None:
        self.dtype = np.dtype([(name, "f4", np.shape(floor)) for name, floor in floors.items()])
        self.floors = np.hstack(list(floors.values())).astype(np.float32)
        self.names = [
            f"{name}_{i}" if np.ndim(floor) else name
            for name, floor in floors.items()
            for i in range(np.size(floor))
        ]

    def blank(self, rows: int) -> np.ndarray:
        return np.zeros(rows, self.dtype)

    def matrix(self, records: np.ndarray) -> np.ndarray:
        return records.view(np.float32).reshape(-1, len(self.names))
