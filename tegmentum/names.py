"""Names that come from a file's name or from the command line, whose bytes may be in any encoding."""


def legible(name: str) -> str:
    """The name as text that can be stored. Bytes that the locale could not decode are read as UTF-8."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
