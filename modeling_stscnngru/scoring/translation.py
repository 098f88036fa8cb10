"""Putting a translation model in front of the scorer, as the paper does."""

import logging
import math
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Sequence

import torch
import wordfreq
from tqdm.auto import tqdm
from transformers import AutoModelForSeq2SeqLM

from ..errors import StsError
from ..folders.pretrained import load_pretrained
from ..languages import LANGUAGE_NAMES
from .translation_cache import TranslationCache

log = logging.getLogger(__name__)
_NLLB_TAGS = {
    "en": "eng_Latn",
    "es": "spa_Latn",
    "ar": "arb_Arab",
    "tr": "tur_Latn",
    "de": "deu_Latn",
    "fr": "fra_Latn",
    "it": "ita_Latn",
    "pt": "por_Latn",
    "nl": "nld_Latn",
    "pl": "pol_Latn",
    "ru": "rus_Cyrl",
    "ja": "jpn_Jpan",
    "zh": "zho_Hans",
}
_SCRIPTS = {"ja": "[\u3040-\u30ff]", "zh": "[\u4e00-\u9fff]", "ar": "[\u0621-\u064a]", "ru": "[\u0410-\u044f]"}
_BATCH = 32
_MAX_TOKENS = 256


def guess_language(text: str, expected: str | None = None) -> str:
    """By script, or else by the language in which the words are likeliest. Doubt goes to English, then `expected`."""
    for language, script in _SCRIPTS.items():
        if re.search(script, text):
            return language
    words = re.findall(r"[^\W\d_]+", text.lower())

    def likelihood(language: str) -> float:
        frequencies = wordfreq.get_frequency_dict(language, "small")
        head_start = 3 if language == "en" else 2 * (language == expected)
        return sum(math.log(frequencies.get(word, 1e-7)) for word in words) + head_start

    return max((language for language in _NLLB_TAGS if language not in _SCRIPTS), key=likelihood)


class Translator:
    """Translates the texts that are not English, in batches, and remembers the results.

    A text that the model cannot read is left as it is, with a warning: its translation would be invented.
    """

    def __init__(self, name: str, device: str = "cpu") -> None:
        self.name = name
        self._lock = threading.Lock()
        self._cache = TranslationCache(name)
        try:
            model, self.tokenizer = load_pretrained(name, AutoModelForSeq2SeqLM)
        except ImportError:
            raise StsError(
                f"{name} needs sentencepiece; in a clone of the project run: pip install '.[translate]'"
            ) from None
        self.model = model.to(device)
        self._positions = getattr(model.config, "max_position_embeddings", None) or 4 * _MAX_TOKENS
        self._max_tokens = min(_MAX_TOKENS, self._positions)
        # Marian names its one source language, in two letters or three, or else a family of them.
        stated = getattr(self.tokenizer, "source_lang", None)
        self._source = next((code for code, tag in _NLLB_TAGS.items() if stated in (code, tag[:3])), None)

    def __call__(self, texts: Sequence[str]) -> list[str]:
        texts = [text.encode(errors="replace").decode() for text in texts]  # tokenizers refuse half a character
        languages = self._to_translate(texts)
        english = self._cache.find(languages)
        waiting = defaultdict(list)
        for text, language in languages.items():
            if text not in english:
                waiting[language].append(text)
        batches = [(key, group[i : i + _BATCH]) for key, group in waiting.items() for i in range(0, len(group), _BATCH)]
        for language, batch in tqdm(batches, desc="translating", delay=2):
            with self._lock:  # the tokenizer holds the batch's language
                done = dict(zip(batch, self._generate(batch, language), strict=True))
            self._cache.add(done)
            english |= done
        return [english.get(text, text) for text in texts]

    def _to_translate(self, texts: Sequence[str]) -> dict[str, str]:
        """The language of each text that needs the model and that it can read, shortest first."""
        languages = {}
        left = Counter[str]()
        cut = 0
        for text in sorted(dict.fromkeys(texts), key=len):
            if (language := guess_language(text, self._source)) == "en":
                continue
            with self._lock:
                ids = self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
                known = "".join(self.tokenizer.convert_ids_to_tokens(ids, skip_special_tokens=True))
            if self._source in (None, language) and 2 * sum(map(str.isalpha, known)) >= sum(map(str.isalpha, text)):
                languages[text] = language
                cut += len(ids) >= self._max_tokens
            else:
                left[LANGUAGE_NAMES[language]] += 1
        if left:
            listing = ", ".join(f"{count:,} in {name}" for name, count in left.most_common())
            log.warning("%s cannot read some texts, which stay untranslated: %s", self.name, listing)
        if cut:
            log.warning("texts cut to their first %d tokens for translation: %d", self._max_tokens, cut)
        return languages

    @torch.inference_mode()
    def _generate(self, texts: list[str], language: str) -> list[str]:
        options = {}
        if "t5" in self.model.config.model_type:
            texts = [f"translate {LANGUAGE_NAMES[language]} to English: {text}" for text in texts]
        elif hasattr(self.tokenizer, "get_lang_id"):  # M2M-100
            self.tokenizer.src_lang = language
            options["forced_bos_token_id"] = self.tokenizer.get_lang_id("en")
        elif (target := self.tokenizer.convert_tokens_to_ids("eng_Latn")) != self.tokenizer.unk_token_id:  # NLLB
            self.tokenizer.src_lang = _NLLB_TAGS[language]
            options["forced_bos_token_id"] = target
        inputs = self.tokenizer(texts, padding=True, truncation=True, max_length=self._max_tokens, return_tensors="pt")
        output = self.model.generate(
            input_ids=inputs["input_ids"].to(self.model.device),
            attention_mask=inputs["attention_mask"].to(self.model.device),
            max_length=min(2 * inputs["input_ids"].shape[1] + 8, self._positions),
            num_beams=1,
            do_sample=False,
            **options,
        )
        return self.tokenizer.batch_decode(output, skip_special_tokens=True)
