"""Uploading a model, or a Space that shows it, in one commit."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import requires, version
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from ..errors import StsError, first_line, needs_extra
from ..folders.edits import CARD, GENERATED, metadata, recorded_settings, with_edits, with_metadata
from ..folders.folder import save_model, torch_model
from ..folders.stored import read_folder, tokenizer_of
from ..storage import PathLike
from .privacy import private_card, private_names, private_record

log = logging.getLogger(__name__)
PUBLISHED = ".published_card"
"""Beside each card on the Hub: the card as it left this machine. Whatever differs from it was edited there."""
_RUNTIME = ("sdk", "sdk_version", "python_version", "app_file")
"""In a Space's card. They go with the code, so they are not the user's to edit."""
_PACKAGE = Path(__file__).parent.parent
_REFUSALS = {
    401: "the Hub did not accept the token; log in again with `hf auth login`",
    403: "the Hub refused: the token may not write there",
    412: "it was changed on the Hub meanwhile",
    429: "the Hub's rate limit is reached; try again in a few minutes",
}
_APP = """from modeling_stscnngru import Scorer
from modeling_stscnngru.serving.page.demo import build_demo, page_options

demo = build_demo(Scorer.from_pretrained("model"))
if __name__ == "__main__":
    demo.launch(**page_options())
"""


@contextmanager
def _talking_to_hub(repo_id: str) -> Iterator[None]:
    try:
        yield
    except StsError:
        raise
    except Exception as error:  # each version of the HTTP client has its own family of errors
        cause: BaseException = error if hasattr(error, "response") else error.__cause__ or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if status:
            reason = _REFUSALS.get(status, f"the Hub answered {status}: {getattr(cause, 'server_message', None) or ''}")
        else:
            reason = f"the connection to the Hub failed ({first_line(cause)})"
        message = f"cannot publish {repo_id}: {reason}. A commit lands whole or not at all, so it is safe to repeat"
        raise StsError(message.replace(get_token() or "\0", "[token]")) from None


def check_repo_id(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
    except ValueError:
        raise StsError(f"{repo_id!r} is not a repository name of the form USER/NAME") from None


class Destination(NamedTuple):
    repo_id: str
    private: bool | None = None
    """None makes a new repository private, and takes one that exists as it is."""
    space: bool = False

    @property
    def kind(self) -> str:
        return "space" if self.space else "model"

    def checked(self) -> "Destination":
        """Check the name, the login and the visibility, and put the user's name before a bare NAME."""
        check_repo_id(self.repo_id)
        if not get_token():
            raise StsError("no Hugging Face token: run `hf auth login`, or set HF_TOKEN")
        with _talking_to_hub(self.repo_id):
            user = HfApi().whoami()["name"]
            named = self if "/" in self.repo_id else self._replace(repo_id=f"{user}/{self.repo_id}")
            named.existing()
        return named

    def existing(self) -> Any:
        """What the Hub says of the repository, or None. Its visibility is never changed."""
        try:
            info = HfApi().repo_info(self.repo_id, repo_type=self.kind)
        except RepositoryNotFoundError:
            return None
        if self.private not in (None, bool(info.private)):
            actual, wanted = ("private", "public") if info.private else ("public", "private")
            raise StsError(
                f"{self.repo_id} exists and is {actual}; make it {wanted} on the Hub, or leave out --{wanted}"
            )
        return info


@contextmanager
def staged(model: PathLike | None, *, space: bool = False) -> Iterator[dict[str, Path]]:
    """The files of a model repository or a Space, by their names there."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _add_model(model, folder / "model" if space else folder)
        if space:
            _add_app(folder)
        for card in [folder / CARD, *folder.glob(f"model/{CARD}")]:
            shutil.copyfile(card, card.with_name(PUBLISHED))
        yield {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def _add_model(model: PathLike | None, folder: Path) -> None:
    """With today's code, the edits to its card, and none of the names of the user's files."""
    stored = read_folder(model)
    if model is not None and not Path(model).is_dir():
        with _talking_to_hub(str(model)):  # the card joins the other files of that snapshot
            HfApi().snapshot_download(str(model), revision=stored.folder.name, allow_patterns=CARD)
    names = private_names(stored.settings)
    config = stored.config | private_record(stored.settings, names)
    config.pop("_name_or_path", None)
    save_model(torch_model(replace(stored, config=config)), tokenizer_of(stored), folder)
    card = with_edits((folder / CARD).read_text(encoding="utf-8"), stored.folder)
    (folder / CARD).write_text(private_card(card, names), encoding="utf-8")
    (folder / GENERATED).unlink()


def _add_app(folder: Path) -> None:
    """The Space carries the package's source, so it depends on no release of it."""
    with needs_extra("serve"):
        import gradio  # noqa: F401
    shutil.copytree(
        _PACKAGE, folder / _PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__", "bundled", "training", "cli")
    )
    (folder / "app.py").write_text(_APP)
    (folder / "requirements.txt").write_text(
        "".join(f"{line}\n" for line in requires("stscnngru") or [] if "extra ==" not in line)
    )
    (folder / CARD).write_text(
        f"---\ntitle: Sentence similarity\nsdk: gradio\nsdk_version: {version('gradio')}\npython_version: '3.11'\n"
        "app_file: app.py\n---\n\nScores how alike sentences are in meaning. The model's card is `model/README.md`.\n"
    )


def publish(model: PathLike | None, to: Destination) -> str:
    """Commit the model to a destination that has been `checked`, and return its address."""
    api = HfApi()
    with staged(model, space=to.space) as files, _talking_to_hub(to.repo_id):
        info = to.existing()
        private = info.private if info else to.private is not False
        if info is None:
            api.create_repo(to.repo_id, repo_type=to.kind, private=private, space_sdk="gradio" if to.space else None)
        else:
            for name in {CARD, f"model/{CARD}"} & files.keys():
                _keep_hub_edits(files[name], PurePosixPath(name), to, info)
        api.create_commit(
            to.repo_id,
            [CommitOperationAdd(name, path) for name, path in files.items()],
            commit_message="Upload with stscnngru",
            repo_type=to.kind,
            parent_commit=info and info.sha,  # or an edit made since would be lost
        )
    log.info("%s is %s", to.repo_id, "private" if private else "public")
    return f"{api.endpoint}/{'spaces/' * to.space}{to.repo_id}"


def _keep_hub_edits(card: Path, name: PurePosixPath, to: Destination, info: Any) -> None:
    wanted = {str(name.with_name(each)) for each in (CARD, PUBLISHED, "config.json")}
    ours = card.read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as scratch:
        for file in wanted & {each.rfilename for each in info.siblings or ()}:
            HfApi().hf_hub_download(to.repo_id, file, repo_type=to.kind, revision=info.sha, local_dir=scratch)
        theirs = Path(scratch, name.parent)
        merged = with_edits(ours, theirs, PUBLISHED, f"{name} on the Hub")
        merged = private_card(merged, private_names(recorded_settings(theirs)))
    runtime = {key: value for key, value in metadata(ours).items() if key in _RUNTIME}
    card.write_text(with_metadata(merged, runtime), encoding="utf-8")
