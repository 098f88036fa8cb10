"""Enough of the Hugging Face Hub, on loopback, for the real clients."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "hf_standInTokenForTests"
_REPO = r"([^/]+/[^/]+)"
_DATASET_ID = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)


def card_errors(card):
    """The Hub's rule for the ids of data sets in `model-index`."""
    metadata = yaml.safe_load(card.split("---\n")[1]) if card.startswith("---\n") else {}
    ids = [result["dataset"]["type"] for model in metadata.get("model-index", []) for result in model["results"]]
    return [
        {"message": f"{each!r} fails to match the required pattern"} for each in ids if not _DATASET_ID.fullmatch(each)
    ]


@dataclass
class Repo:
    files: dict = field(default_factory=dict)
    private: bool = False
    commits: int = 0
    large: set = field(default_factory=set)
    busy: bool = False
    """Someone else commits during each upload."""

    @property
    def sha(self):
        sizes = sorted((name, len(data)) for name, data in self.files.items())
        return hashlib.sha1(repr([self.commits, sizes]).encode()).hexdigest()

    def entry(self, name):
        return {
            "type": "file",
            "path": name,
            "size": len(self.files[name]),
            "oid": hashlib.sha1(self.files[name]).hexdigest(),
        }


class StandInHub(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repos, self.blobs = {}, {}
        self.faults = {}  # part of a path -> a status, or "drop"
        self.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            "HF_HUB_OFFLINE": "0",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def add_folder(self, repo_id, folder):
        self.repos["models", repo_id] = Repo(
            {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
        )


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(data), "Content_Type": "application/json", **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def handle_any(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = hub.env["HF_ENDPOINT"]
        for part, fault in hub.faults.items():
            if part in path:
                return None if fault == "drop" else self.reply({"error": "refused"}, fault)
        if path.startswith("/blobs/"):
            hub.blobs[path.removeprefix("/blobs/")] = body
            return self.reply({})
        if path == "/api/validate-yaml":
            errors = card_errors(json.loads(body)["content"])
            return self.reply({"errors": errors, "warnings": []}, 400 if errors else 200)
        if path in ("/api/whoami-v2", "/api/repos/create") and self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/whoami-v2":
            return self.reply({"name": "tester"})
        if path == "/api/repos/create":
            request = json.loads(body)
            kind, name = request.get("type", "model") + "s", f"{request['organization']}/{request['name']}"
            status = 409 if (kind, name) in hub.repos else 200
            hub.repos.setdefault(
                (kind, name), Repo(private=bool(request.get("private") or request.get("visibility") == "private"))
            )
            return self.reply({"url": f"{url}/{'' if kind == 'models' else kind + '/'}{name}"}, status)
        if path.endswith("/info/lfs/objects/batch"):
            objects = json.loads(body)["objects"]
            return self.reply(
                {
                    "objects": [
                        each | {"actions": {"upload": {"href": f"{url}/blobs/{each['oid']}"}}} for each in objects
                    ]
                }
            )

        found = re.fullmatch(rf"/api/(\w+)/{_REPO}(?:/([\w-]+)/[^/]+/?(.*))?", path) or re.fullmatch(
            rf"/(?:(datasets|spaces)/)?{_REPO}/(resolve)/[^/]+/(.*)", path
        )
        repo = found and hub.repos.get((found[1] or "models", found[2]))
        if not repo:
            return self.reply({"error": "Repository not found"}, 404, X_Error_Code="RepoNotFound")
        return getattr(self, (found[3] or "revision").replace("-", "_"))(repo, found[2], found[4], body)

    do_GET = do_HEAD = do_POST = do_PUT = handle_any

    def missing(self, repo):
        self.reply({"error": "Entry not found"}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=repo.sha)

    def revision(self, repo, name, path, body):
        self.reply(
            {
                "id": name,
                "sha": repo.sha,
                "private": repo.private,
                "siblings": [{"rfilename": each} for each in repo.files],
            }
        )

    def resolve(self, repo, name, path, body):
        if path not in repo.files:
            return self.missing(repo)
        self.reply(repo.files[path], ETag=f'"{repo.entry(path)["oid"]}"', X_Repo_Commit=repo.sha)

    def tree(self, repo, name, path, body):
        entries = [repo.entry(each) for each in repo.files if not path or each.startswith(path + "/")]
        self.reply(entries) if entries or not path else self.missing(repo)

    def paths_info(self, repo, name, path, body):
        self.reply([repo.entry(each) for each in repo.files if each in unquote(body.decode())])

    def preupload(self, repo, name, path, body):
        repo.commits += repo.busy
        modes = {
            each["path"]: "lfs" if each["path"].endswith(".safetensors") else "regular"
            for each in json.loads(body)["files"]
        }
        self.reply(
            {"files": [{"path": each, "uploadMode": mode, "shouldIgnore": False} for each, mode in modes.items()]}
        )

    def commit(self, repo, name, path, body):
        for line in map(json.loads, body.splitlines()):
            value = line["value"]
            if line["key"] == "header" and value.get("parentCommit", repo.sha) != repo.sha:
                return self.reply({"error": "A commit has happened since"}, 412)
            if line["key"] == "file":
                repo.files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                repo.files[value["path"]] = self.server.blobs[value["oid"]]
                repo.large.add(value["path"])
        repo.commits += 1
        address = f"{self.server.env['HF_ENDPOINT']}/{name}/commit/{repo.sha}"
        return self.reply({"commitUrl": address, "commitOid": repo.sha})
