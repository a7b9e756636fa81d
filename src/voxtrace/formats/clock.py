"""Times as people read them."""


def clock(seconds: float, decimals: int = 0) -> str:
    """`4:05`, or `1:04:05` from one hour on."""
    whole, fraction = divmod(round(seconds * 10**decimals), 10**decimals)
    hours, minutes, second = whole // 3600, whole // 60 % 60, whole % 60
    text = f"{hours}:{minutes:02}:{second:02}" if hours else f"{minutes}:{second:02}"
    return f"{text}.{fraction:0{decimals}}" if decimals else text
