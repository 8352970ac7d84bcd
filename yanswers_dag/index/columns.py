"""Named feature columns, which compiled code fills in as the fields of a record array."""

import numpy as np

AS_IS = 0.0


class Columns:
    """Each column is given with its floor, `log(value + floor)` being what the ranker sees.

    A tuple of floors makes that many columns, and `AS_IS` skips the logarithm.
    """

    def __init__(self, *groups: "Columns", **floors: float | tuple[float, ...]) -> None:
        self.fields: list = [field for group in groups for field in group.fields]
        self.fields += floors.items()
        self.dtype = np.dtype([(name, "f4", np.shape(floor)) for name, floor in self.fields])
        self.names = [
            f"{name}_{i}" if np.ndim(floor) else name
            for name, floor in self.fields
            for i in range(np.size(floor))
        ]
        self._floors = np.hstack([floor for _, floor in self.fields]).astype(np.float32)
        self._as_is = np.flatnonzero(self._floors == AS_IS)
        self._floors[self._as_is] = 1

    def blank(self, rows: int) -> np.ndarray:
        return np.zeros(rows, self.dtype)

    def matrix(self, records: np.ndarray) -> np.ndarray:
        """The records as the ranker sees them."""
        values = np.ndarray((len(records), len(self.names)), np.float32, records)
        logs = np.abs(values)
        logs += self._floors
        np.log(logs, out=logs)
        logs[:, self._as_is] = values[:, self._as_is]
        return logs
