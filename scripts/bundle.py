"""Measure a trained folder, make it the bundled model and write `model_card.md`."""

import argparse
import shutil
import tempfile
from pathlib import Path

from modeling_stscnngru.cli.main import run


def bundle(args: argparse.Namespace) -> None:
    from modeling_stscnngru import Scorer
    from modeling_stscnngru.corpora.protocols import require_data_dir
    from modeling_stscnngru.errors import needs_extra
    from modeling_stscnngru.folders.stored import BUNDLED, DATA_FILES

    scorer = Scorer.from_pretrained(args.folder)
    measuring = bool(args.folder or args.data_dir)
    if measuring:
        with needs_extra("train"):
            from modeling_stscnngru.evaluation.suite import measure_model
        recorded = Scorer.from_pretrained().config.results if args.keep_peers else None
        results = measure_model(scorer, require_data_dir(args.data_dir, "measuring a model"), recorded)
        scorer.model.config.results = results
    with tempfile.TemporaryDirectory() as scratch:
        scorer.save_pretrained(scratch)
        for name in DATA_FILES if args.folder else ["config.json"] if measuring else []:
            shutil.copyfile(Path(scratch, name), BUNDLED / name)
        shutil.copyfile(Path(scratch, "README.md"), Path(__file__).parents[1] / "model_card.md")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="(default: the bundled model)")
    parser.add_argument("--data-dir", help="with neither this nor a folder, the recorded results are kept")
    parser.add_argument("--keep-peers", action="store_true", help="keep the peers' recorded figures, which take long")
    run(lambda: bundle(parser.parse_args()))
