"""The `publish` command."""

from argparse import ArgumentParser, Namespace


def add_visibility(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--public", dest="private", action="store_const", const=False, help="let anyone see a new Hub repository"
    )
    group.add_argument(
        "--private", action="store_const", const=True, help="refuse a public repository; a new one is private anyway"
    )


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--repo-id", required=True, metavar="USER/NAME")
    parser.add_argument("--model", help="a model folder or Hub id (default: the bundled model)")
    add_visibility(parser)
    parser.add_argument("--dry-run", action="store_true", help="list the files and upload nothing")
    parser.add_argument("--space", action="store_true", help="upload the demo page, with the model, as a Space")


def run(args: Namespace) -> None:
    from ..hub.publish import Destination, check_repo_id, publish, staged

    if not args.dry_run:
        return print(publish(args.model, Destination(args.repo_id, args.private, args.space).checked()))
    check_repo_id(args.repo_id)
    visibility = "public" if args.private is False else "private"
    with staged(args.model, space=args.space) as files:
        print(f"Would upload to {args.repo_id} ({visibility} if new), in one commit:")
        for name, path in files.items():
            print(f"{path.stat().st_size:>12,}  {name}")
