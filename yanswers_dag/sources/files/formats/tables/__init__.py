"""Any site's tables, with the usual column names or mapped ones."""
