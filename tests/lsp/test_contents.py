"""Files that are not read line by line: their bytes, and their diffs."""

import base64
import json

import pytest

from tests.support.editor import JsonRpcException


def notebook(source):
    image = {"output_type": "display_data", "data": {"image/png": "QUJD" * 900}, "metadata": {}}
    cell = {"cell_type": "code", "execution_count": 1, "metadata": {}, "source": [source], "outputs": [image]}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}, indent=1)


async def test_exact_bytes_and_readable_diffs(user, open_editor):
    attributes = "api/*.ts linguist-generated\nuv.lock linguist-generated=false\n"
    texts = dict.fromkeys(("api/client.ts", "uv.lock", "own.ts", "dos"), "a\nb\nc\nd\n")
    user.commit({"pic.png": b"\0old", "gone": b"\0gone", "n.ipynb": notebook("x = 1"), ".gitattributes": attributes})
    user.commit(texts)
    editor = await open_editor(plugin=True)
    await editor.reviewing(
        r"printf '\0new' > pic.png; printf '\377' > added; rm gone; truncate -s 33M huge;"
        "sed -i 's/x = 1/x = 2/' n.ipynb;"
        r"sed -i 's/^a/A/; s/^c/C/' api/client.ts uv.lock own.ts; sed -i 's/^b/B/; s/$/\r/' dos;"
        "echo 'own.ts linguist-generated' >> .gitattributes",
        r"printf '\0other' > pic.png",
    )
    hunks = user.hunks("A")

    def of(path):
        return [each for each in hunks if each["path"] == path]

    async def sides(path, **more):
        replies = [await editor.do("content", lane="A", path=path, exact=True, base=base, **more) for base in (1, 0)]
        return [each["base64"] and base64.b64decode(each["base64"]) for each in replies]

    assert await sides("pic.png") == [b"\0old", b"\0new"]
    assert await sides("pic.png", against="B") == [b"\0other", b"\0new"]
    assert (await sides("added"), await sides("gone")) == ([None, b"\xff"], [b"\0gone", None])
    with pytest.raises(JsonRpcException, match="33 MB, and an editor is sent at most 32 MB"):
        await sides("huge")

    assert [len(of(path)) for path in texts] == [1, 2, 2, 2]
    assert "generated file, +2 -2" in of("api/client.ts")[0]["label"]
    editor.open("api/client.ts", "a\nb\nc\nd\nmine\n")
    assert await sides("api/client.ts", hunk=of("api/client.ts")[0]["id"]) == [
        b"a\nb\nc\nd\nmine\n",
        b"A\nb\nC\nd\nmine\n",
    ]
    assert await sides("dos", hunk=of("dos")[0]["id"]) == [b"a\nb\nc\nd\n", b"a\r\nb\r\nc\r\nd\r\n"]

    diff = (await editor.do("diff", lane="A"))["document"]["text"]
    assert "# dos: line endings become CRLF\n" in diff and " a\n-b\n+B\n c\n" in diff
    cells = (await editor.do("diff", hunk=of("n.ipynb")[0]["id"]))["document"]["text"]
    assert " [code cell] execution_count=1\n-    x = 1\n+    x = 2\n [output] display_data\n" in cells
    assert "QUJD" not in cells
