"""Train the multilingual model with each part left out, and print its dev figures."""

import argparse

from modeling_stscnngru.cli.main import run


def ablate(args: argparse.Namespace) -> None:
    from modeling_stscnngru.corpora.protocols import require_data_dir
    from modeling_stscnngru.errors import needs_extra

    with needs_extra("train"):
        from modeling_stscnngru.training.multilingual.ablation import ablation_table
    print(ablation_table(require_data_dir(args.data_dir, "the ablation"), args.share))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    parser.add_argument(
        "--share", type=float, default=0.4, help="of the training pairs, for each variant (default: 0.4)"
    )
    run(lambda: ablate(parser.parse_args()))
