"""`--cluster`: each share of the input goes through its command's usual code on a worker, and gives one part."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import __version__
from ..errors import StsError
from ..execution.cluster import partitions as partitioned
from ..execution.cluster.client import Job, stamp, started
from ..execution.cluster.worker import Model
from ..execution.score import FileSummary, score_file
from ..scoring.scorer import Scorer
from ..tables.loaded import deduplicated
from ..tables.reader import ReadOptions, open_table, shares_of
from ..tables.shards import Share, part_files
from ..tables.table import PAIR, TEXT, Role
from .collections import read_texts, write_marked
from .common import read_options
from .join import join_files


def score(args: Namespace, options: dict[str, Any]) -> FileSummary:
    if len(args.input) != 1:
        raise StsError("--cluster reads one file or one folder of parts")
    role = PAIR.choosing(args.columns)
    with _job(args, args.input[0], role, find=True) as (job, model):
        tasks = [(share, part, model, options) for share, part in zip(job.shares, job.parts, strict=True)]
        summaries = job.run("scoring", _score_share, tasks)
    flagged = sum((Counter(summary.pop("flagged")) for summary in summaries), Counter[str]())
    return FileSummary(**{name: sum(summary[name] for summary in summaries) for name in summaries[0]}, flagged=flagged)


def _score_share(share: Share, part: Path, model: Model, options: dict[str, Any]) -> dict[str, Any]:
    return vars(score_file(share, part, scorer=model.scorer(), **options))


def join(args: Namespace) -> tuple[int, int]:
    _refuse(args, "one_to_one", "json")
    right = _existing(args.right)
    with _job(args, args.left, TEXT.choosing(args.on[0][0] if args.on else args.column), _stamps(right)) as (
        job,
        model,
    ):
        tasks = [
            (share, _changed(args, left=share, right=right, output=part), model)
            for share, part in zip(job.shares, job.parts, strict=True)
        ]
        rows, unmatched = map(sum, zip(*job.run("joining", _join_share, tasks), strict=True))
    return rows, unmatched


def _join_share(_: Share, args: Namespace, model: Model) -> tuple[int, int]:
    return join_files(args, model.scorer)


def dedupe(args: Namespace) -> tuple[int, int, int]:
    _refuse(args, "index", "any_order", "json")
    role, options = TEXT.choosing(args.column), ReadOptions(**read_options(args))
    with _job(args, args.input, role, _stamps(_existing(args.input)), find=True) as (job, model):
        plan = partitioned.Plan(
            job.folder, model, role, options, args.min_score, args.topics, partitioned.PARTITION_ROWS
        )
        plan, groups = partitioned.find_groups(job.run, job.shares, plan)
        tasks = [(share, _changed(args, output=job.parts[n]), plan, n) for n, share in enumerate(job.shares)]
        duplicates = sum(job.run("writing", _mark_share, tasks))
    return plan.starts[-1], duplicates, groups


def _mark_share(share: Share, args: Namespace, plan: partitioned.Plan, number: int) -> int:
    own = plan.marks(number)
    write_marked(args, read_texts(share, args.column, args), *deduplicated(own, args.kept_only))
    return own["keep"][1].count(False)


@contextmanager
def _job(
    args: Namespace, source: str, role: Role, stamps: object = None, *, find: bool = False
) -> Iterator[tuple[Job, Model]]:
    """`stamps` are of the files that every part depends on. With `find`, a wrong column is refused at once."""
    if args.output in (None, "-"):
        raise StsError("--cluster needs --output FOLDER, such as out.parquet, on a disk that the workers share")
    path, options = _existing(source), ReadOptions(**read_options(args))
    if Path(args.output).resolve().is_relative_to(path):
        raise StsError(f"{args.output}: the output would become a part of the input; choose another folder")
    shares = shares_of(path, role, options)
    if find:
        open_table(shares[0], role, options).find(role)
    fingerprint = Scorer.from_pretrained(args.model).fingerprint
    model = Model(_anywhere(args.model), fingerprint, args.device, _anywhere(args.translator))
    settings = vars(_changed(args, run=None, cluster=None, output=None, json=None)), model, stamps, __version__
    with started(args.cluster, shares, Path(args.output), settings) as job:
        yield job, model


def _existing(name: str) -> Path:
    if not (Path(name).is_file() or Path(name).is_dir()):
        raise StsError(f"{name}: no such file or folder; --cluster reads from a disk that the workers share")
    return Path(name).parent.resolve() / Path(name).name if Path(name).is_file() else Path(name).resolve()


def _stamps(path: Path) -> object:
    return list(map(stamp, part_files(path) if path.is_dir() else [path]))


def _anywhere(name: str | None) -> str | None:
    """A folder's name for a process with another working directory. A Hub id stays as it is."""
    return str(Path(name).resolve()) if name and Path(name).is_dir() else name


def _changed(args: Namespace, **changes: Any) -> Namespace:
    return Namespace(**vars(args) | changes)


def _refuse(args: Namespace, *names: str) -> None:
    for name in names:
        if getattr(args, name):
            raise StsError(f"--{name.replace('_', '-')} needs all the rows in one process, so not --cluster")
