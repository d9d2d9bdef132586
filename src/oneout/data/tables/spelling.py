"""When two spellings are one name."""

import unicodedata


def spelling_key(text: str) -> str:
    """What two spellings share if they differ only in case or spaces.

    >>> spelling_key(" Not  sure ") == spelling_key("NOT SURE")
    True
    """
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()
