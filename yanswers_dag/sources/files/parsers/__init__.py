"""From bytes to records: archives, CSV, JSON, Parquet and XML. They know nothing of posts."""
