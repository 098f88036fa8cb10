"""Train `paper` and `hcti` on both protocols, and print the paper's two tables with our rows added."""

import argparse
from pathlib import Path

from modeling_stscnngru.cli.main import run


def reproduce(args: argparse.Namespace) -> None:
    from modeling_stscnngru.corpora.protocols import require_data_dir
    from modeling_stscnngru.training.paper.reproduce import paper_tables
    from modeling_stscnngru.training.trainer import Settings

    data_dir = require_data_dir(args.data_dir, "rebuilding the tables")
    print(paper_tables(data_dir, args.work_dir, args.seeds, Settings(epochs=args.epochs), args.vectors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir")
    parser.add_argument(
        "--work-dir", type=Path, default=Path("out/paper"), help="keeps the models, so a rerun carries on"
    )
    parser.add_argument("--vectors", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=10)
    run(lambda: reproduce(parser.parse_args()))
