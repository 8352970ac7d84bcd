"""What the models know about a question and its candidates, as of a moment."""
