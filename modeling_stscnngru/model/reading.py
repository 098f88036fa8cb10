"""The rules that turn a word into tokens, each with its row of the table and its spelling. No torch.

With those that `scanning.py` gathers they are stated once, as loops over integer arrays that allocate nothing
and stay within 63 bits. Python runs them as they are for `AutoModel`, and wherever the loops are not built; the
compiled loops are made from these same functions.
"""

# ruff: noqa: SIM109 (numba compiles `in` as a loop)

from typing import Any, NamedTuple

from .characters import ACCENT, CLASS_SHIFT, CODE, DIGIT, EXPANSION, IGNORED, LETTER, OTHER, UPPER
from .entries import (
    ANY_LETTER,
    AS_PHRASE,
    AS_PIECE,
    MARKS_MATTER,
    PREFIX,
    PROFILE_SHIFT,
    RARITY_SHIFT,
    ROW,
    SEED,
    Tables,
    entry_at,
    extend,
    find,
    find_quickly,
    find_unit,
    find_word,
    hash_of,
    place_of,
    usage_at,
)
from .marks import CAPITAL, CONTINUES, GUESSED, MIXED, NUMBER, PIECE, UNKNOWN, Output, emit

MAX_PIECE, MAX_PHRASE = 4, 5
_MAX_WORD = 32
_MAX_UNSPACED, _MAX_SPELT_OUT = 6, 20
"""The longest word of Chinese or Japanese, and of Thai or Korean, whose letters are sounds."""
ENGLISH = 0
_MAX_PIECES = 4
_MIN_GUESSED = 4
_NEVER = 1 << 40
_FOREIGN = 1 << 30
_LIKELIER = 3 << RARITY_SHIFT
"""By chance, a wrong letter most often joins unrelated words, and a swap least often."""
DOT, COMMA, _COLON, HYPHEN, SLASH, LOW_LINE, APOSTROPHE, _QUOTE, ZERO, _L, _N, _T, _X = b".,:-/_'\"0lntx"
_MIDDLE_DOT = 0xB7
_CYRILLIC = 0x400
_HEBREW = 0x590
_ARABIC = 0x600
_CHINESE = 0x3000
_UNITS = tuple(
    map(int.from_bytes, b"st nd rd th s e er am pm h min k m bn km cm mm ft in kg g mg lb lbs oz l ml mb gb tb".split())
)
"""Short endings that a number keeps apart from."""


class Work(NamedTuple):
    """Each is as long as the longest normalised text, and 40 more, and one more for each language."""

    chars: Any
    origin: Any
    word: Any
    cost: Any
    step: Any
    row: Any
    votes: Any


def class_of(packed: int) -> int:
    return packed >> CLASS_SHIFT & 7


def in_word(packed: int) -> bool:
    return class_of(packed) == LETTER or class_of(packed) == DIGIT or class_of(packed) == ACCENT


def normalise(t: Tables, codes: Any, start: int, end: int, w: Work) -> int:
    """Fills `w.chars` from position 1, between separators, and returns where they end."""
    characters = t.characters
    chars = w.chars
    origin = w.origin
    size = 1
    for i in range(start, end):
        first = codes[i] * EXPANSION
        for k in range(first, first + EXPANSION):
            packed = characters[k]
            if class_of(packed) != IGNORED:
                chars[size] = packed
                origin[size] = i - start
                size += 1
            if k + 1 == first + EXPANSION or not characters[k + 1]:
                break
    chars[0] = chars[size] = chars[size + 1] = OTHER << CLASS_SHIFT
    origin[size] = end - start
    return size


def _within_word(t: Tables, chars: Any, i: int) -> bool:
    """The punctuation of "isn't", Ukrainian "п'ять", Catalan "col·legi" and a Hebrew acronym."""
    code = chars[i] & CODE
    if code != APOSTROPHE and code != _QUOTE and code != _MIDDLE_DOT:
        return False
    before, after = chars[i - 1] & CODE, chars[i + 1] & CODE
    if code == APOSTROPHE and before == _N and after == _T:
        return True
    if code == _MIDDLE_DOT:
        return t.reads_facts and before == _L and after == _L
    first = _HEBREW if code == _QUOTE else _CYRILLIC
    return t.reads_facts and first <= before < _ARABIC and first <= after < _ARABIC


def letters_end(t: Tables, chars: Any, i: int) -> int:
    while True:
        kind = chars[i] >> CLASS_SHIFT & 7
        if kind != LETTER and kind != ACCENT and not _within_word(t, chars, i):
            return i
        i += 1


def _digits(chars: Any, i: int) -> int:
    count = 0
    while class_of(chars[i + count]) == DIGIT:
        count += 1
    return count


def _joins(chars: Any, i: int) -> bool:
    """Whether punctuation holds a number, a date, a version or a code together."""
    code = chars[i] & CODE
    if code == DOT or code == COMMA or code == _COLON:
        return class_of(chars[i - 1]) == DIGIT and class_of(chars[i + 1]) == DIGIT
    return (code == HYPHEN or code == SLASH or code == LOW_LINE) and in_word(chars[i + 1])


def _initials_end(chars: Any, end: int) -> int:
    """Of a word such as "U.S.A.", given the end of its first letter."""
    while chars[end] & CODE == DOT and class_of(chars[end + 1]) == LETTER and not in_word(chars[end + 2]):
        end += 2
    return end


def _is_times(chars: Any, i: int) -> bool:
    """The x of "4x200ml", but not that of "0x1F"."""
    counted = class_of(chars[i - 1]) == DIGIT and (chars[i - 1] & CODE != ZERO or in_word(chars[i - 2]))
    return chars[i] & CODE == _X and counted and class_of(chars[i + 1]) != LETTER


def word_at(t: Tables, chars: Any, start: int) -> tuple[int, int]:
    """Where a word ends, and its kind. "5kg" is a number and a word; "x5", "250D" and "CLI-221BK" are codes."""
    letters = letters_end(t, chars, start) if class_of(chars[start]) == LETTER else start
    if t.reads_facts and letters == start + 1 and (chars[letters] & CODE == DOT or _is_times(chars, start)):
        return _initials_end(chars, letters), 0
    end = max(letters, start + 1)
    first_letter = start if letters > start else 0
    last_digit = 0
    if letters == start:
        last_digit = start
    while in_word(chars[end]) or _joins(chars, end):
        if class_of(chars[end]) == DIGIT:
            last_digit = end
        elif not first_letter and class_of(chars[end]) == LETTER:
            if t.reads_facts and _is_times(chars, end):
                break
            first_letter = end
        end += 1
    if not last_digit:
        return letters, 0
    if 0 < first_letter < last_digit:
        return end, MIXED
    if first_letter == last_digit + 1:
        letters = letters_end(t, chars, first_letter)
        key = 0
        for i in range(first_letter, min(letters, first_letter + 4)):
            key = key << 8 | chars[i] & 255
        if key not in _UNITS and letters - first_letter <= 4 and not find_unit(t, chars, first_letter, letters):
            return letters, MIXED
    return last_digit + 1, NUMBER


def spell(chars: Any, start: int, end: int, kind: int, word: Any) -> tuple[int, int]:
    """Copies a word without accents, hyphens or thousands separators. Returns its size, and its hash with accents."""
    thousands = -1
    if kind == NUMBER:  # 12,000 and 12.000 are 12000, but 0.125 is not 0125
        first = start + int(class_of(chars[start]) != DIGIT)
        after = first + _digits(chars, first)
        if after < end and after - first <= 3 and chars[first] & CODE != ZERO and _digits(chars, after + 1) == 3:
            thousands = chars[after] & CODE
    size = 0
    key = SEED
    for i in range(start, end):
        code, own = chars[i] & CODE, chars[i] >> CLASS_SHIFT & 7
        if own == OTHER and i > start:
            if class_of(chars[i - 1]) != DIGIT or class_of(chars[i + 1]) != DIGIT:
                continue
            if code == DOT or code == COMMA:
                if code == thousands and _digits(chars, i + 1) == 3:
                    continue
                code = DOT
        key = extend(key, code)
        if own != ACCENT:
            word[size] = code
            size += 1
    return size, key


def _accents(chars: Any, start: int, end: int) -> int:
    """A code for a word's accents and the letters that bear them. Two on one letter may be typed in either order."""
    code = letters = 0
    for i in range(start, end):
        if class_of(chars[i]) == ACCENT:
            code += (chars[i] & CODE) * (2 * letters + 1) ** 2 % 65521
        else:
            letters += 1
    return code & CODE


def _lacks(t: Tables, usage: int, language: int) -> bool:
    """Whether a word is known, but only in other languages."""
    profile = usage >> PROFILE_SHIFT
    return profile > 0 and t.profiles[profile * t.columns + language] == 0


def _candidate(t: Tables, key: int, language: int) -> int:
    """Lower is likelier. A text with no known word is taken for English, so there any language's word may do."""
    place = place_of(t, key)
    found = entry_at(t, place) or _NEVER
    if _lacks(t, usage_at(t, place), language):
        return found + _FOREIGN if language == ENGLISH else _NEVER
    return found


def _guess(t: Tables, word: Any, size: int, language: int, worst: int) -> int:
    """The commonest word one typing error away: a letter added, left out or wrong, or two swapped."""
    best = worst
    head = SEED
    for i in range(size + 1 if size >= _MIN_GUESSED else 0):
        any_letter = extend(head, ANY_LETTER)
        best = min(best, _candidate(t, hash_of(any_letter, word, i, size), language) + _LIKELIER)
        if i < size:
            best = min(best, _candidate(t, hash_of(any_letter, word, i + 1, size), language) + 2 * _LIKELIER)
            best = min(best, _candidate(t, hash_of(head, word, i + 1, size), language) + _LIKELIER)
            if i + 1 < size:
                swapped = extend(extend(head, word[i + 1]), word[i])
                best = min(best, _candidate(t, hash_of(swapped, word, i + 2, size), language))
            head = extend(head, word[i])
    return best & ROW if best < worst else 0


def _split(t: Tables, w: Work, size: int, unspaced: bool, language: int) -> int:
    """Viterbi: few and common pieces. `w.step[i]` and `w.row[i]` are of the piece at i. Returns their number."""
    word = w.word
    cost = w.cost
    cost[size] = 0
    for start in range(size - 1, -1, -1):
        key = SEED
        cost[start] = cost[start + 1] + 99
        w.step[start] = 1
        w.row[start] = 0
        longest = _MAX_WORD if not unspaced else _MAX_UNSPACED if word[start] > _CHINESE else _MAX_SPELT_OUT
        for end in range(start + 1, min(size, start + longest) + 1):
            key = extend(key, word[end - 1])
            found, usage = find_word(t, key, language) if unspaced or end - start >= MAX_PIECE else (0, 0)
            if not unspaced and _lacks(t, usage, language) and _lacks(t, usage, ENGLISH):
                found = 0
            if not found and not unspaced and end - start <= MAX_PIECE:
                found = find(t, extend(key, AS_PIECE))
            total = cost[end] + 12 + (found >> RARITY_SHIFT)
            if found and total <= cost[start]:
                cost[start] = total
                w.step[start] = end - start
                w.row[start] = found & ROW
    count = at = 0
    while at < size:
        count += 1 if w.row[at] else _MAX_PIECES + 1
        at += w.step[at]
    return count


def read_word(
    t: Tables, w: Work, out: Output, first: int, at: int, stop: int, start: int, end: int, kind: int, language: int
) -> int:
    """A word as written, or else without its accents, or one typing error away, or in pieces, or hashed."""
    size, key = spell(w.chars, start, end, kind, w.word)
    as_written, usage = find_word(t, key, language)
    found = as_written
    unread = language == t.columns - 1
    pieces = 0
    if not found and size < end - start and not unread:
        found = find_word(t, hash_of(SEED, w.word, 0, size), language)[0]
    if not found and not kind:
        if unread or not find(t, extend(extend(SEED, w.word[0]), AS_PIECE)):
            kind = UNKNOWN
        elif size > _MAX_WORD:
            kind = PIECE
        else:
            found = _guess(t, w.word, size, language, _NEVER)
            kind, pieces = (GUESSED, 0) if found else (PIECE, _split(t, w, size, False, language))
    elif language == ENGLISH and size == end - start and not w.chars[start] & UPPER and _lacks(t, usage, ENGLISH):
        meant = _guess(t, w.word, size, ENGLISH, _FOREIGN)  # a typing error often makes some other language's word
        found, kind = (meant, GUESSED) if meant else (found, kind)
    spelt = size
    marks_matter = usage & MARKS_MATTER or not as_written or unread
    if t.reads_facts and marks_matter and key != hash_of(SEED, w.word, 0, size):
        # The accents may be all that tells this word from another, so they become a letter.
        w.word[size] = _accents(w.chars, start, end)
        spelt += 1
        kind = kind or (0 if as_written else GUESSED)
    kind |= CAPITAL if w.chars[start] & UPPER else 0
    whole = not 0 < pieces <= _MAX_PIECES
    place = 0
    while place < size and at < stop:
        emit(out, first, at, found & ROW if whole else w.row[place], kind, w.word, 0, spelt)
        out.spans[2 * at], out.spans[2 * at + 1] = start, end
        at += 1
        place = size if whole else place + w.step[place]
        kind |= CONTINUES
    return at


def read_unspaced(
    t: Tables, w: Work, out: Output, first: int, at: int, stop: int, start: int, end: int, language: int
) -> int:
    size = spell(w.chars, start, end, 0, w.word)[0]
    place = 0
    _split(t, w, size, True, language)
    while place < size and at < stop:
        after = place + w.step[place]
        emit(out, first, at, w.row[place], 0 if w.row[place] else UNKNOWN, w.word, place, after)
        out.spans[2 * at], out.spans[2 * at + 1] = start + place, start + after
        at += 1
        place = after
    return at


def find_phrases(t: Tables, ids: Any, start: int, stop: int) -> None:
    """Each word of a phrase, such as "pommes de terre", takes the phrase's row and keeps its own spelling."""
    while start < stop - 1:
        key = extend(extend(SEED, AS_PHRASE), ids[start])
        end = start + 1
        row = 0
        for i in range(start + 1, min(start + MAX_PHRASE, stop)):
            key = extend(key, ids[i])
            found = find_quickly(t, key) & ROW
            if not found:
                break
            if found != PREFIX:
                end = i + 1
                row = found
        for i in range(start, end if row else start):
            ids[i] = row
        start = end
