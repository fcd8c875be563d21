"""Errors that are meant to be read by people."""


class MyceliumError(Exception):
    """An expected failure. Its message is one line that gives the cause and the remedy."""


class InputError(MyceliumError):
    """The request itself is at fault, so repeating it cannot help."""


class Gone(MyceliumError):
    """A request names an asset that the catalogue does not have."""
