"""The reader's two passes over a text, with a memory of what its rules gave for each run of characters between spaces.

No rule of those passes looks across a space, except to join a token to the last. A run that is not remembered goes
through the rule itself, so this file states none.
"""

from typing import Any

import numpy as np

from ...model import identifying, reading, scanning
from ...model.characters import CLASS_SHIFT, OTHER
from ...model.entries import HASH_MASK, HASH_SHIFT, MULTIPLIER, SEED, find, passes_sieve
from ...model.marks import AHEAD, BEHIND, KEY, KIND, MARKS, PAIRS, key_of, link
from .lanes import after, helper, prefetch
from .workspace import LINE, MEMORY_LINES, MEMORY_SLOTS, RECENT, Memory, Output, Work

_SPACE = ord(" ") | OTHER << CLASS_SHIFT
_LONGEST = 24
"""A longer run seldom comes again."""
# A run has a line of the memory: its hash, in two halves; these counts; the line of its further tokens; up to three
# voters; and its first token, as it is read in one language.
_TAG, _TOKENS, _VOTERS, _MORE, _VOTER, _TOKEN = 0, 2, 3, 4, 5, 8
_MOST_VOTERS = _TOKEN - _VOTER
_NOT_YET = -1
# A token is half a line: its row, its size and its span in the run, its key, its kind and its letter pairs.
_ROW, _PLACE, _KEY, _KIND, _HALF = 0, 1, 2, 3, LINE // 2
_POWERS = np.array([pow(MULTIPLIER, size, HASH_MASK + 1) for size in range(_LONGEST + 2)])


@helper
def _slot_of(key: int) -> int:
    return key >> 40 & MEMORY_SLOTS - 1


@helper
def _line_of(m: Memory, key: int) -> int:
    """That of a run's hash, which is made if there is none. 0 if the memory is full."""
    slot = _slot_of(key)
    low, high = np.int32(key), np.int32(key >> 32)
    while m.slots[slot]:
        line: Any = np.int64(m.slots[slot])
        if m.lines[line * LINE + _TAG] == low and m.lines[line * LINE + _TAG + 1] == high:
            return line
        slot = slot + 1 & MEMORY_SLOTS - 1
    if m.used[0] == MEMORY_LINES:
        return 0
    m.slots[slot] = m.used[0]
    entry = after(m.lines, m.used[0] * LINE)
    m.used[0] += 1
    entry[_TAG], entry[_TAG + 1] = low, high
    entry[_TOKENS] = entry[_VOTERS] = _NOT_YET
    return m.used[0] - 1


@helper
def _find_runs(w: Work, size: int) -> int:
    """Counts the text's runs, and leaves their hashes in `w.found`."""
    chars = w.chars
    ends = w.ends
    found = w.found
    multiplier = w.memory.multiplier
    count: Any = np.int64(0)
    key = count
    for i in range(1, size):  # with no branch to mispredict
        is_space = chars[i] == _SPACE
        ends[count + 1], found[count] = i, key
        key = (key + chars[i]) * multiplier & is_space - 1
        count += is_space
    ends[0] = 0
    ends[count + 1] = size
    found[count] = key
    for run in range(count + 1):
        prefetch(w.memory.slots, _slot_of(found[run]))
    return count + 1


@helper
def _find_lines(w: Work, runs: int) -> None:
    m = w.memory
    if m.used[0] == MEMORY_LINES:
        m.used[0] = 1
        for slot in range(MEMORY_SLOTS):
            m.slots[slot] = 0
    for run in range(runs):
        w.found[run] = _line_of(m, w.found[run]) if w.ends[run + 1] - w.ends[run] <= _LONGEST else 0


def read_texts(t: Any, codes: Any, sizes: Any, limit: int, both: Any, out: Any) -> int:
    """The next text is begun before each is read, so that the memory's slots, and then its lines, arrive in time."""
    w, ahead = both.one, both.other
    m = w.memory
    at: Any = np.int64(0)
    done = runs = at
    for text in range(-1, len(sizes)):
        for run in range(runs):
            prefetch(m.lines, np.int64(m.slots[_slot_of(w.found[run])]) * LINE)
        start, done = done, done + (sizes[text + 1] if text + 1 < len(sizes) else 0)
        runs_ahead = _find_runs(ahead, reading.normalise(t, codes, start, done, ahead))
        if runs:
            _find_lines(w, runs)
            at = scanning.read_text(t, w, w.ends[runs], limit, out, text, at)
        w, ahead, runs = ahead, w, runs_ahead
    return at


def gather(t: Any, w: Any, size: int) -> tuple[int, int]:
    count: Any = np.int64(0)
    codes = run = count
    while w.ends[run] < size and count < identifying.MAX_VOTERS:
        entry = after(w.memory.lines, w.found[run] * LINE)
        has_room = count + _MOST_VOTERS < identifying.MAX_VOTERS
        if w.found[run] and entry[_VOTERS] != _NOT_YET and has_room:
            for k in range(entry[_VOTERS] & 255):
                voter = entry[_VOTER + k]
                prefetch(t.profiles, (voter >> 16) * t.columns)
                w.row[count] = voter >> 16
                w.step[count] = voter >> 8 & 255
                w.cost[count] = voter & 255
                count += 1
            codes += entry[_VOTERS] >> 8
        else:
            end, more = identifying.gather_from(t, w, count, w.ends[run] + 1, w.ends[run + 1])
            if end - count <= _MOST_VOTERS and has_room:
                entry[_VOTERS] = end - count | more << 8
                for k in range(count, end):
                    entry[_VOTER + k - count] = w.row[k] << 16 | w.step[k] << 8 | w.cost[k]
            count = end
            codes += more
        run += 1
    return count, codes


@helper
def _token_at(m: Memory, entry: Any, number: int) -> Any:
    return after(m.lines, entry[_MORE] * LINE + (number - 1) * _HALF) if number else after(entry, _TOKEN)


@helper
def _keep(m: Memory, entry: Any, out: Output, at: int, count: int, start: int, language: int) -> None:
    if m.used[0] + count // 2 >= MEMORY_LINES:
        m.used[0] = MEMORY_LINES
        return
    entry[_TOKENS] = language << 8 | count
    entry[_MORE] = m.used[0]
    m.used[0] += count // 2
    for k in range(at, at + count):
        token = _token_at(m, entry, k - at)
        marks = after(out.marks, k * MARKS)
        token[_ROW] = out.ids[k]
        token[_KEY] = marks[KEY]
        token[_KIND] = marks[KIND]
        token[_PLACE] = out.sizes[k] << 16 | out.spans[2 * k] - start << 8 | out.spans[2 * k + 1] - start
        for i in range(PAIRS, MARKS):
            token[i] = marks[i]


def read_words(t: Any, w: Any, out: Any, first: int, stop: int, size: int, language: int) -> int:
    at = first
    run = 0
    while w.ends[run] < size and at < stop:
        entry = after(w.memory.lines, w.found[run] * LINE)
        start = w.ends[run] + 1
        if w.found[run] and entry[_TOKENS] >> 8 == language:
            for k in range(min(entry[_TOKENS] & 255, stop - at)):
                token = _token_at(w.memory, entry, k)
                marks = after(out.marks, at * MARKS)
                place = token[_PLACE]
                key = token[_KEY]
                kind = token[_KIND]
                pairs = token[PAIRS], token[PAIRS + 1], token[PAIRS + 2], token[PAIRS + 3]
                out.ids[at] = token[_ROW]
                out.spans[2 * at], out.spans[2 * at + 1] = start + (place >> 8 & 255), start + (place & 255)
                marks[KEY] = marks[AHEAD] = marks[BEHIND] = key
                marks[KIND] = kind
                marks[PAIRS], marks[PAIRS + 1], marks[PAIRS + 2], marks[PAIRS + 3] = pairs
                if at > first:  # the hash is linear, so two words' hashes give that of both together
                    shifted = (key_of(out.marks, at - 1) - SEED) * _POWERS[place >> 16]
                    link(out.marks, at, shifted + key_of(out.marks, at) & HASH_MASK)
                at += 1
        else:
            end = scanning.read_words_from(t, w, out, first, at, stop, start, w.ends[run + 1], language)
            if w.found[run] and end < stop:
                _keep(w.memory, entry, out, at, end - at, start, language)
            at = end
        run += 1
    return at


def find_quickly(t: Any, key: int) -> int:
    """The same few hashes pass the sieve again and again, and the table is too large for the processor's cache."""
    if not passes_sieve(t, key):
        return 0
    place = key >> 8 & RECENT - 1
    if t.recent[place] >> HASH_SHIFT != key:
        t.recent[place] = key << HASH_SHIFT | find(t, key)
    return t.recent[place] & (1 << HASH_SHIFT) - 1
