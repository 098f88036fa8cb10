"""Splitting running text into sentences, in any language.

Each possible end is judged by the words beside it, so the time is linear, and a stray quote or bracket changes nothing.
"""

import re

_WIDE_STOPS = "。！？｡।॥؟۔\u037e"
"""These end a sentence with or without a space after them."""
_STOPS = ".!?…‼⁇．" + _WIDE_STOPS
_LINE_ENDS = "\n\r\f\u2029"
_CLOSER = r"""[)\]”’」』）》】]|["'“‘«»‹›*_]+(?!\w)|[ \xa0\u202f][»›](?!\w)|\[\d{1,3}\]|[\u200b-\u200f]"""
_THAI = "[\u0e01-\u0e4e]"
# One class of characters comes first, which `re` scans for quickly.
_MARK = (
    f"[{_STOPS};{_LINE_ENDS}]"
    rf"(?:(?<=[{_LINE_ENDS}])\s*|(?:(?<!;)|(?<=[Ά-ώ\d»)];))[{_STOPS}]*(?: \.(?!\w))*(?:{_CLOSER}){{0,8}})"
)
_MARKS = re.compile(_MARK)
_THAI_MARKS = re.compile(rf"(?<={_THAI})\s+(?={_THAI})|{_MARK}")
_HAS_THAI = re.compile(_THAI)
_NEXT_WORD = re.compile(r"\s*[^\w\s]{0,4}\s?(\w{0,20})")
_BLANK_LINE = re.compile(r"[\f\u2029]|(?>\r\n|\r|\n)[^\S\r\n]*[\r\n]")
_BULLET = re.compile(r"[-*•‣▪●]\s")
_NUMBERED = re.compile(r"\s{0,40}\d{1,2}[.)]\s")
_ORDINAL = re.compile(r"\d{1,3}(?:\.\d{1,2})*|[IVX]{1,5}")
_DOTTED = re.compile(r"(?:[^\s\d.]{1,2}\.-?)+[^\s\d.]{1,2}")
_GREEK = re.compile("[Ά-ώ]")
_OPENERS = "\"'“‘„‚«»‹›([¿¡*_"
_REACH = 40
"""Characters before a mark that are looked at."""
_LONGEST_ABBREVIATION = 7

_ABBREVIATIONS = frozenset(
    """Mr Mrs Ms Mx Dr Drs Prof Rev Hon Gen Col Maj Capt Lt Sgt Cpl Adm Gov Sen Sens Rep Reps Pres Det Insp Supt
    St Mt Ft Messrs vs cf Cf viz approx incl esp e.g i.e Hr Hrn Fr Nr Dipl Ing bzw ca vgl Vgl ggf inkl zzgl evtl
    sog bspw insb geb z.B d.h u.a MM Mme Mlle Mgr Ste Sr sr Sra sra EE Srta Sres Dra Dña Av Avda Sta Sto Profa
    Exmo Exma Sig Sigg Dott Avv sig dott dhr mevr mw mr dr drs ing prof bijv bv o.a ul św ks np tzw tzn m.in inż
    mgr gen hab Doç Yrd Sn Op Bc MUDr JUDr PhDr např tzv tj sv Sv resp Dl dl Dna Sf pl ún ifj özv t.ex bl.a
    f.eks hr hhv jf esim ns Bpk Yth Jl Ir Tn Ny TP Tp TS GS PGS ThS ул св Св проф акад ген гр напр см вул ім див
    пр бул κ κα Δρ δρ π.χ Αγ डॉ प्रो श्री ডা ডঃ ড মো د أ""".split()
)
"""Those that stand before a name or another word of the sentence. One that may end it, such as "etc.", is not here."""
_OPENING_WORDS = frozenset(
    """The This That These Those There Then It He She They We You His Her Their Our But And However In If When What
    Der Die Das Er Es Wir Ich Dann Aber Les Il Elle Nous Los Las Het Він Вона Це Он Она Они Это Но""".split()
)
"""After an initial, these start a sentence and not a name."""
_DOTTED_ORDINALS = ("de", "tr")
"""The languages in which a capital often follows one."""
_BEFORE_ORDINALS = frozenset(
    """am im vom zum zur beim ins der die das dem den des ein eine einem einen einer eines sein seine seinem seinen
    seiner seines ihr ihre ihrem ihren ihrer ihres mein meinem meinen unser unserem unseren jeden jedem jeder a az
    """.split()
)
_AFTER_ORDINALS = frozenset(
    """Januar Jänner Februar März April Mai Juni Juli August September Oktober November Dezember Jahrhundert
    Jahrhunderts Platz Auflage Klasse Stock Liga Bundesliga FC Dünya""".split()
)
_QUOTING = ("と", "って", "라고", "라며", "라는", "하고")
"""After a quotation, these go on with the sentence around it."""
_THAI_ENDINGS = ("ครับ", "ค่ะ", "คะ")
_THAI_LINKS = tuple("และ หรือ ซึ่ง ที่ เพื่อ โดย ของ ใน กับ ว่า แต่ จาก ได้ จะ เป็น ก็ กล่าว รวม เช่น ด้วย ให้ คือ".split())
_THAI_CLAUSE = re.compile(r"\S{12}")
_THAI_SENTENCE = 60


def sentence_spans(text: str, language: str = "") -> list[tuple[int, int]]:
    """The start and end of each sentence, in order. Only white space lies outside them.

    A blank line or a list item always ends a sentence; any other line break is a space. The code of a `language`
    settles one doubt: whether a small number with a full stop is an ordinal.
    """
    ordinals = language[:2].lower() in _DOTTED_ORDINALS
    cuts = [0]
    for mark in (_THAI_MARKS if not text.isascii() and _HAS_THAI.search(text) else _MARKS).finditer(text):
        start = cuts[-1]
        if _ends_at_space(text, start, mark) if mark[0].isspace() else _ends_at_stop(text, start, mark, ordinals):
            cuts.append(mark.end())
    spans = []
    for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True):
        piece = text[start:end].lstrip()
        if piece:
            spans.append((end - len(piece), end - len(piece) + len(piece.rstrip())))
    return spans


def _ends_at_space(text: str, start: int, mark: re.Match[str]) -> bool:
    here, end = mark.span()
    if _BLANK_LINE.search(mark[0]):
        return True
    if here and _HAS_THAI.match(text, here - 1) and _HAS_THAI.match(text, end):
        # Thai has a space between sentences, but also between clauses and around names.
        if text.endswith(_THAI_ENDINGS, 0, here):
            return True
        linked = text.startswith(_THAI_LINKS, end) or text.endswith((*_THAI_LINKS, "ๆ"), 0, here)
        return here - start >= _THAI_SENTENCE and not linked and bool(_THAI_CLAUSE.match(text, end))
    if _NUMBERED.match(text, end):
        return text.endswith(":", 0, here) or bool(_NUMBERED.match(text, start))
    return bool(_BULLET.match(text, end))


def _ends_at_stop(text: str, start: int, mark: re.Match[str], ordinals: bool) -> bool:
    here, end = mark.span()
    stop = mark[0]
    found = _NEXT_WORD.match(text, end)
    following = found[1] if found else ""
    if stop[-1] in '"”’」』' and following.startswith(_QUOTING):
        return False
    if stop[0] in _WIDE_STOPS or (stop[0] == "．" and not following[:1].isdigit()):
        return not text.startswith((",", "，", "、", "،"), end)
    if not text[end : end + 1].isspace():
        return False
    before = text[max(start, here - _REACH) : here]
    if stop[0] == ";":  # the Greek question mark, as it is usually typed
        return bool(_GREEK.search(before)) and following[:1].isupper()
    *earlier, word = before.split() or [""]
    word = word.lstrip(_OPENERS)
    if following[:1].islower() and following.islower():
        uncapitalised = text[start : start + _REACH].lstrip()[:1].islower()
        if stop != "." or not word.isalpha():
            return uncapitalised and stop in ("?", "!")
        if len(word) <= (2 if uncapitalised else _LONGEST_ABBREVIATION):
            return False
    return stop != "." or not _is_short_form(word, earlier[-1] if earlier else "", following, ordinals)


def _is_short_form(word: str, previous: str, following: str, ordinals: bool) -> bool:
    """Whether the full stop after `word` belongs to an abbreviation, an initial or an ordinal."""
    if word in _ABBREVIATIONS or _HAS_THAI.match(word[-1:]):
        return True
    if _ORDINAL.fullmatch(word):
        if not previous or following in _AFTER_ORDINALS or (len(word) <= 2 and following.isdigit()):
            return True
        if previous.lower() in _BEFORE_ORDINALS or (ordinals and len(word) <= 2):
            return following not in _OPENING_WORDS
    cased = word.lower() != word.upper()
    if (cased and len(word) == 1) or ("." in word and _DOTTED.fullmatch(word)):
        after_year = len(previous) == 4 and previous.isdigit() and word in ("г", "р", "r")
        return following not in _OPENING_WORDS and not after_year
    return cased and len(word) <= 4 and word.isalpha() and following[:1].isdigit()
