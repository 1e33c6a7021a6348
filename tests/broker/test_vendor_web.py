API = "https://api.vendor.test"
URL = "https://elsewhere.test/x"
REACHING = [
    {"tools": [{"type": "web_search_20250305", "name": "web_search"}]},
    {"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]},
    {"tools": [{"type": "mcp", "server_url": URL}]},
    {"tools": [{"googleSearch": {}}]},
    {"tools": {"url_context": {}}},
    {"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]},
    {"mcp_servers": [{"url": URL}]},
    {"web_search_options": {}},
    {"model": "vendor/own:online"},
    {"plugins": [{"id": "web", "max_results": 1}]},
    {"messages": [{"content": [{"type": "image", "source": {"type": "url", "url": URL}}]}]},
    {"messages": [{"content": [{"type": "image_url", "image_url": {"url": URL}}]}]},
    {"input": [{"content": [{"type": "input_file", "file_url": URL}]}]},
    {"contents": [{"parts": [{"fileData": {"fileUri": URL}}]}]},
]
PLAIN = [
    {"tools": [{"name": "web_search"}, {"type": "function", "function": {"name": "mcp__docs__find"}}]},
    {"messages": [{"content": [{"type": "tool_use", "input": {"url": URL}}, {"type": "text", "text": URL}]}]},
    {"input": [{"content": [{"type": "input_image", "image_url": "data:image/png;base64,AAAA"}]}]},
    {"contents": [{"parts": [{"functionCall": {"args": {"url": URL}}}]}]},
    {"tools": 1, "plugins": "web", "messages": [None, [URL]], "mcp_servers": []},
]


async def test_a_vendor_reaches_the_web_only_for_a_lane_that_is_granted_it(rig):
    await rig.start()
    closed, granted = await rig.lane("A"), await rig.lane("B", web_search=True)

    async def statuses(fields, path="/v1/messages"):
        body = {"model": "own"} | fields
        return [(await each.fetch(API + path, "POST", json=body, headers=each.auth))[0] for each in (closed, granted)]

    for fields in REACHING:
        assert await statuses(fields) == [403, 200], fields
    for fields in PLAIN:
        assert await statuses(fields) == [200, 200], fields
    assert await statuses({}, "/v1/alpha/search") == [403, 200]
    assert len(rig.server.seen) == len(REACHING) + 2 * len(PLAIN) + 1
