"""Carries posts from the sources into the raw crawl."""
