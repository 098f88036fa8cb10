"""`stscnngru train`, in a form that `accelerate launch` can start."""

import sys

from modeling_stscnngru.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
