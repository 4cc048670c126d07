"""The one error that users are meant to read."""


class UpwellError(Exception):
    """A fault in the input, the settings or the surroundings. The message is one line: the cause and the remedy."""
