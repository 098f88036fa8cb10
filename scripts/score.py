"""`stscnngru score`, in a form that `accelerate launch` can start."""

import sys

from modeling_stscnngru.cli.main import main

if __name__ == "__main__":
    main(["score", *sys.argv[1:]])
