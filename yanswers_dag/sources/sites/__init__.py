"""Live sites. Each one is a `site.Site`, which is all that `crawl` and `confirm` know of it."""
