"""A mailing list's archive."""
