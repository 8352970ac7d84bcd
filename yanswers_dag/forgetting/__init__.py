"""Erases a person who asks for it from everything that a home holds."""
