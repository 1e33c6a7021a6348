"""Answers Incus's API on the loopback, for what cannot be run here: Ceph, ZFS and a public certificate."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

DONE = {"id": "done", "status_code": 200}


class MockIncus(ThreadingHTTPServer):
    """A cluster that puts instances on its nodes in turn. Its pool is shared, so one node can use each volume."""

    def __init__(self, context):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.environment = {"server_clustered": True, "server_version": "7.3", "storage": "ceph"}
        self.project, self.pool = {}, {"name": "default", "driver": "ceph", "config": {}}
        self.nodes, self.evacuated = ["n1", "n2"], set()
        self.instances, self.volumes, self._users = {}, {}, {}
        self.transferred = threading.Event()
        """Until it is set, the first instance waits for its image."""
        self.transferred.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, method, path, query, body):
        """Returns the metadata, or raises LookupError with a status and Incus's words."""
        match method, path:
            case "GET", []:
                return {"auth": "trusted", "environment": self.environment}
            case "GET", ["projects", "default"]:
                return {"config": self.project}
            case "GET", ["storage-pools", "default"] if query["project"] == "default":
                return self.pool
            case "GET", ["cluster", "members"]:
                return [{"server_name": node, "status": "Online"} for node in self.nodes]
            case "GET", ["storage-pools", _, "volumes", "custom", name] if name in self.volumes:
                return self.volumes[name]
            case "POST", ["storage-pools", _, "volumes", "custom"]:
                self.volumes[body["name"]] = body
                return {}
            case "POST", ["instances"]:
                node = self.nodes[len(self.instances) % len(self.nodes)]
                self.instances[body["name"]] = body | {"location": node, "status": "Stopped"}
                return {"id": "transfer", "status_code": 103} if len(self.instances) == 1 else DONE
            case "GET", ["operations", "transfer", "wait"]:
                self.transferred.wait()
                return DONE
            case "GET", ["instances", name] if self.transferred.is_set() or name != next(iter(self.instances)):
                return self.instances[name]
            case "PATCH", ["instances", name]:
                self.instances[name]["devices"] |= body["devices"]
                return {}
            case "PUT", ["instances", name, "state"]:
                return self._start(self.instances[name])
        raise LookupError(404, "Not found")

    def _start(self, instance):
        if (node := instance["location"]) in self.evacuated:
            raise LookupError(403, "Cluster member is evacuated")
        if self._users.setdefault(instance["devices"]["cache"]["source"], node) != node:
            raise LookupError(400, "Custom volume is already attached to an instance on a different node")
        instance["status"] = "Running"
        return DONE


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        asked = self.command, url.path.split("/")[2:], dict(parse_qsl(url.query)), sent and json.loads(sent)
        try:
            status, answer = 200, {"metadata": self.server.answer(*asked)}
        except LookupError as error:
            status, answer = error.args[0], {"type": "error", "error_code": error.args[0], "error": error.args[1]}
        self.send_response(status)
        self.send_header("content-length", str(len(data := json.dumps(answer).encode())))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *_):
        pass
