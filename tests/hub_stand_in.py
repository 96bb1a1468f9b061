"""A small stand-in for the Hub: enough to push a repository and to load it by id."""

import base64
import hashlib
import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT = "c" * 40


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.created, self.files, self.blobs, self.downloads = {}, {}, {}, []
        self.refuse_uploads = False


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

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
                entries = [line["value"] for line in map(json.loads, body.splitlines()) if line["key"] != "header"]
                hub.files.setdefault((kinds[:-1], f"{user}/{name}"), {}).update(
                    {
                        entry["path"]: hub.blobs[entry["oid"]] if "oid" in entry else base64.b64decode(entry["content"])
                        for entry in entries
                    }
                )
                self._reply({"commitUrl": f"{hub.url}/{user}/{name}/commit/{COMMIT}", "commitOid": COMMIT})
            case _:
                self._reply({})

    def do_GET(self):
        parts = unquote(urlsplit(self.path).path).split("/")[1:]
        is_api = parts[0] == "api"
        name, rest = "/".join(parts[2 * is_api :][:2]), parts[2 * is_api + 2 :]
        files = self.server.files.get(("model", name), {} if ("model", name) in self.server.created else None)
        hashes = {path: hashlib.sha1(content).hexdigest() for path, content in (files or {}).items()}
        if files is None:
            self._reply({}, 404, X_Error_Code="RepoNotFound")
        elif rest[1:] and rest[1] not in ("main", COMMIT):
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
            self._reply({"id": name, "sha": COMMIT, "siblings": [{"rfilename": path} for path in files]})
        elif (path := "/".join(rest[2:])) in files:
            self.server.downloads.append(path)
            self._reply(files[path], ETag=f'"{hashes[path]}"', X_Repo_Commit=COMMIT)
        else:
            self._reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=COMMIT)

    do_HEAD = do_GET
