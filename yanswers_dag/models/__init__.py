"""The cascade, the ranker and the baselines."""
