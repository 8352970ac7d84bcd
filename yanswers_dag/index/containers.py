"""Growable containers made of plain arrays, which compiled code can read and a file can map."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from yanswers_dag.index.kernel import kernel, subkernel

SPAN = np.dtype([("start", "i8"), ("size", "i4"), ("room", "i4"), ("coming", "i4")], align=True)
_MIN_ROOM = 16
_SCATTER = np.uint64(0x9E3779B97F4A7C15)


class GrowableArray:
    """Rows that can be appended to. `store` has spare room after them."""

    def __init__(self, dtype: Any, *width: int) -> None:
        self.store = np.zeros((_MIN_ROOM, *width), dtype)
        self.size = 0

    @property
    def rows(self) -> np.ndarray:
        return self.store[: self.size]

    def reserve(self, size: int) -> None:
        if size > len(self.store):
            larger = np.zeros((size + size // 4, *self.store.shape[1:]), self.store.dtype)
            larger[: self.size] = self.rows
            self.store = larger

    def grow_to(self, size: int) -> None:
        self.reserve(size)
        self.size = max(size, self.size)

    def append(self, values: np.ndarray) -> int:
        """Returns where the values start."""
        start = self.size
        self.grow_to(start + len(values))
        self.store[start : self.size] = values
        return start

    def take_over(self, values: np.ndarray) -> int:
        """As `append`, but the first values are not copied, so the caller must let them go."""
        if self.size or not len(values):
            return self.append(values)
        self.store, self.size = values, len(values)
        return 0

    def save(self, path: Path) -> None:
        """With some room, so that the first rows appended do not have to move everything."""
        shape = (self.size + self.size // 50 + 2, *self.store.shape[1:])
        header = np.lib.format.header_data_from_array_1_0(self.store) | {"shape": shape}
        with path.open("wb") as file:
            np.lib.format.write_array_header_1_0(file, header)
            end = file.tell() + math.prod(shape) * self.store.itemsize
            self.rows.tofile(file)
            file.truncate(end)

    def map(self, path: Path, size: int) -> None:
        """Copy-on-write: loading is instant, and changes never reach the file."""
        self.store = np.asarray(np.load(path, mmap_mode="c")).view(self.store.dtype)
        self.size = size


class HashIndex:
    """A hash table that gives each key a row number, counting up from 0."""

    def __init__(self) -> None:
        self.keys = GrowableArray(np.uint64)
        self.slots = GrowableArray(
            np.int32
        )  # Open addressing: a row number plus one, or 0 if free.
        self.slots.grow_to(_MIN_ROOM)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """-1 for an unknown key, and for the key 0."""
        return self._probe(keys, 0)

    def add(self, keys: np.ndarray) -> np.ndarray:
        rows = np.empty(len(keys), np.int32)
        # In pieces, so that a batch full of repeated keys does not reserve room for them all.
        for start in range(0, len(keys), 1 << 18):
            piece = keys[start : start + (1 << 18)]
            most = self.keys.size + len(piece)
            self.keys.reserve(most)
            if 2 * most > self.slots.size:
                self.slots.store = np.zeros(1 << (3 * most).bit_length(), np.int32)
                self.slots.size = len(self.slots.store)
                known, self.keys.size = self.keys.rows, 0
                self._probe(known, most)
            rows[start : start + len(piece)] = self._probe(piece, most)
        return rows

    def _probe(self, keys: np.ndarray, most: int) -> np.ndarray:
        rows = np.empty(len(keys), np.int32)
        self.keys.size = _probe(
            self.slots.rows, self.keys.store, self.keys.size, most, np.array(keys), rows
        )
        return rows


@kernel
def _probe(
    slots: np.ndarray, known: np.ndarray, count: int, most: int, keys: np.ndarray, rows: np.ndarray
) -> int:
    last = len(slots) - 1
    for i in range(len(keys)):
        slot = np.int64((keys[i] * _SCATTER) >> np.uint64(32)) & last
        while slots[slot] and known[slots[slot] - 1] != keys[i]:
            slot = (slot + 1) & last
        if not slots[slot] and keys[i] and count < most:
            known[count] = keys[i]
            count += 1
            slots[slot] = count
        rows[i] = slots[slot] - 1
    return count


class Lists:
    """A list of posts for each owner, oldest first.

    Equal times are ordered by key, so the lists do not depend on the order in which posts arrive.
    """

    def __init__(self) -> None:
        self.spans = GrowableArray(SPAN)
        self.items = GrowableArray(np.int32)

    def __getitem__(self, owner: int) -> np.ndarray:
        if not 0 <= owner < self.spans.size:
            return self.items.store[:0]
        start, size, *_ = self.spans.store[owner].item()
        return self.items.store[start : start + size]

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return self.spans.store, self.items.store

    def joined(self, owners: np.ndarray) -> np.ndarray:
        spans = self.spans.store
        return gather(self.items.store, spans["start"][owners], spans["size"][owners])

    def add(self, owners: np.ndarray, posts: np.ndarray, table: GrowableArray) -> None:
        """Adds `posts[i]`, a row of `table`, to `owners[i]`'s list. The owner -1 has no list."""
        end = self.items.size
        self.items.grow_to(end + _room_needed(self.spans.store, owners))
        _insert(*self.arrays, end, owners, posts, table.store["at"], table.store["key"])

    def remove(self, owners: np.ndarray, posts: np.ndarray) -> None:
        for owner, post in zip(owners.tolist(), posts.tolist(), strict=True):
            if owner >= 0:
                listed = self[owner]
                at = int(np.argmax(listed == post))
                listed[at:-1] = listed[at + 1 :]
                self.spans.store["size"][owner] -= 1


@subkernel
def _room_for(size: int) -> int:
    return size + size // 8 + 1


@kernel
def _room_needed(spans: np.ndarray, owners: np.ndarray) -> int:
    """Notes how many posts each list is about to get, and adds up the room for those that move."""
    needed = 0
    for owner in owners:
        if owner >= 0:
            span = spans[owner]
            span.coming += 1
            wanted = span.size + span.coming
            if wanted > span.room:
                needed += _room_for(wanted) - (wanted > span.room + 1) * _room_for(wanted - 1)
    return needed


@kernel
def _insert(
    spans: np.ndarray,
    items: np.ndarray,
    end: int,
    owners: np.ndarray,
    posts: np.ndarray,
    times: np.ndarray,
    keys: np.ndarray,
) -> None:
    for i in range(len(owners)):
        if owners[i] < 0:
            continue
        span, post = spans[owners[i]], posts[i]
        if span.size + span.coming > span.room:
            for moved in range(span.size):
                items[end + moved] = items[span.start + moved]
            span.start, span.room = end, _room_for(span.size + span.coming)
            end += span.room
        span.coming = 0
        at = span.start + span.size
        while at > span.start:
            other = items[at - 1]
            if times[other] < times[post] or (
                times[other] == times[post] and keys[other] < keys[post]
            ):
                break
            items[at] = other
            at -= 1
        items[at] = post
        span.size += 1


@kernel
def before(
    lists: tuple[np.ndarray, np.ndarray], owner: int, table: np.ndarray, moment: float
) -> np.ndarray:
    """The owner's posts from strictly before `moment`. Every feature reads posts through this."""
    spans, items = lists
    if owner < 0:
        return items[:0]
    start = spans[owner].start
    low, high = start, start + spans[owner].size
    if high > low and table[items[high - 1]].at < moment:
        return items[start:high]
    while low < high:
        middle = (low + high) // 2
        if table[items[middle]].at < moment:
            low = middle + 1
        else:
            high = middle
    return items[start:low]


@kernel
def gather(values: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The slices of `values`, one after another."""
    total = 0
    for size in sizes:
        total += size
    gathered, used = np.empty(total, np.int32), 0
    for i in range(len(starts)):
        for at in range(starts[i], starts[i] + sizes[i]):
            gathered[used] = values[at]
            used += 1
    return gathered


@kernel
def count_before(lists: tuple, owners: np.ndarray, table: np.ndarray, moment: float) -> np.ndarray:
    """`len(before(...))` for many owners. The binary searches interleave, to hide cache misses."""
    spans, items = lists
    counts, longest = np.zeros(len(owners), np.int32), 0
    for owner in owners:
        if owner >= 0 and moment > -np.inf:
            longest = max(longest, spans[owner].size)
    stride = 1
    while stride <= longest:
        stride *= 2
    while stride > 1:
        stride //= 2
        for i in range(len(owners)):
            span = spans[owners[i]]
            if owners[i] >= 0 and counts[i] + stride <= span.size:
                counts[i] += stride * (
                    table[items[span.start + counts[i] + stride - 1]].at < moment
                )
    return counts
