"""The error that users are meant to read."""


class YanswersError(Exception):
    """A fault that the user can mend. Its message is shown alone, with no traceback."""


class QuestionsMissing(YanswersError):
    """A source holds only answers to questions that neither it nor the home has."""
