"""The `publish` command."""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--repo-id", required=True, metavar="USER/NAME")
    parser.add_argument("--model", help="a model folder or Hub id (default: the bundled model)")
    parser.add_argument("--private", action="store_true")
    parser.add_argument("--dry-run", action="store_true", help="list the files and upload nothing")
    parser.add_argument("--space", action="store_true", help="upload the demo page, with the model, as a Space")


def run(args: Namespace) -> None:
    from ..hub.publish import check_repo_id, resolve_repo, staged, upload
    from ..scoring.scorer import Scorer

    check_repo_id(args.repo_id)
    repo_id = args.repo_id if args.dry_run else resolve_repo(args.repo_id)
    with staged(Scorer.from_pretrained(args.model), space=args.space) as files:
        if not args.dry_run:
            return print(upload(files, repo_id, private=args.private, space=args.space))
        print(f"Would upload to {repo_id}, in one commit:")
        for name, path in files.items():
            print(f"{path.stat().st_size:>12,}  {name}")
