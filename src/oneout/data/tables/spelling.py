"""Comparing names regardless of case and spacing."""

import unicodedata


def spelling_key(text: str) -> str:
    """Return a key that is equal for spellings that differ only in case or spaces.

    >>> spelling_key(" Not  sure ") == spelling_key("NOT SURE")
    True
    """
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()
