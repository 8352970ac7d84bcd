"""What a home keeps on disk: the raw crawl, the warehouse and the builds."""
