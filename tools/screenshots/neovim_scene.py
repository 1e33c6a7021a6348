"""What the Neovim screenshots show: a small C project, and three shell scripts that each change it in their own way."""

import json
import shlex

TASK = "Make parse_port reject anything that is not a port"
CHECK = "cc -o /tmp/test port.c test.c && /tmp/test"

FILES = {
    "port.c": """#include <stdlib.h>
#include "port.h"

/* Returns the port, or -1. */
int parse_port(const char *text)
{
    int port = atoi(text);
    return port;
}

int is_privileged(int port)
{
    return port <= 1024;
}
""",
    "port.h": "int parse_port(const char *text);\nint is_privileged(int port);\n",
    "test.c": """#include <assert.h>
#include "port.h"

int main(void)
{
    assert(parse_port("8080") == 8080);
    assert(parse_port("80x") == -1);
}
""",
}

_STRTOL = r"    char *end;\n    long port = strtol(text, \&end, 10);\n"
_STRTOL += r"""    if (*end || port < 1 || port > 65535)\n        return -1;"""
_SSCANF = r"    int port, used = 0;\n"
_SSCANF += r"""    if (sscanf(text, "%5d%n", \&port, \&used) != 1 || text[used])\n        return -1;"""
_RANGE = r"""    int port = atoi(text) % 65536;"""


def _script(*edits, then=""):
    sed = " ".join(f"-e {shlex.quote(edit)}" for edit in edits)
    return f"echo 'Reading port.c'; sleep 1; sed -i {sed} port.c; {then} echo 'Edited port.c'"


SCRIPTS = {
    "script-1": _script(f"/atoi/s/.*/{_STRTOL}/", "s/<= 1024/< 1024/"),
    "script-2": _script(
        f"/atoi/s/.*/{_SSCANF}/",
        "1i #include <stdio.h>",
        "s/<= 1024/< 1024/",
        then="echo 'parse_port() now returns -1 for bad input.' > NEWS;",
    ),
    "script-3": _script(f"/atoi/s/.*/{_RANGE}/"),
}
CONFIG = "".join(f"[agents.{name}]\ncommand = {json.dumps(script)}\n" for name, script in SCRIPTS.items())
