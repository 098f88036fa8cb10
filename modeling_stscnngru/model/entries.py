"""The reader's sorted look-up table, from the hash of a spelling to its row. No torch."""

from typing import Any, NamedTuple

from .characters import CODE, UPPER

# An entry of the sorted look-up table is: hash (40 bits), rarity (4 bits), row (19 bits). A phrase's rarity is 0.
HASH_SHIFT = 23
RARITY_SHIFT = 19
ROW = (1 << 19) - 1
BUCKET_SHIFT = 22
BUCKETS = 1 << 63 - HASH_SHIFT - BUCKET_SHIFT
SEED = 0x9E3779B97F
MULTIPLIER = 0x3D4D51
HASH_MASK = (1 << 40) - 1
AS_PIECE, ANY_LETTER, AS_PHRASE, AS_NUMERAL, AS_UNIT, AS_CAPITAL = range(0x110001, 0x110007)
AS_LETTER, AS_LANGUAGE, AFTER_DIGIT = range(0x110007, 0x11000A)
"""Codes that no character has, which set the kinds of entry apart."""
PREFIX = 1
"""The row of an entry that only starts a phrase."""
FIRST_HASHED, HASHED = 4, 1024
"""Numbers, other words and symbols that the table lacks each have this many rows, chosen by their spelling."""
FIRST_ROW = FIRST_HASHED + 3 * HASHED
NUMBER_ROWS = 100
"""After the markers and the hashed words come the rows for 0 to 99, in digits and in words."""
# An entry's usage is: its profile (13 bits), and these two.
HAS_SENSES, MARKS_MATTER = 1, 2
"""In some language the word has another row. With other accents it is another word."""
PROFILE_SHIFT = 2


class Tables(NamedTuple):
    characters: Any
    """`EXPANSION` packed characters for each code point, filled with zeros."""
    entries: Any
    buckets: Any
    """Where the entries with each leading part of a hash start."""
    sieve: Any
    """A bit for each leading part, set if an entry of rarity 0 with a row has it."""
    usage: Any
    """For each entry."""
    profiles: Any
    """Rows of `columns` votes: for each language, and last for any other, how common a word is there."""
    columns: Any
    """0 for a model that tells no languages apart, and so has no `usage` or `profiles`."""
    reads_facts: Any
    """Whether the rules that came with format 3 apply."""


def extend(key: int, code: int) -> int:
    return (key + code) * MULTIPLIER & HASH_MASK


def hash_of(key: int, word: Any, start: int, end: int) -> int:
    for i in range(start, end):
        key = extend(key, word[i])
    return key


def likely_place(t: Tables, bucket: int, rest: int) -> int:
    """Hashes are spread evenly, so the rest of one tells about where in its bucket it stands."""
    return t.buckets[bucket] + ((t.buckets[bucket + 1] - t.buckets[bucket]) * rest >> BUCKET_SHIFT)


def place_of(t: Tables, key: int) -> int:
    """Among the entries, or -1."""
    bucket = key >> BUCKET_SHIFT
    i = likely_place(t, bucket, key & (1 << BUCKET_SHIFT) - 1)
    while i > t.buckets[bucket] and t.entries[i - 1] >> HASH_SHIFT >= key:
        i -= 1
    while i < t.buckets[bucket + 1] and t.entries[i] >> HASH_SHIFT < key:
        i += 1
    return i if i < t.buckets[bucket + 1] and t.entries[i] >> HASH_SHIFT == key else -1


def entry_at(t: Tables, place: int) -> int:
    return t.entries[place] & (1 << HASH_SHIFT) - 1 if place >= 0 else 0


def usage_at(t: Tables, place: int) -> int:
    return t.usage[place] if place >= 0 and t.columns else 0


def find(t: Tables, key: int) -> int:
    """The rarity and row of a hash, or 0."""
    return entry_at(t, place_of(t, key))


def find_word(t: Tables, key: int, language: int) -> tuple[int, int]:
    """As `find`, with the row that the word has in this language; and its usage."""
    place = place_of(t, key)
    usage = usage_at(t, place)
    sense = find(t, extend(extend(key, AS_LANGUAGE), language)) if usage & HAS_SENSES else 0
    return sense or entry_at(t, place), usage


def passes_sieve(t: Tables, key: int) -> bool:
    bucket = key >> BUCKET_SHIFT
    return t.sieve[bucket >> 3] >> (bucket & 7) & 1 > 0


def find_quickly(t: Tables, key: int) -> int:
    """For entries of rarity 0. Most hashes are turned away by a table that stays in the processor's cache."""
    return find(t, key) if passes_sieve(t, key) else 0


def find_unit(t: Tables, chars: Any, start: int, end: int) -> int:
    """The entry of a unit. Case decides only where it must, as between mW and MW."""
    cased = plain = SEED
    for i in range(start, end):
        plain = extend(plain, chars[i] & CODE)
        cased = extend(extend(cased, AS_CAPITAL) if chars[i] & UPPER else cased, chars[i] & CODE)
    return find(t, extend(cased, AS_UNIT)) or find(t, extend(plain, AS_UNIT))
