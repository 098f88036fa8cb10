"""A person's say in `dedupe`, `join` and `align`: the doubtful pairs go out, and verdicts come back."""

import logging
import os
from collections.abc import Iterable, Sequence

from ...storage import PathLike
from .pairs import Decisions, Question

log = logging.getLogger(__name__)
Paths = PathLike | Sequence[PathLike] | None


class Review:
    """A job's two files. Both are checked here, before any work starts."""

    def __init__(
        self, review: PathLike | None = None, decisions: Paths = None, others: Iterable[PathLike | None] = ()
    ) -> None:
        """`others` are the files that the job reads or writes besides."""
        self.path = review
        self.decisions = Decisions()
        if review is None and decisions is None:
            return
        from .file import check_replaceable, read_decisions

        for path in [decisions] if isinstance(decisions, str | os.PathLike) else decisions or ():
            self.decisions.update(read_decisions(path))
        if review is not None:
            check_replaceable(review, self.decisions, filter(None, others))

    def ask(self, questions: Iterable[Question], sides: tuple[str, str]) -> None:
        """Write the review, if one is wanted, once the decisions have been applied."""
        self.decisions.warn_of_unused()
        if self.path is not None:
            from .file import write_review

            asked = self.decisions.open(questions)
            write_review(self.path, sides, asked, self.decisions)
            log.info("%s: %d pairs to review", self.path, len(asked))
