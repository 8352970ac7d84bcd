"""The pipeline's stages as plain functions of a home. Dagster calls them from `defs`."""
