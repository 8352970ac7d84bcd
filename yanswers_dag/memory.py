"""Keeps one stage's memory from adding to the next one's peak."""


def release_freed_memory() -> None:
    """The C allocator keeps what is freed, where other threads, DuckDB and Polars cannot use it."""
    import pyarrow  # A run with nothing new builds nothing, and does not wait for this.

    pyarrow.system_memory_pool().release_unused()
