"""Which language a text is in, or that it is in none that the model reads. No torch.

Votes are in eighths of a power of ten. The words choose the likeliest of the model's languages, as in naive Bayes.
Then each word raises or lowers the doubt that the text is in that language at all.
"""

# ruff: noqa: SIM109 (numba compiles `in` as a loop)

from .characters import ACCENT, CODE, DIGIT, LETTER, OTHER, UNSPACED, UPPER
from .entries import AS_LETTER, PROFILE_SHIFT, RARITY_SHIFT, SEED, Tables, entry_at, extend, place_of, usage_at
from .reading import APOSTROPHE, ENGLISH, HYPHEN, LOW_LINE, SLASH, Work, class_of, letters_end

NO_VOTES, PRIORS, STRANGE_LETTER, FIRST_PROFILE = range(4)
"""The first profiles. The last of the `PRIORS` is the doubt from which a text counts as unread."""
CERTAIN = 255
MAX_VOTERS = 48
# These were fitted together on the texts of `benchmarks/languages.py`.
_BY_CHANCE = (0, 37, 21, 17, 15, 13, 13, 10)
"""What any other language gives a word of each length. Short words turn up everywhere."""
_BORROWED, _JARGON = 18, 13
"""Any language may use an English word, this much more rarely. English gives any word this much."""
_SUREST, _MOST_DOUBT, _CODE = -11, 39, -8
"""The least and the most doubt from a word, and that from a code, which suggests a product's title."""
_NAME, _PART, _WORD = 2, 3, 6
"""The weights of a word with a capital, of one tied to another by punctuation, and of any other."""
_LONGEST_NAME = 5


def _rarest_letter(t: Tables, w: Work, start: int, end: int) -> int:
    """The profile of the letter, with its accents, that the fewest languages write."""
    profile = NO_VOTES
    rarest = -1
    i = start
    while i < end:
        key = extend(SEED, w.chars[i] & CODE)
        plain = w.chars[i] & CODE < 0xC0 and class_of(w.chars[i + 1]) != ACCENT
        i += 1
        while class_of(w.chars[i]) == ACCENT:
            key = extend(key, w.chars[i] & CODE)
            i += 1
        if not plain:
            place = place_of(t, extend(key, AS_LETTER))
            if place < 0:
                return STRANGE_LETTER if class_of(w.chars[start]) == LETTER else NO_VOTES
            if entry_at(t, place) >> RARITY_SHIFT > rarest:
                rarest = entry_at(t, place) >> RARITY_SHIFT
                profile = usage_at(t, place) >> PROFILE_SHIFT
    return profile


def _ties(packed: int) -> bool:
    code = packed & CODE
    return code == HYPHEN or code == SLASH or code == LOW_LINE or code == APOSTROPHE


def gather_from(t: Tables, w: Work, count: int, i: int, size: int) -> tuple[int, int]:
    """Adds to `count` voters, and counts the codes.

    A voter has a profile in `w.row`, letters in `w.step` and weight in `w.cost`.
    A word in no list votes twice: as such, and by its rarest letter. In an unspaced script each letter votes.
    """
    chars = w.chars
    codes = 0
    while i < size and count < MAX_VOTERS:
        own = class_of(chars[i])
        end = i + 1
        if own == UNSPACED:
            w.row[count] = _rarest_letter(t, w, i, end)
            w.step[count] = 0
            w.cost[count] = _WORD
            count += 1
        elif own == LETTER:
            end = letters_end(t, chars, i)
            if class_of(chars[i - 1]) == DIGIT or class_of(chars[end]) == DIGIT:
                codes += 1
            else:
                count = _add_word(t, w, count, i, end)
        i = end
    return count, codes


def gather(t: Tables, w: Work, size: int) -> tuple[int, int]:
    return gather_from(t, w, 0, 1, size)


def _add_word(t: Tables, w: Work, count: int, start: int, end: int) -> int:
    chars = w.chars
    key = SEED
    letters = 0
    for i in range(start, end):
        if class_of(chars[i]) != OTHER:
            key = extend(key, chars[i] & CODE)
            letters += class_of(chars[i]) == LETTER
    profile = usage_at(t, place_of(t, key)) >> PROFILE_SHIFT
    weight = _NAME if chars[start] & UPPER else _PART if _ties(chars[start - 1]) or _ties(chars[end]) else _WORD
    w.row[count] = profile
    w.step[count] = letters
    w.cost[count] = weight
    if profile != NO_VOTES:
        return count + 1
    w.row[count + 1] = _rarest_letter(t, w, start, end)
    w.step[count + 1] = 0
    w.cost[count + 1] = weight
    return count + 2


def _vote(t: Tables, place: int) -> int:
    """With a sign, also when compiled."""
    return t.profiles[place] & 255


def _doubt(t: Tables, w: Work, voters: int, language: int) -> int:
    """A few words that all have capitals are a name, which raises none."""
    doubt = words = others = 0
    for i in range(voters):
        votes = w.row[i] * t.columns
        own = max(_vote(t, votes + language), _vote(t, votes + ENGLISH) - _BORROWED)
        if w.step[i] and language == ENGLISH:
            own = max(own, _JARGON)
        other = max(_vote(t, votes + t.columns - 1), _BY_CHANCE[min(w.step[i], len(_BY_CHANCE) - 1)])
        doubt += w.cost[i] * min(max(other - own, _SUREST), _MOST_DOUBT)
        words += w.step[i] > 0
        others += w.cost[i] != _NAME
    return doubt // _WORD if others or words > _LONGEST_NAME else 0


def identify(t: Tables, w: Work, size: int) -> int:
    """The language's column: the last for an unread one. `w.votes` then holds each one's votes, and last the doubt."""
    if not t.columns:
        return ENGLISH
    voters, codes = gather(t, w, size)
    other = t.columns - 1
    votes = w.votes
    profiles = t.profiles
    for k in range(other):
        votes[k] = profiles[PRIORS * t.columns + k]
    for i in range(voters):
        profile = w.row[i] * t.columns
        for k in range(other):
            votes[k] += profiles[profile + k]
    language = ENGLISH
    for k in range(other):
        if votes[k] > votes[language]:
            language = k
    votes[other] = _doubt(t, w, voters, language) + _CODE * codes - _vote(t, PRIORS * t.columns + other)
    return other if votes[other] >= 0 and _vote(t, PRIORS * t.columns + other) < CERTAIN else language
