"""A small stand-in for the Hub: enough to push a repository and to load it by id."""

import base64
import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


def commit_of(files):
    return hashlib.sha1(b"".join(path.encode() + content for path, content in files.items())).hexdigest()


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.created, self.files, self.blobs, self.downloads = {}, {}, {}, []
        self.refuse_uploads = False
        self.refusals = {}
        """The status with which creating a repository of some kind fails."""
        self.requests = []


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        self.server.requests.append(self.path)

    def _reply(self, content, status=200, **headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body * (self.command != "HEAD"))

    def _body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def do_PUT(self):
        self.server.blobs[self.path.rpartition("/")[2]] = self._body()
        self._reply({}, 403 if self.server.refuse_uploads else 200)

    def do_POST(self):
        hub, body = self.server, self._body()
        match urlsplit(self.path).path.split("/")[1:]:
            case ["api", "repos", "create"]:
                asked = json.loads(body)
                kind, name = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
                if kind in hub.refusals:
                    return self._reply({"error": "Refused"}, hub.refusals[kind])
                hub.created[kind, name] = asked
                self._reply({"url": f"{hub.url}/{'spaces/' * (kind == 'space')}{name}"})
            case ["api", _, _, _, "preupload", _]:
                files = json.loads(body)["files"]
                self._reply(
                    {
                        "files": [
                            file | {"uploadMode": "lfs" if file["size"] > 10**6 else "regular", "shouldIgnore": False}
                            for file in files
                        ]
                    }
                )
            case [*_, "objects", "batch"]:
                blobs = json.loads(body)["objects"]
                self._reply(
                    {
                        "objects": [
                            blob | {"actions": {"upload": {"href": f"{hub.url}/blobs/{blob['oid']}"}}} for blob in blobs
                        ]
                    }
                )
            case ["api", kinds, user, name, "commit", _]:
                self._commit(hub.files.setdefault((kinds[:-1], f"{user}/{name}"), {}), body)
                commit = commit_of(hub.files[kinds[:-1], f"{user}/{name}"])
                self._reply({"commitUrl": f"{hub.url}/{user}/{name}/commit/{commit}", "commitOid": commit})
            case _:
                self._reply({})

    def _commit(self, files, body):
        for line in map(json.loads, body.splitlines()):
            entry = line["value"]
            if line["key"] == "deletedFile":
                del files[entry["path"]]
            elif line["key"] == "lfsFile":
                files[entry["path"]] = self.server.blobs[entry["oid"]]
            elif line["key"] == "file":
                files[entry["path"]] = base64.b64decode(entry["content"])

    def do_GET(self):
        parts = unquote(urlsplit(self.path).path).split("/")[1:]
        if parts == ["api", "whoami-v2"]:
            return self._reply({"name": "user"})
        is_api = parts[0] == "api"
        kind = "space" if parts[is_api] == "spaces" else "model"
        parts = parts[2 if is_api else int(kind == "space") :]
        name, rest = "/".join(parts[:2]), parts[2:]
        files = self.server.files.get((kind, name), {} if (kind, name) in self.server.created else None)
        commit = commit_of(files or {})
        hashes = {path: hashlib.sha1(content).hexdigest() for path, content in (files or {}).items()}
        if files is None:
            self._reply({}, 404, X_Error_Code="RepoNotFound")
        elif rest[1:] and rest[1] not in ("main", commit):
            self._reply({}, 404, X_Error_Code="RevisionNotFound")
        elif is_api and rest[:1] == ["tree"]:
            self._reply(
                [
                    {"type": "file", "path": path, "size": len(files[path]), "oid": hashes[path]}
                    for path in files
                    if not rest[2:]
                ]
            )
        elif is_api:
            self._reply({"id": name, "sha": commit, "siblings": [{"rfilename": path} for path in files]})
        elif (path := "/".join(rest[2:])) in files:
            self.server.downloads.append(path)
            self._reply(files[path], ETag=f'"{hashes[path]}"', X_Repo_Commit=commit)
        else:
            self._reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)

    do_HEAD = do_GET
