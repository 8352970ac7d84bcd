"""The crawl of any site: what to list, what to read again, and what to remember."""
