"""Shares and times, as sentences give them."""


def percent(share: float, digits: int = 1) -> str:
    """Write a share so that few never reads as none, nor most as all.

    >>> percent(0.2), percent(0.0001), percent(0.9999), percent(0)
    ('20.0%', '<0.1%', '>99.9%', '0.0%')
    """
    least = 10 ** -(digits + 2)
    if 0 < share < least / 2:
        return f"<{least:.{digits}%}"
    return f">{1 - least:.{digits}%}" if 1 - least / 2 <= share < 1 else f"{share:.{digits}%}"


def duration(seconds: float) -> str:
    """Round a time to what an estimate can claim.

    >>> duration(12), duration(200), duration(9000)
    ('10 seconds', '3 minutes', '2.5 hours')
    """
    if seconds < 90:
        return f"{max(round(seconds / 10), 1) * 10} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


def amount(value: float) -> str:
    """Write five digits, or more if they are whole.

    >>> [amount(each) for each in (1234567.8, 1234.56, -0.25)]
    ['1,234,568', '1,234.6', '-0.25']
    """
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:,.5g}"
