"""What a community lead asks each day: what is waiting, who knows what, and who carries it."""
