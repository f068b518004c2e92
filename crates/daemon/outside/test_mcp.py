"""The official Python MCP client drives the real server, with real models, through every tool."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client


@pytest.fixture
def model():
    return "smollm2-135m"


@asynccontextmanager
async def over_stdio(home, url):
    server = StdioServerParameters(command=home.command[0], args=[*home.command[1:], "mcp"])
    async with stdio_client(server) as streams:
        yield streams


@asynccontextmanager
async def over_http(home, url):
    headers = {"Authorization": f"Bearer {home.run('token')}"}
    async with (
        create_mcp_http_client(headers=headers) as http,
        streamable_http_client(f"{url}/mcp", http_client=http) as streams,
    ):
        yield streams


async def use_every_tool(session):
    await session.initialize()
    unused = {tool.name for tool in (await session.list_tools()).tools}

    async def call(tool, **arguments):
        unused.discard(tool)
        result = await session.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    told = await call("remember", text="I love westerns")
    assert [claim.lower() for claim in told["claims"]] == ["loves westerns"]
    assert "westerns" in str(await call("recall", question="Which films do I like?")).lower()

    best = (await call("recommend", count=3))["items"][0]
    assert "westerns" in best["reason"].lower()
    grounds = (await call("explain", id=best["item_id"]))["grounds"]
    assert grounds[0]["events"][0]["id"] == told["id"]
    assert (await call("find_items", matching=best["title"]))["items"][0]["item_id"] == best["item_id"]

    await call("feedback", item_id=best["item_id"], action="hide")
    assert best["item_id"] not in [item["item_id"] for item in (await call("recommend"))["items"]]

    [belief] = (await call("beliefs"))["beliefs"]
    await call("correct", belief=belief["id"], strength=-1)
    assert [belief["strength"] for belief in (await call("beliefs"))["beliefs"]] == [-1]

    refused = await session.call_tool("feedback", {"item_id": "no such film"})
    assert refused.is_error and "no such film" in refused.content[0].text

    assert (await call("forget", all=True))["erased"] == 3
    assert (await call("beliefs"))["beliefs"] == []
    assert not unused


@pytest.mark.parametrize("connect", [over_stdio, over_http])
def test_every_tool(home, url, connect):
    async def run():
        async with connect(home, url) as streams, ClientSession(*streams[:2]) as session:
            await use_every_tool(session)

    asyncio.run(run())
