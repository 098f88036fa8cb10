"""The `stscnngru` command: parse, dispatch, and end with one line if something is wrong."""

import io
import logging
import os
import sys
from collections.abc import Callable, Sequence

from ..errors import StsError, first_line
from .arguments import build_parser
from .common import printable


def main(arguments: Sequence[str] | None = None) -> None:
    args = build_parser().parse_args(arguments)
    # `accelerate launch` holds even a lone process to one thread, which would leave the other cores idle.
    if "ACCELERATE_USE_CPU" in os.environ and "WORLD_SIZE" not in os.environ and os.getenv("OMP_NUM_THREADS") == "1":
        del os.environ["OMP_NUM_THREADS"]
    run(lambda: args.run(args))


def run(work: Callable[[], object]) -> None:
    """Do a command's work with our messages on standard error, the libraries quiet, and no traceback for bad input."""
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("DATASETS_VERBOSITY", "error")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # whatever the locale: results hold any script
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    logger = logging.getLogger(__name__.partition(".")[0])
    handler = logging.StreamHandler()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    try:
        work()
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        _drop_output()
        sys.exit(141)
    except (StsError, OSError) as error:
        print(
            f"stscnngru: error: {printable(first_line(error) if isinstance(error, OSError) else str(error))}",
            file=sys.stderr,
        )
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _drop_output() -> None:
    """Or Python would try again, and complain, as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
