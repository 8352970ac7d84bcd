"""Readers of archives and exports on disk."""
