"""The error that users are meant to read."""


class YanswersError(Exception):
    """A fault that the user can mend. Its message is shown alone, with no traceback."""
