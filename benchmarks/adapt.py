"""What fine-tuning gains on a domain that the bundled model never saw: students' answers about circuits."""

import tempfile
from pathlib import Path

from modeling_stscnngru import Scorer, evaluate_file, fine_tune
from modeling_stscnngru.corpora import sts_files
from modeling_stscnngru.corpora.protocols import hold_out
from modeling_stscnngru.markdown import markdown_table
from modeling_stscnngru.training.multilingual.corpus import UNSEEN_DOMAIN

from .common import parser_with_data, write_csv


def main() -> None:
    rows = sts_files.semeval_years(parser_with_data(__doc__).parse_args().data_dir)[UNSEEN_DOMAIN]
    parts = hold_out([(a, b, score) for a, b, score in rows if score is not None], 1 / 3, seed=0)
    with tempfile.TemporaryDirectory() as scratch:
        train, test = (
            write_csv(Path(scratch, f"{i}.csv"), ["text1", "text2", "score"], part) for i, part in enumerate(parts)
        )
        fine_tune(train, Path(scratch, "model"))
        models = {"Bundled": None, f"Fine-tuned on a file of {len(parts[0])} pairs": Path(scratch, "model")}
        reports = {name: evaluate_file(test, scorer=Scorer.from_pretrained(model)) for name, model in models.items()}
    lines = [
        [name, f"{100 * each['pearson']:.1f}", f"{100 * each['spearman']:.1f}", f"{each['mae']:.3f}"]
        for name, each in reports.items()
    ]
    print(markdown_table([f"On {len(parts[1])} other pairs", "Pearson x 100", "Spearman x 100", "Mean error"], lines))


if __name__ == "__main__":
    main()
