"""The definitions that everything shares: an answer, a wait, the core, and who may be asked."""
