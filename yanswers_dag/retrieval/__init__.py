"""Finds the earlier threads like a question, and the candidates to answer it."""
