"""Numbers spelt out."""

from num2words import num2words

_CHINESE_DIGITS = "零一二三四五六七八九"


def number_word(value: int, language: str) -> str:
    """For values up to 9,999."""
    return _chinese(value) if language in ("zh", "ja") else num2words(value, lang=language)


def _chinese(value: int) -> str:
    for size, unit in ((1000, "千"), (100, "百"), (10, "十")):
        if value >= size:
            count, rest = divmod(value, size)
            return ("" if (count, size) == (1, 10) else _chinese(count)) + unit + (_chinese(rest) if rest else "")
    return _CHINESE_DIGITS[value]
