"""Shares people out across waiting questions, and writes to them."""
