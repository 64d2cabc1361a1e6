"""Just enough of the Hugging Face Hub, on loopback, for its real client."""

import base64
import hashlib
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "a-test-token"
COMMIT = "c" * 40


def environment(home):
    """For a client's process: none of the user's own settings, token, cache or proxy."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("HF_", "HUGGING")) and not name.upper().endswith("_PROXY")
    }
    return kept | {"HF_HOME": str(home), "HF_HUB_DISABLE_XET": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


class Hub(ThreadingHTTPServer):
    """``repos`` holds each repository's files, and ``fetched`` the files that were downloaded."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.private, self.large_files, self.fetched = {}, set(), {}, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def route(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.logged_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if self.command == "POST" and not self.logged_in:
            return self.reply({"error": "Invalid credentials"}, 401)
        for pattern, answer in {
            "/api/repos/create": self.create,
            "/api/validate-yaml": lambda: self.reply({}),
            "/api/models/([^/]+/[^/]+)/preupload/main": self.preupload,
            "/api/models/([^/]+/[^/]+)/commit/main": self.commit,
            "/api/models/([^/]+/[^/]+)/revision/(.+)": self.revision,
            "/api/models/([^/]+/[^/]+)/tree/.+": self.tree,
            "/[^/]+/[^/]+.git/info/lfs/objects/batch": self.batch,
            "/large/(.+)": self.store,
            "/([^/]+/[^/]+)/resolve/[^/]+/(.+)": self.resolve,
        }.items():
            if match := re.fullmatch(pattern, self.path.partition("?")[0]):
                return answer(*match.groups())
        return self.reply({}, 404)

    do_GET = do_HEAD = do_POST = do_PUT = route

    def reply(self, content, status=200, **headers):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def create(self):
        asked = json.loads(self.body)
        repo = f"{asked['organization']}/{asked['name']}"
        self.server.repos.setdefault(repo, {})
        if asked.get("private") or asked.get("visibility") == "private":
            self.server.private.add(repo)
        self.reply({"url": f"{self.server.url}/{repo}"})

    def preupload(self, repo):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.endswith(".safetensors") else "regular" for path in paths}
        files = [
            {"path": p, "uploadMode": mode, "shouldIgnore": False} for p, mode in modes.items()
        ]
        self.reply({"files": files})

    def batch(self):
        objects = [
            {**each, "actions": {"upload": {"href": f"{self.server.url}/large/{each['oid']}"}}}
            for each in json.loads(self.body)["objects"]
        ]
        self.reply({"transfer": "basic", "objects": objects})

    def store(self, oid):
        self.server.large_files[oid] = self.body
        self.reply({})

    def commit(self, repo):
        for line in map(json.loads, self.body.splitlines()):
            file = line["value"]
            if line["key"] == "file":
                self.server.repos[repo][file["path"]] = base64.b64decode(file["content"])
            elif line["key"] == "lfsFile":
                self.server.repos[repo][file["path"]] = self.server.large_files[file["oid"]]
        self.reply({"commitUrl": f"{self.server.url}/{repo}/commit/{COMMIT}", "commitOid": COMMIT})

    def revision(self, repo, revision):
        if repo == "someone/gated":
            self.reply({}, 403, X_Error_Code="GatedRepo")
        elif repo not in self.server.repos or (repo in self.server.private and not self.logged_in):
            self.reply({}, 401, X_Error_Code="RepoNotFound")
        elif revision not in ("main", COMMIT):
            self.reply({}, 404, X_Error_Code="RevisionNotFound")
        else:
            files = [{"rfilename": path} for path in self.server.repos[repo]]
            self.reply({"id": repo, "sha": COMMIT, "siblings": files})

    def tree(self, repo):
        self.reply(
            [
                {"type": "file", "path": path, "size": len(data), "oid": _etag(data)}
                for path, data in self.server.repos[repo].items()
            ]
        )

    def resolve(self, repo, path):
        data = self.server.repos[repo][path]
        self.server.fetched.append(path)
        self.reply(data, X_Repo_Commit=COMMIT, ETag=_etag(data))

    def log_message(self, *args):
        pass


def _etag(data):
    return hashlib.sha1(data).hexdigest()
