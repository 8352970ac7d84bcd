"""The HTTP routing service."""
