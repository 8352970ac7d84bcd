"""Where posts come from. Every source yields the same two tables."""
