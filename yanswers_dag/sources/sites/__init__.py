"""Crawlers of live sites."""
