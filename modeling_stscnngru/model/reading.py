"""The rules that turn characters into tokens, each with its row of the table and its spelling. No torch.

They are stated here alone, as loops over integer arrays that allocate nothing and stay within 63 bits. Python runs
them as they are for small jobs and for `AutoModel`; numba compiles these same functions for large jobs.
"""

# ruff: noqa: SIM109 (numba compiles `in` as a loop)

from typing import Any, NamedTuple

from .characters import ACCENT, CLASS_SHIFT, CODE, DIGIT, EXPANSION, IGNORED, LETTER, OTHER, SIGN, UNSPACED, UPPER

# A token's marks: hashes of its word, and of that joined to the next and to the last; its kind; its letter pairs.
KEY, AHEAD, BEHIND, KIND, PAIRS, MARKS = 0, 1, 2, 3, 4, 8
NUMBER, MIXED, SYMBOL, UNKNOWN, GUESSED, PIECE, CONTINUES, CAPITAL = 1, 2, 4, 8, 16, 32, 64, 128
"""Kinds. `MIXED` is a code of letters and digits, and `CONTINUES` any piece of a word but its first."""
EXACT = NUMBER | MIXED | SYMBOL
"""Two such words are the same or have nothing in common."""
KINDS = (NUMBER, MIXED | UNKNOWN, SYMBOL, GUESSED | PIECE)
"""What the network is told. It never sees case."""

# An entry of the sorted look-up table is: hash (40 bits), rarity (4 bits), row (19 bits). A phrase's rarity is 0.
HASH_SHIFT, RARITY_SHIFT, ROW, BUCKET_SHIFT = 23, 19, (1 << 19) - 1, 22
SEED, AS_PIECE, ANY_LETTER, AS_PHRASE = 0x9E3779B97F, 0x110001, 0x110002, 0x110003
PREFIX = 1
"""The row of an entry that only starts a phrase."""
FIRST_HASHED, HASHED = 4, 1024
"""Numbers, other words and symbols that the table lacks each have this many rows, chosen by their spelling."""
MAX_PIECE, MAX_PHRASE = 4, 5
_MAX_WORD, _MAX_UNSPACED, _MAX_PIECES, _MIN_GUESSED, _NEVER = 32, 6, 4, 4, 1 << 40
_LIKELIER = 3 << RARITY_SHIFT
"""By chance, a wrong letter most often joins unrelated words, and a swap least often."""
_DOT, _COMMA, _COLON, _HYPHEN, _SLASH, _LOW_LINE, _APOSTROPHE, _BANG, _EQUALS, _ZERO, _N, _T = b".,:-/_'!=0nt"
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
    phrases: Any
    """A bit for each leading part, set if a phrase may have it. This fits the processor's cache; the rest do not."""


class Work(NamedTuple):
    """Each is as long as the longest normalised text, and 8 more."""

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


def _hash(key: int, word: Any, start: int, end: int) -> int:
    for i in range(start, end):
        key = extend(key, word[i])
    return key


def _find(t: Tables, key: int) -> int:
    """The rarity and row of a hash, or 0."""
    bucket = key >> BUCKET_SHIFT
    for i in range(t.buckets[bucket], t.buckets[bucket + 1]):
        if t.entries[i] >> HASH_SHIFT == key:
            return t.entries[i] & (1 << HASH_SHIFT) - 1
    return 0


def _class(packed: int) -> int:
    return packed >> CLASS_SHIFT & 7


def _in_word(packed: int) -> bool:
    return _class(packed) == LETTER or _class(packed) == DIGIT or _class(packed) == ACCENT


def _normalise(t: Tables, codes: Any, start: int, end: int, w: Work) -> int:
    """Fills `w.chars` from position 1, between separators, and returns where they end."""
    characters, chars, origin, size = t.characters, w.chars, w.origin, 1
    for i in range(start, end):
        for k in range(codes[i] * EXPANSION, (codes[i] + 1) * EXPANSION):
            packed = characters[k]
            if not packed:
                break
            if packed >> CLASS_SHIFT & 7 != IGNORED:
                chars[size], origin[size] = packed, i - start
                size += 1
    chars[0] = chars[size] = chars[size + 1] = OTHER << CLASS_SHIFT
    origin[size] = end - start
    return size


def _in_negation(chars: Any, i: int) -> bool:
    """The apostrophe of "isn't", which is one word."""
    return chars[i] & CODE == _APOSTROPHE and chars[i - 1] & CODE == _N and chars[i + 1] & CODE == _T


def _letters_end(chars: Any, i: int) -> int:
    while True:
        kind = chars[i] >> CLASS_SHIFT & 7
        if kind != LETTER and kind != ACCENT and not _in_negation(chars, i):
            return i
        i += 1


def _digits(chars: Any, i: int) -> int:
    count = 0
    while _class(chars[i + count]) == DIGIT:
        count += 1
    return count


def _joins(chars: Any, i: int) -> bool:
    """Whether punctuation holds a number, a date, a version or a code together."""
    code = chars[i] & CODE
    if code == _DOT or code == _COMMA or code == _COLON:
        return _class(chars[i - 1]) == DIGIT and _class(chars[i + 1]) == DIGIT
    return (code == _HYPHEN or code == _SLASH or code == _LOW_LINE) and _in_word(chars[i + 1])


def _word_at(chars: Any, start: int) -> tuple[int, int]:
    """Where a word ends, and its kind. "5kg" is a number and a word; "x5", "250D" and "CLI-221BK" are codes."""
    letters = _letters_end(chars, start) if _class(chars[start]) == LETTER else start
    end, first_letter, last_digit = max(letters, start + 1), start if letters > start else 0, 0
    if letters == start:
        last_digit = start
    while _in_word(chars[end]) or _joins(chars, end):
        if _class(chars[end]) == DIGIT:
            last_digit = end
        elif not first_letter and _class(chars[end]) == LETTER:
            first_letter = end
        end += 1
    if not last_digit:
        return letters, 0
    if 0 < first_letter < last_digit:
        return end, MIXED
    if first_letter == last_digit + 1:
        letters, key = _letters_end(chars, first_letter), 0
        for i in range(first_letter, min(letters, first_letter + 4)):
            key = key << 8 | chars[i] & 255
        if key not in _UNITS and letters - first_letter <= 4:
            return letters, MIXED
    return last_digit + 1, NUMBER


def _spell(chars: Any, start: int, end: int, kind: int, word: Any) -> tuple[int, int]:
    """Copies a word without accents, hyphens or thousands separators. Returns its size, and its hash with accents."""
    thousands = -1
    if kind == NUMBER:  # 12,000 and 12.000 are 12000, but 0.125 is not 0125
        first = start + int(_class(chars[start]) != DIGIT)
        after = first + _digits(chars, first)
        if after < end and after - first <= 3 and chars[first] & CODE != _ZERO and _digits(chars, after + 1) == 3:
            thousands = chars[after] & CODE
    size, key = 0, SEED
    for i in range(start, end):
        code, own = chars[i] & CODE, chars[i] >> CLASS_SHIFT & 7
        if own == OTHER and i > start:
            if _class(chars[i - 1]) != DIGIT or _class(chars[i + 1]) != DIGIT:
                continue
            if code == _DOT or code == _COMMA:
                if code == thousands and _digits(chars, i + 1) == 3:
                    continue
                code = _DOT
        key = extend(key, code)
        if own != ACCENT:
            word[size] = code
            size += 1
    return size, key


def _guess(t: Tables, word: Any, size: int) -> int:
    """The commonest word that is one slip away: a letter added, left out or wrong, or two swapped."""
    best, head = _NEVER, SEED
    for i in range(size + 1):
        any_letter = extend(head, ANY_LETTER)
        best = min(best, (_find(t, _hash(any_letter, word, i, size)) or _NEVER) + _LIKELIER)
        if i < size:
            best = min(best, (_find(t, _hash(any_letter, word, i + 1, size)) or _NEVER) + 2 * _LIKELIER)
            best = min(best, (_find(t, _hash(head, word, i + 1, size)) or _NEVER) + _LIKELIER)
            if i + 1 < size:
                best = min(
                    best, _find(t, _hash(extend(extend(head, word[i + 1]), word[i]), word, i + 2, size)) or _NEVER
                )
            head = extend(head, word[i])
    return best & ROW if best < _NEVER else 0


def _split(t: Tables, w: Work, size: int, unspaced: bool) -> int:
    """Viterbi: few and common pieces. `w.step[i]` and `w.row[i]` are of the piece at i. Returns their number."""
    word, cost = w.word, w.cost
    cost[size] = 0
    for start in range(size - 1, -1, -1):
        key, cost[start], w.step[start], w.row[start] = SEED, cost[start + 1] + 99, 1, 0
        for end in range(start + 1, min(size, start + (_MAX_UNSPACED if unspaced else _MAX_WORD)) + 1):
            key = extend(key, word[end - 1])
            found = _find(t, key) if unspaced or end - start >= MAX_PIECE else 0
            if not found and not unspaced and end - start <= MAX_PIECE:
                found = _find(t, extend(key, AS_PIECE))
            total = cost[end] + 12 + (found >> RARITY_SHIFT)
            if found and total <= cost[start]:
                cost[start], w.step[start], w.row[start] = total, end - start, found & ROW
    count = at = 0
    while at < size:
        count, at = count + (1 if w.row[at] else _MAX_PIECES + 1), at + w.step[at]
    return count


def _mark_pair(marks: Any, here: int, one: int, other: int) -> None:
    """Each pair of letters, with the word's two edges, sets one of 124 bits."""
    bit = ((one * 8191 + other) * 0x9E3779B >> 11) % 124
    marks[here + PAIRS + (bit & 3)] |= 1 << (bit >> 2)


def _emit(out: Output, first: int, at: int, row: int, kind: int, word: Any, start: int, end: int) -> None:
    """Token `at`, of the text that began at token `first`, spelt `word[start:end]`. Row 0 asks for a hashed row."""
    marks, here, before = out.marks, at * MARKS, (at - 1) * MARKS
    key, joined, last = SEED, marks[before + KEY] << 9 | marks[before + KIND] >> 8 if at > first else 0, 0
    for k in range(PAIRS, MARKS):
        marks[here + k] = 0
    for i in range(start, end):
        _mark_pair(marks, here, last, word[i])
        key, joined, last = extend(key, word[i]), extend(joined, word[i]), word[i]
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


def _read_word(t: Tables, w: Work, out: Output, first: int, at: int, stop: int, start: int, end: int, kind: int) -> int:
    """A word as written, or else without its accents, or else one slip away, or else in pieces, or else hashed."""
    size, key = _spell(w.chars, start, end, kind, w.word)
    found, pieces = _find(t, key), 0
    if not found and size < end - start:
        found = _find(t, _hash(SEED, w.word, 0, size))
    if not found and not kind:
        if not _find(t, extend(extend(SEED, w.word[0]), AS_PIECE)):
            kind = UNKNOWN
        elif size > _MAX_WORD:
            kind = PIECE
        else:
            found = _guess(t, w.word, size) if size >= _MIN_GUESSED else 0
            kind, pieces = (GUESSED, 0) if found else (PIECE, _split(t, w, size, False))
    kind |= CAPITAL if w.chars[start] & UPPER else 0
    whole, place = not 0 < pieces <= _MAX_PIECES, 0
    while place < size and at < stop:
        _emit(out, first, at, found & ROW if whole else w.row[place], kind, w.word, 0, size)
        out.spans[2 * at], out.spans[2 * at + 1] = w.origin[start], max(w.origin[end], w.origin[end - 1] + 1)
        at, place, kind = at + 1, size if whole else place + w.step[place], kind | CONTINUES
    return at


def _read_unspaced(t: Tables, w: Work, out: Output, first: int, at: int, stop: int, start: int, end: int) -> int:
    size, place = _spell(w.chars, start, end, 0, w.word)[0], 0
    _split(t, w, size, True)
    while place < size and at < stop:
        after = place + w.step[place]
        _emit(out, first, at, w.row[place], 0 if w.row[place] else UNKNOWN, w.word, place, after)
        out.spans[2 * at], out.spans[2 * at + 1] = w.origin[start + place], w.origin[start + after - 1] + 1
        at, place = at + 1, after
    return at


def _find_phrases(t: Tables, ids: Any, start: int, stop: int) -> None:
    """Each word of a phrase, such as "pommes de terre", takes the phrase's row and keeps its own spelling."""
    while start < stop - 1:
        key, end, row = extend(extend(SEED, AS_PHRASE), ids[start]), start + 1, 0
        for i in range(start + 1, min(start + MAX_PHRASE, stop)):
            key = extend(key, ids[i])
            bucket = key >> BUCKET_SHIFT
            found = _find(t, key) & ROW if t.phrases[bucket >> 3] >> (bucket & 7) & 1 else 0
            if not found:
                break
            if found != PREFIX:
                end, row = i + 1, found
        for i in range(start, end if row else start):
            ids[i] = row
        start = end


def look_ahead(t: Tables, w: Work, size: int) -> None:
    """Compiled, this fetches the entries of a text's words all at once. Python would gain nothing."""


def read(t: Tables, codes: Any, sizes: Any, limit: int, w: Work, out: Output) -> int:
    """Up to `limit` tokens of each text, whose code points follow one another in `codes`. Returns their number."""
    chars, at, done = w.chars, 0, 0
    for text in range(len(sizes)):
        size = _normalise(t, codes, done, done + sizes[text], w)
        look_ahead(t, w, size)
        first, stop, i, done = at, at + limit, 1, done + sizes[text]
        while i < size and at < stop:
            own, code, after, end = chars[i] >> CLASS_SHIFT & 7, chars[i] & CODE, chars[i + 1], i + 1
            minus = code == _HYPHEN and not _in_word(chars[i - 1]) and chars[i - 1] & CODE != _HYPHEN
            if own == LETTER or own == DIGIT or (minus and _class(after) == DIGIT):
                end, kind = _word_at(chars, i)
                at = _read_word(t, w, out, first, at, stop, i, end, kind)
            elif own == SIGN or (minus and _class(after) == SIGN) or (code == _BANG and after & CODE == _EQUALS):
                at = _read_word(t, w, out, first, at, stop, i, end, SYMBOL)
            elif own == UNSPACED:
                while _class(chars[end]) == UNSPACED:
                    end += 1
                at = _read_unspaced(t, w, out, first, at, stop, i, end)
            i = end
        _find_phrases(t, out.ids, first, at)
        out.lengths[text] = at - first
    return at
