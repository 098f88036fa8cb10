"""Putting a translation model in front of the scorer, as the paper does."""

import math
import re
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing

import torch
import wordfreq
from tqdm.auto import tqdm
from transformers import AutoModelForSeq2SeqLM

from ..folders.pretrained import load_pretrained
from ..storage import cache_dir

# Code -> the name that T5 reads, and NLLB's tag.
_LANGUAGES = {
    "en": ("English", "eng_Latn"),
    "es": ("Spanish", "spa_Latn"),
    "ar": ("Arabic", "arb_Arab"),
    "tr": ("Turkish", "tur_Latn"),
    "de": ("German", "deu_Latn"),
    "fr": ("French", "fra_Latn"),
    "it": ("Italian", "ita_Latn"),
    "pt": ("Portuguese", "por_Latn"),
    "nl": ("Dutch", "nld_Latn"),
    "pl": ("Polish", "pol_Latn"),
    "ru": ("Russian", "rus_Cyrl"),
    "ja": ("Japanese", "jpn_Jpan"),
    "zh": ("Chinese", "zho_Hans"),
}
_SCRIPTS = {"ja": "[\u3040-\u30ff]", "zh": "[\u4e00-\u9fff]", "ar": "[\u0621-\u064a]", "ru": "[\u0410-\u044f]"}
_BATCH, _MAX_TOKENS = 32, 256


def guess_language(text: str) -> str:
    """By script, or else by the language in which the words are likeliest. Doubt goes to English."""
    for language, script in _SCRIPTS.items():
        if re.search(script, text):
            return language
    words = re.findall(r"[^\W\d_]+", text.lower())

    def likelihood(language: str) -> float:
        frequencies = wordfreq.get_frequency_dict(language, "small")
        return sum(math.log(frequencies.get(word, 1e-7)) for word in words) + 3 * (language == "en")

    return max((language for language in _LANGUAGES if language not in _SCRIPTS), key=likelihood)


class Translator:
    """Translates the texts that are not English, in batches, and keeps the results on disk."""

    def __init__(self, name: str, device: str = "cpu") -> None:
        self.name, self._lock = name, threading.Lock()
        model, self.tokenizer = load_pretrained(name, AutoModelForSeq2SeqLM)
        self.model = model.to(device)

    def __call__(self, texts: Sequence[str]) -> list[str]:
        cache_dir().mkdir(parents=True, exist_ok=True)
        english: dict[str, str] = {}
        waiting = defaultdict(list)
        with self._lock, closing(sqlite3.connect(cache_dir() / "translations.sqlite", timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS done (model, source, english, PRIMARY KEY (model, source))")
            for text in sorted(dict.fromkeys(texts), key=len):
                if (language := guess_language(text)) == "en":
                    continue
                query = "SELECT english FROM done WHERE model = ? AND source = ?"
                if found := cache.execute(query, (self.name, text)).fetchone():
                    english[text] = found[0]
                else:
                    waiting[language].append(text)
            batches = [
                (key, group[i : i + _BATCH]) for key, group in waiting.items() for i in range(0, len(group), _BATCH)
            ]
            for language, batch in tqdm(batches, desc="translating", delay=2):
                english.update(zip(batch, self._generate(batch, language), strict=True))
                with cache:
                    rows = [(self.name, text, english[text]) for text in batch]
                    cache.executemany("INSERT OR REPLACE INTO done VALUES (?, ?, ?)", rows)
        return [english.get(text, text) for text in texts]

    @torch.inference_mode()
    def _generate(self, texts: list[str], language: str) -> list[str]:
        name, tag = _LANGUAGES[language]
        options = {}
        if "t5" in self.model.config.model_type:
            texts = [f"translate {name} to English: {text}" for text in texts]
        elif hasattr(self.tokenizer, "get_lang_id"):  # M2M-100
            self.tokenizer.src_lang, options["forced_bos_token_id"] = language, self.tokenizer.get_lang_id("en")
        elif (target := self.tokenizer.convert_tokens_to_ids("eng_Latn")) != self.tokenizer.unk_token_id:  # NLLB
            self.tokenizer.src_lang, options["forced_bos_token_id"] = tag, target
        inputs = self.tokenizer(texts, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt")
        output = self.model.generate(
            input_ids=inputs["input_ids"].to(self.model.device),
            attention_mask=inputs["attention_mask"].to(self.model.device),
            max_length=2 * inputs["input_ids"].shape[1] + 8,
            num_beams=1,
            do_sample=False,
            **options,
        )
        return self.tokenizer.batch_decode(output, skip_special_tokens=True)
