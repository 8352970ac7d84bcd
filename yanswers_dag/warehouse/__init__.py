"""The DuckDB tables, their statistics and their checks."""
