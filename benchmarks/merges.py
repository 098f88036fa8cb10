"""How many of `dedupe`'s merges are right, on collections and by a judge that the model never learnt from."""

import random
from pathlib import Path

import django
import numpy as np
import polib
import torch
from transformers import AutoModelForSequenceClassification

from modeling_stscnngru import Scorer, dedupe
from modeling_stscnngru.corpora import jobs
from modeling_stscnngru.folders.pretrained import load_pretrained
from modeling_stscnngru.markdown import markdown_table

from .common import parser_with_data

JUDGE = "facebook/bart-large-mnli"


def collections(data_dir: Path) -> dict[str, list[str]]:
    catalogues = sorted(Path(django.__file__).parent.glob("**/locale/en/**/*.po"))
    return {
        "Bank support requests": [text for _, text in jobs.keyed(data_dir, "banking77-en", split="train")],
        "Assistant commands": [text for _, text in jobs.keyed(data_dir, "clinc150-en", split="train")],
        "Django's interface text": [entry.msgid for path in catalogues for entry in polib.pofile(str(path))],
    }


class Judge:
    """Two texts are the same if it finds that each entails the other."""

    def __init__(self) -> None:
        self.model, self.tokenizer = load_pretrained(JUDGE, AutoModelForSequenceClassification)

    @torch.inference_mode()
    def __call__(self, a: str, b: str) -> bool:
        logits = self.model(**self.tokenizer([a, b], [b, a], padding=True, return_tensors="pt")).logits
        return bool((logits.argmax(1) == self.model.config.label2id["entailment"]).all())


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--sample", type=int, default=50, help="pairs to judge of each kind")
    parser.add_argument("--model", help="(default: the bundled model)")
    parser.add_argument("--show", action="store_true", help="print each pair and its judgement first")
    args = parser.parse_args()
    scorer, judge = Scorer.from_pretrained(args.model), Judge()
    lines = []
    for name, texts in collections(args.data_dir).items():
        found = dedupe(texts, scorer=scorer)
        cells = []
        for repeats in (found.dropped, found.likely):
            pairs = [(texts[each.match], texts[each.row]) for each in repeats if each.same < 1]  # 1: read alike
            sample = random.Random(0).sample(pairs, min(args.sample, len(pairs)))
            verdicts = [judge(*pair) for pair in sample]
            if args.show:
                print(*(f"{same}\t{a}\t{b}" for same, (a, b) in zip(verdicts, sample, strict=True)), "", sep="\n")
            cells += [f"{len(pairs):,}", f"{np.sum(verdicts, dtype=int)} of {len(sample)}"]
        lines.append([name, f"{len(texts):,}", *cells])
    print(markdown_table(["Collection", "Rows", "Dropped", "Judged the same", "Likely", "Judged the same"], lines))


if __name__ == "__main__":
    main()
