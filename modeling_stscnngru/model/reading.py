"""The rules that turn a word into tokens, each with its row of the table and its spelling. No torch.

With those of `quantities.py` and `scanning.py` they are stated once, as loops over integer arrays that allocate nothing
and stay within 63 bits. Python runs them as they are for small jobs and for `AutoModel`; numba compiles these same
functions for large jobs.
"""

# ruff: noqa: SIM109 (numba compiles `in` as a loop)

from typing import Any, NamedTuple

from .characters import ACCENT, CLASS_SHIFT, CODE, DIGIT, EXPANSION, IGNORED, LETTER, OTHER, UPPER

# A token's marks: hashes of its word, and of that joined to the next and to the last; its kind; its letter pairs.
KEY, AHEAD, BEHIND, KIND, PAIRS, MARKS = 0, 1, 2, 3, 4, 8
NUMBER, MIXED, SYMBOL, UNKNOWN, GUESSED, PIECE, CONTINUES, CAPITAL = 1, 2, 4, 8, 16, 32, 64, 128
"""Kinds. `MIXED` is a code of letters and digits, and `CONTINUES` any piece of a word but its first."""
EXACT = NUMBER | MIXED | SYMBOL
"""Two such words are the same or have nothing in common."""
KINDS = (NUMBER, MIXED | UNKNOWN, SYMBOL, GUESSED | PIECE)
"""What the network is told. It never sees case."""
KEY_BITS = 511 << 8
"""Of a kind: the rest of its word's hash."""
WITH_DOT, WITH_COMMA = 1 << 17, 1 << 18
AMBIGUOUS = WITH_DOT | WITH_COMMA
"""A number such as 1.250, which is read as 1250 and may mean 1.25."""
ASKS, STATES = 1 << 19, 1 << 20
"""A text's last token, if a question mark follows, or a full stop or an exclamation mark."""

# An entry of the sorted look-up table is: hash (40 bits), rarity (4 bits), row (19 bits). A phrase's rarity is 0.
HASH_SHIFT = 23
RARITY_SHIFT = 19
ROW = (1 << 19) - 1
BUCKET_SHIFT = 22
SEED = 0x9E3779B97F
AS_PIECE, ANY_LETTER, AS_PHRASE, AS_NUMERAL, AS_UNIT, AS_CAPITAL = range(0x110001, 0x110007)
"""Codes that no character has, which set the kinds of entry apart."""
PREFIX = 1
"""The row of an entry that only starts a phrase."""
FIRST_HASHED, HASHED = 4, 1024
"""Numbers, other words and symbols that the table lacks each have this many rows, chosen by their spelling."""
FIRST_ROW = FIRST_HASHED + 3 * HASHED
NUMBER_ROWS = 100
"""After the markers and the hashed words come the rows for 0 to 99, in digits and in words."""
MAX_PIECE, MAX_PHRASE = 4, 5
_MAX_WORD = 32
_MAX_UNSPACED = 6
_MAX_PIECES = 4
_MIN_GUESSED = 4
_NEVER = 1 << 40
_LIKELIER = 3 << RARITY_SHIFT
"""By chance, a wrong letter most often joins unrelated words, and a swap least often."""
DOT, COMMA, _COLON, HYPHEN, _SLASH, _LOW_LINE, APOSTROPHE, ZERO, _N, _T, _X = b".,:-/_'0ntx"
_UNITS = tuple(
    map(int.from_bytes, b"st nd rd th s e er am pm h min k m bn km cm mm ft in kg g mg lb lbs oz l ml mb gb tb".split())
)
"""Short endings that a number keeps apart from."""


class Tables(NamedTuple):
    characters: Any
    """`EXPANSION` packed characters for each code point, filled with zeros."""
    entries: Any
    buckets: Any
    """Where the entries with each leading part of a hash start."""
    sieve: Any
    """A bit for each leading part, set if an entry of rarity 0 has it."""
    reads_facts: Any
    """Whether the rules that came with format 3 apply."""


class Work(NamedTuple):
    """Each is as long as the longest normalised text, and 40 more."""

    chars: Any
    origin: Any
    word: Any
    cost: Any
    step: Any
    row: Any


class Output(NamedTuple):
    ids: Any
    marks: Any
    spans: Any
    """Where each token's word starts and ends in its text."""
    lengths: Any


def extend(key: int, code: int) -> int:
    return (key + code) * 0x3D4D51 & 0xFFFFFFFFFF


def hash_of(key: int, word: Any, start: int, end: int) -> int:
    for i in range(start, end):
        key = extend(key, word[i])
    return key


def find(t: Tables, key: int) -> int:
    """The rarity and row of a hash, or 0."""
    bucket = key >> BUCKET_SHIFT
    for i in range(t.buckets[bucket], t.buckets[bucket + 1]):
        if t.entries[i] >> HASH_SHIFT == key:
            return t.entries[i] & (1 << HASH_SHIFT) - 1
    return 0


def find_quickly(t: Tables, key: int) -> int:
    """For entries of rarity 0. Most hashes are turned away by a table that stays in the processor's cache."""
    bucket = key >> BUCKET_SHIFT
    return find(t, key) if t.sieve[bucket >> 3] >> (bucket & 7) & 1 else 0


def find_unit(t: Tables, chars: Any, start: int, end: int) -> int:
    """The entry of a unit. Case decides only where it must, as between mW and MW."""
    cased = plain = SEED
    for i in range(start, end):
        plain = extend(plain, chars[i] & CODE)
        cased = extend(extend(cased, AS_CAPITAL) if chars[i] & UPPER else cased, chars[i] & CODE)
    return find(t, extend(cased, AS_UNIT)) or find(t, extend(plain, AS_UNIT))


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
        for k in range(codes[i] * EXPANSION, (codes[i] + 1) * EXPANSION):
            packed = characters[k]
            if not packed:
                break
            if packed >> CLASS_SHIFT & 7 != IGNORED:
                chars[size] = packed
                origin[size] = i - start
                size += 1
    chars[0] = chars[size] = chars[size + 1] = OTHER << CLASS_SHIFT
    origin[size] = end - start
    return size


def _in_negation(chars: Any, i: int) -> bool:
    """The apostrophe of "isn't", which is one word."""
    return chars[i] & CODE == APOSTROPHE and chars[i - 1] & CODE == _N and chars[i + 1] & CODE == _T


def _letters_end(chars: Any, i: int) -> int:
    while True:
        kind = chars[i] >> CLASS_SHIFT & 7
        if kind != LETTER and kind != ACCENT and not _in_negation(chars, i):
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
    return (code == HYPHEN or code == _SLASH or code == _LOW_LINE) and in_word(chars[i + 1])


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
    letters = _letters_end(chars, start) if class_of(chars[start]) == LETTER else start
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
        letters = _letters_end(chars, first_letter)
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


def _guess(t: Tables, word: Any, size: int) -> int:
    """The commonest word one typing error away: a letter added, left out or wrong, or two swapped."""
    best, head = _NEVER, SEED
    for i in range(size + 1):
        any_letter = extend(head, ANY_LETTER)
        best = min(best, (find(t, hash_of(any_letter, word, i, size)) or _NEVER) + _LIKELIER)
        if i < size:
            best = min(best, (find(t, hash_of(any_letter, word, i + 1, size)) or _NEVER) + 2 * _LIKELIER)
            best = min(best, (find(t, hash_of(head, word, i + 1, size)) or _NEVER) + _LIKELIER)
            if i + 1 < size:
                best = min(
                    best, find(t, hash_of(extend(extend(head, word[i + 1]), word[i]), word, i + 2, size)) or _NEVER
                )
            head = extend(head, word[i])
    return best & ROW if best < _NEVER else 0


def _split(t: Tables, w: Work, size: int, unspaced: bool) -> int:
    """Viterbi: few and common pieces. `w.step[i]` and `w.row[i]` are of the piece at i. Returns their number."""
    word, cost = w.word, w.cost
    cost[size] = 0
    for start in range(size - 1, -1, -1):
        key = SEED
        cost[start] = cost[start + 1] + 99
        w.step[start] = 1
        w.row[start] = 0
        for end in range(start + 1, min(size, start + (_MAX_UNSPACED if unspaced else _MAX_WORD)) + 1):
            key = extend(key, word[end - 1])
            found = find(t, key) if unspaced or end - start >= MAX_PIECE else 0
            if not found and not unspaced and end - start <= MAX_PIECE:
                found = find(t, extend(key, AS_PIECE))
            total = cost[end] + 12 + (found >> RARITY_SHIFT)
            if found and total <= cost[start]:
                cost[start] = total
                w.step[start] = end - start
                w.row[start] = found & ROW
    count = at = 0
    while at < size:
        count, at = count + (1 if w.row[at] else _MAX_PIECES + 1), at + w.step[at]
    return count


def _mark_pair(marks: Any, here: int, one: int, other: int) -> None:
    """Each pair of letters, with the word's two edges, sets one of 124 bits."""
    bit = ((one * 8191 + other) * 0x9E3779B >> 11) % 124
    marks[here + PAIRS + (bit & 3)] |= 1 << (bit >> 2)


def key_of(marks: Any, token: int) -> int:
    """The whole hash of a token's word."""
    return marks[token * MARKS + KEY] << 9 | (marks[token * MARKS + KIND] & KEY_BITS) >> 8


def emit(out: Output, first: int, at: int, row: int, kind: int, word: Any, start: int, end: int) -> None:
    """Token `at`, of the text that began at token `first`, spelt `word[start:end]`. Row 0 asks for a hashed row."""
    marks = out.marks
    here = at * MARKS
    before = (at - 1) * MARKS
    key = SEED
    joined = key_of(marks, at - 1) if at > first else 0
    last = 0
    for k in range(PAIRS, MARKS):
        marks[here + k] = 0
    for i in range(start, end):
        _mark_pair(marks, here, last, word[i])
        key = extend(key, word[i])
        joined = extend(joined, word[i])
        last = word[i]
    _mark_pair(marks, here, last, 0)
    group = 0 if kind & NUMBER else 2 if kind & SYMBOL else 1
    out.ids[at] = row or FIRST_HASHED + group * HASHED + (key >> 12) % HASHED
    marks[here + KEY] = marks[here + AHEAD] = marks[here + BEHIND] = key >> 9
    marks[here + KIND] = kind | (key & 511) << 8
    if kind & CONTINUES:
        marks[here + BEHIND] = marks[here - MARKS + BEHIND]
    elif at > first:  # so that "pass word" can be found in "password"
        marks[here + BEHIND] = marks[before + AHEAD] = joined >> 9
        while marks[before + KIND] & CONTINUES:
            before -= MARKS
            marks[before + AHEAD] = joined >> 9


def read_word(t: Tables, w: Work, out: Output, first: int, at: int, stop: int, start: int, end: int, kind: int) -> int:
    """A word as written, or else without its accents, or one typing error away, or in pieces, or hashed."""
    size, key = spell(w.chars, start, end, kind, w.word)
    found = as_written = find(t, key)
    pieces = 0
    if not found and size < end - start:
        found = find(t, hash_of(SEED, w.word, 0, size))
    if not found and not kind:
        if not find(t, extend(extend(SEED, w.word[0]), AS_PIECE)):
            kind = UNKNOWN
        elif size > _MAX_WORD:
            kind = PIECE
        else:
            found = _guess(t, w.word, size) if size >= _MIN_GUESSED else 0
            kind, pieces = (GUESSED, 0) if found else (PIECE, _split(t, w, size, False))
    spelt = size
    if t.reads_facts and not as_written and key != hash_of(SEED, w.word, 0, size):
        # In a word that we do not know, the accents may be all that tells it from another: they become a letter.
        w.word[size] = _accents(w.chars, start, end)
        spelt += 1
        kind = kind or GUESSED
    kind |= CAPITAL if w.chars[start] & UPPER else 0
    whole, place = not 0 < pieces <= _MAX_PIECES, 0
    while place < size and at < stop:
        emit(out, first, at, found & ROW if whole else w.row[place], kind, w.word, 0, spelt)
        out.spans[2 * at], out.spans[2 * at + 1] = start, end
        at += 1
        place = size if whole else place + w.step[place]
        kind |= CONTINUES
    return at


def read_unspaced(t: Tables, w: Work, out: Output, first: int, at: int, stop: int, start: int, end: int) -> int:
    size = spell(w.chars, start, end, 0, w.word)[0]
    place = 0
    _split(t, w, size, True)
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
