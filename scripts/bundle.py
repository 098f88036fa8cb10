"""Make a trained folder the bundled model, and write `model_card.md`. With no folder, only the card is written."""

import argparse
import shutil
from pathlib import Path

from modeling_stscnngru.folders.card import render_card
from modeling_stscnngru.folders.folder import BUNDLED, DATA_FILES, load_model

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    model, _ = load_model(folder)
    for name in DATA_FILES if folder else ():
        shutil.copyfile(folder / name, BUNDLED / name)
    (Path(__file__).parents[1] / "model_card.md").write_text(render_card(model.config), encoding="utf-8")
