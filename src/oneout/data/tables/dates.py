"""Dates as people write them, with or without a time."""

import pandas as pd

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_YEAR = r"(?:\d{4}|\d\d)"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_TIME = r"(?:,?[ T]+\d{1,2}:\d\d.*)?"

_UNSPACED = rf"(\d{{1,2}})({_MONTH})({_YEAR})"

_FORMS = (
    rf"{_UNSPACED}(?::\d{{1,2}}:\d\d.*)?",
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",
    r"\d{4}-[01]\d",
    rf"\d{{1,2}}[-/.]\d{{1,2}}[-/.]{_YEAR}",
    rf"{_DAY}[-/. ]+{_MONTH}[-/, ]+{_YEAR}",
    rf"{_MONTH} +{_DAY},? +{_YEAR}",
    rf"{_MONTH}[- ]\d{{4}}",
)
_WEEKDAY = r"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_SHORT_YEAR = r"^(\d{1,2}[-/. ]+(?:\d{1,2}|[A-Za-z]+)[-/., ]+)"


def looks_like_date(cells: "pd.Series[str]") -> "pd.Series[bool]":
    return cells.str.fullmatch(f"{_WEEKDAY}(?:{'|'.join(_FORMS)}){_TIME}")


def fits(cells: "pd.Series[str]") -> dict[str, "pd.Series[bool]"]:
    """Say which cells are dates with the day first, and which with the month first."""
    date = looks_like_date(cells)
    over_12 = r"(?:1[3-9]|[2-9]\d)"
    return {
        "day-first": date & ~cells.str.match(rf"\d{{1,2}}[-/.]{over_12}[-/.]"),
        "month-first": date & ~cells.str.match(rf"{over_12}[-/.]\d{{1,2}}[-/.]"),
    }


def parse(cells: "pd.Series[str]", order: str) -> "pd.Series[pd.Timestamp]":
    """Read dates, as UTC if they have a zone. One that does not exist becomes NaT.

    Two-digit years run from 1930 to 2029, as in Excel.

    >>> parse(pd.Series(["1/2/65", "2024-02-01"]), "day-first").dt.date.astype(str).tolist()
    ['1965-02-01', '2024-02-01']
    """
    text = cells.str.replace(rf"^{_UNSPACED}(?::|\b)", r"\1 \2 \3 ", regex=True)
    text = text.str.replace(rf"{_SHORT_YEAR}([0-2]\d)(\D|$)", r"\1 20\2\3", regex=True)
    text = text.str.replace(rf"{_SHORT_YEAR}([3-9]\d)(\D|$)", r"\1 19\2\3", regex=True)
    first, second = (r"\2", r"\1") if order == "day-first" else (r"\1", r"\2")
    text = text.str.replace(
        r"^(\d{1,2})[-/.](\d{1,2})[-/.] ?(\d{4})", rf"\3-{first}-{second}", regex=True
    )
    dates = pd.to_datetime(text, format="mixed", utc=True, errors="coerce")
    return dates.dt.tz_localize(None).dt.as_unit("s")
