"""How a home's files are opened and safely replaced."""
