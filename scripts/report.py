"""Measure a multilingual model on every set, with the peers beside it, and print the card's results."""

import argparse

from modeling_stscnngru.cli.main import run


def report(args: argparse.Namespace) -> None:
    from modeling_stscnngru import Scorer
    from modeling_stscnngru.corpora.protocols import require_data_dir
    from modeling_stscnngru.errors import needs_extra
    from modeling_stscnngru.folders.card_results import results_markdown

    with needs_extra("train"):
        from modeling_stscnngru.evaluation.suite import measure_model
    print(
        results_markdown(
            measure_model(Scorer.from_pretrained(args.model), require_data_dir(args.data_dir, "the report"))
        )
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    parser.add_argument("--model", help="(default: the bundled model)")
    run(lambda: report(parser.parse_args()))
