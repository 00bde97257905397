"""The one error type that users are expected to see."""


class InputError(ValueError):
    """What the user can mend. The message names the file or value, the cause and the remedy."""
