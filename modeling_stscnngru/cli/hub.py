"""The `serve` and `publish` commands."""

import os
from argparse import Namespace

from ..errors import needs_extra
from ..hub.publish import check_repo_id, resolve_repo, staged, upload
from ..scoring.scorer import Scorer
from .common import load_scorer


def serve(args: Namespace) -> None:
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    with needs_extra("serve"):
        from ..serving import server
    server.serve(load_scorer(args), args.host, args.port)


def publish(args: Namespace) -> None:
    check_repo_id(args.repo_id)
    repo_id = args.repo_id if args.dry_run else resolve_repo(args.repo_id)
    with staged(Scorer.from_pretrained(args.model), space=args.space) as files:
        if not args.dry_run:
            return print(upload(files, repo_id, private=args.private, space=args.space))
        print(f"Would upload to {repo_id}, in one commit:")
        for name, path in files.items():
            print(f"{path.stat().st_size:>12,}  {name}")
