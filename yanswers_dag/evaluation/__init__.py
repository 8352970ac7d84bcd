"""Scores the models on questions later than any they learned from."""
