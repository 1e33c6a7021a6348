"""An ACP agent that does what its prompt lists, for what no real agent does on demand. It runs inside a lane.

Its argument is a JSON object of replies, by method, that replace the usual ones. Its prompt is a JSON list of steps.
It notes every message that it gets in ~/heard.
"""

import json
import os
import sys

REPLIES = {"initialize": {"result": {"protocolVersion": 1}}, "session/new": {"result": {"sessionId": "s1"}}}
REPLIES |= json.loads(sys.argv[1])


def send(**message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit()
    with open(os.path.expanduser("~/heard"), "a") as heard:
        heard.write(line)
    return json.loads(line)


def update(**fields):
    send(method="session/update", params={"sessionId": "s1", "update": fields})


def say(text):
    update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})


def request(method, params):
    send(id="asked", method=method, params={"sessionId": "s1"} | params)


def play(steps):
    for verb, *arguments in steps:
        if verb == "stop":
            return arguments[0]
        if verb == "update":
            update(**arguments[0])
        elif verb == "python":
            exec(arguments[0])
        else:
            {"say": say, "request": request, "receive": receive}[verb](*arguments)
    return {"result": {"stopReason": "end_turn"}}


while message := receive():
    if message["method"] == "session/prompt":
        send(id=message["id"], **play(json.loads(message["params"]["prompt"][0]["text"])))
    else:
        if message["method"] == "session/load":
            say("A replay.")
        send(id=message["id"], **REPLIES.get(message["method"], {"result": {}}))
