"""Uploading a model, or a Space that shows it, in one commit."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import requires, version
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from ..errors import StsError, first_line, needs_extra
from ..folders.folder import FILES
from ..scoring.scorer import Scorer

_PACKAGE = Path(__file__).parent.parent
_REFUSALS = {
    401: "the Hub did not accept the token; log in again with `hf auth login`",
    403: "the Hub refused: the token may not write there",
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


def resolve_repo(repo_id: str) -> str:
    """Check the name and the login, and put the user's name before a bare NAME."""
    check_repo_id(repo_id)
    if not get_token():
        raise StsError("no Hugging Face token: run `hf auth login`, or set HF_TOKEN")
    with _talking_to_hub(repo_id):
        user = HfApi().whoami()["name"]
    return repo_id if "/" in repo_id else f"{user}/{repo_id}"


@contextmanager
def staged(scorer: Scorer, *, space: bool = False) -> Iterator[dict[str, Path]]:
    """The files of a model repository or a Space, by their names there."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        scorer.save_pretrained(folder / "model" if space else folder)
        if space:
            _add_app(folder)
        yield {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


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
    (folder / "README.md").write_text(
        f"---\ntitle: Sentence similarity\nsdk: gradio\nsdk_version: {version('gradio')}\npython_version: '3.11'\n"
        "app_file: app.py\n---\n\nScores how alike sentences are in meaning. The model's card is `model/README.md`.\n"
    )


def upload(files: dict[str, Path], repo_id: str, *, private: bool = False, space: bool = False) -> str:
    """Commit the files to a repository that `resolve_repo` has checked, and return its address."""
    api = HfApi()
    kind = "space" if space else "model"
    with _talking_to_hub(repo_id):
        url = api.create_repo(
            repo_id, repo_type=kind, private=private or None, exist_ok=True, space_sdk="gradio" if space else None
        )
        if private and not api.repo_info(repo_id, repo_type=kind).private:
            raise StsError(f"{repo_id} exists and is public; make it private on the Hub, or leave out --private")
        operations = [CommitOperationAdd(name, path) for name, path in files.items()]
        api.create_commit(repo_id, operations, commit_message="Upload with stscnngru", repo_type=kind)
    return str(url)


def publish_folder(folder: Path, repo_id: str, *, private: bool = False) -> str:
    return upload({name: folder / name for name in FILES}, repo_id, private=private)
