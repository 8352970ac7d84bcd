"""What the formats share: from a file's columns and values to the tables' own."""
