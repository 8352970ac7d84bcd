"""Writes the raw crawl: the rule for updating a post, the merge and the journal."""
