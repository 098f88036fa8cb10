"""Numbers and their units as facts: "two hundred" is read as 200, and "1 kg" as 1000 grams. No torch.

These rules rewrite the tokens of one text in place, while their spans still point among its normalised characters.
"""

from typing import Any

from .characters import CODE, DIGIT, OTHER
from .entries import (
    AFTER_DIGIT,
    AS_NUMERAL,
    FIRST_ROW,
    NUMBER_ROWS,
    RARITY_SHIFT,
    ROW,
    SEED,
    Tables,
    extend,
    find,
    find_quickly,
    find_unit,
    hash_of,
)
from .marks import (
    CAPITAL,
    CONTINUES,
    GUESSED,
    KIND,
    MARKS,
    NUMBER,
    PIECE,
    SYMBOL,
    WITH_COMMA,
    WITH_DOT,
    Output,
    emit,
    key_of,
)
from .reading import APOSTROPHE, COMMA, DOT, HYPHEN, ZERO, Work, class_of, spell

LARGE = (*range(100, 1000, 100), *range(1000, 10_000, 1000), 10**4, 10**6, 10**8, 10**9)
"""The numbers that have rows after those of 0 to 99."""
LINK = 1000
"""A word that counts only beside a number has its digits in place of a row, and its power of ten as its rarity. A word
such as "and" has this instead."""
PREFIXES = (-12, -9, -6, -3, -2, -1, 0, 2, 3, 6, 9, 12)
"""A unit's entry holds its power of ten, by its place here, and in place of a row the sign of its base unit."""
_NO_NUMBER = -1
_AND = -2
_MAX_DIGITS = 15
_MAX_IN_WORDS = 10**9
_LAST_NUMBER_ROW = FIRST_ROW + NUMBER_ROWS + len(LARGE) - 1
_SPACE = ord(" ")


def _kind(out: Output, token: int) -> int:
    return out.marks[token * MARKS + KIND]


def _numeral(out: Output, token: int) -> int:
    """The value of a word that is a number wherever it stands."""
    if not FIRST_ROW <= out.ids[token] <= _LAST_NUMBER_ROW or _kind(out, token) & (NUMBER | GUESSED):
        return _NO_NUMBER
    place = out.ids[token] - FIRST_ROW
    return place if place < NUMBER_ROWS else LARGE[place - NUMBER_ROWS]


def _value(t: Tables, out: Output, token: int) -> int:
    """The same for a word beside a number, where "one", "millions" and "and" count too."""
    value = _numeral(out, token)
    if value != _NO_NUMBER:
        return value
    found = find(t, extend(key_of(out.marks, token), AS_NUMERAL))
    value = found & ROW
    if not 0 < value < LINK:
        return _AND if found else _NO_NUMBER
    for _ in range(found >> RARITY_SHIFT):
        value *= 10
    return value


def _follows(chars: Any, out: Output, token: int) -> bool:
    """Whether at most a space or a hyphen parts a token from the one before."""
    gap, start = out.spans[2 * token - 1], out.spans[2 * token]
    return start <= gap or (start == gap + 1 and (chars[gap] & CODE == _SPACE or chars[gap] & CODE == HYPHEN))


def _lowest_place(value: int) -> int:
    place = 1
    while value and value % (10 * place) == 0:
        place *= 10
    return place


def _is_multiplier(value: int) -> bool:
    return value >= 100 and value == _lowest_place(value)


def _in_words(t: Tables, chars: Any, out: Output, start: int, stop: int) -> tuple[int, int]:
    """The number that is spelt out from a token, and the token after it."""
    total = _value(t, out, start)
    end = start + 1
    linked = False
    for token in range(start + 1, stop):
        if total <= 0 or total > _MAX_IN_WORDS or not _follows(chars, out, token):
            break
        both = find_quickly(t, extend(extend(key_of(out.marks, token), AFTER_DIGIT), total % 100))
        if both:
            total += both - total % 100  # Indonesian "dua puluh" is 20, and "dua belas" 12
            end = token + 1
            continue
        value = _value(t, out, token)
        if value == _AND and total >= 20 and not linked:
            linked = True
            continue
        if value <= 0:
            break
        counted = total % value  # the "two" of "a thousand two hundred"
        if _is_multiplier(value) and counted and not linked:
            total += counted * (value - 1)
        elif value == 20 and total % 100 == 4 and chars[out.spans[2 * token - 1]] & CODE == HYPHEN:  # quatre-vingts
            total += 76
        elif value < _lowest_place(total) or (value < 20 and (total % 100 == 60 or total % 100 == 80)):  # soixante-dix
            total += value
        else:
            break
        end = token + 1
        linked = False
    return total, end


def _in_digits(w: Work, start: int, end: int) -> tuple[int, int]:
    """The digits of a plain decimal number and its power of ten. A date or a version is no number."""
    size = spell(w.chars, start, end, NUMBER, w.word)[0]
    digits = power = points = 0
    for i in range(int(w.word[0] == HYPHEN), size):
        if w.word[i] == DOT and not points:
            points = 1
        elif ZERO <= w.word[i] <= ZERO + 9 and size <= _MAX_DIGITS:
            digits = 10 * digits + w.word[i] - ZERO
            power -= points
        else:
            return _NO_NUMBER, 0
    return digits, power


def _unit_at(t: Tables, chars: Any, out: Output, token: int, stop: int) -> int:
    if token == stop or not _follows(chars, out, token) or chars[out.spans[2 * token + 1]] & CODE == APOSTROPHE:
        return 0
    return find_unit(t, chars, out.spans[2 * token], out.spans[2 * token + 1])


def _starts_number(t: Tables, w: Work, out: Output, token: int, stop: int) -> bool:
    """Whether a word such as "one" or "dos" stands before a multiplier or a unit. Elsewhere it may be no number."""
    after = token + 1
    if after == stop or not 0 < find_quickly(t, extend(key_of(out.marks, token), AS_NUMERAL)) < LINK:
        return False
    multiplies = _is_multiplier(_numeral(out, after)) and _follows(w.chars, out, after)
    return multiplies or _unit_at(t, w.chars, out, after, stop) != 0


def _number_at(t: Tables, w: Work, out: Output, token: int, stop: int) -> tuple[int, int, int]:
    """The digits and the power of ten of a number that starts at a token, and the token after it."""
    after = token + 1
    if _kind(out, token) & NUMBER:
        digits, power = _in_digits(w, out.spans[2 * token], out.spans[2 * token + 1])
        beside = after < stop and _follows(w.chars, out, after) and not _kind(out, after) & PIECE
        times = _value(t, out, after) if beside else _NO_NUMBER
        if not _is_multiplier(times):
            return digits, power, after
        while times > 1:
            times //= 10
            power += 1
        return digits, power, after + 1
    if _kind(out, token) & CONTINUES or (
        _numeral(out, token) == _NO_NUMBER and not _starts_number(t, w, out, token, stop)
    ):
        return _NO_NUMBER, 0, after
    digits, end = _in_words(t, w.chars, out, token, stop)
    return digits if end == stop or not _kind(out, end) & CONTINUES else _NO_NUMBER, 0, end


def _ambiguity(chars: Any, start: int, end: int) -> int:
    """Of a number whose one separator may part thousands or start a fraction."""
    first, separator = start + int(class_of(chars[start]) != DIGIT), end - 4
    if not first < separator <= first + 3 or chars[first] & CODE == ZERO:
        return 0
    for i in range(first, end):
        if (class_of(chars[i]) == OTHER) != (i == separator):
            return 0
    return WITH_DOT if chars[separator] & CODE == DOT else WITH_COMMA if chars[separator] & CODE == COMMA else 0


def _write(word: Any, negative: bool, digits: int, power: int) -> int:
    """Spells digits x 10^power in its shortest form, and returns the size."""
    while digits and digits % 10 == 0:
        digits //= 10
        power += 1
    size = 0
    place = min(power, 0) if digits else 0
    while digits or place <= 0:  # from the last digit
        if place == 0 and size:
            word[size] = DOT
            size += 1
        word[size] = ZERO
        if place >= power:
            word[size], digits = ZERO + digits % 10, digits // 10
        size += 1
        place += 1
    if negative:
        word[size] = HYPHEN
        size += 1
    for i in range(size // 2):
        word[i], word[size - 1 - i] = word[size - 1 - i], word[i]
    return size


def _copy(out: Output, token: int, at: int) -> None:
    out.ids[at] = out.ids[token]
    out.spans[2 * at], out.spans[2 * at + 1] = out.spans[2 * token], out.spans[2 * token + 1]
    for k in range(MARKS):
        out.marks[at * MARKS + k] = out.marks[token * MARKS + k]


def _replace(t: Tables, w: Work, out: Output, at: int, token: int, end: int, kind: int, size: int) -> None:
    """Makes the tokens from `token` to `end` one, at `at`, which is spelt `w.word[:size]`."""
    out.spans[2 * at], out.spans[2 * at + 1] = out.spans[2 * token], out.spans[2 * end - 1]
    emit(out, at, at, find(t, hash_of(SEED, w.word, 0, size)) & ROW, kind, w.word, 0, size)


def read_quantities(t: Tables, w: Work, out: Output, first: int, stop: int) -> int:
    """Makes each number one token, in digits, and gives a measure in its base unit. Returns where the tokens end."""
    at = token = first
    while token < stop:
        kind = _kind(out, token)
        start = out.spans[2 * token]
        digits, power, end = _number_at(t, w, out, token, stop)
        unit = _unit_at(t, w.chars, out, end, stop) if digits != _NO_NUMBER else 0
        doubt = _ambiguity(w.chars, start, out.spans[2 * token + 1]) if kind & NUMBER else 0
        if digits == _NO_NUMBER or (kind & NUMBER and end == token + 1 and not unit):  # version 3.10 is not 3.1
            if at < token:
                _copy(out, token, at)
            out.marks[at * MARKS + KIND] |= doubt
            at += 1
            token += 1
            continue
        power += PREFIXES[unit >> RARITY_SHIFT] if unit else 0
        size = _write(w.word, w.chars[start] & CODE == HYPHEN, digits, power)
        _replace(t, w, out, at, token, end, NUMBER | doubt | kind & CAPITAL, size)
        at += 1
        token = end
        if unit:
            end += 1
            while end < stop and _kind(out, end) & CONTINUES:
                end += 1
            w.word[0] = unit & ROW
            _replace(t, w, out, at, token, end, SYMBOL, 1)
            at += 1
            token = end
    return at
