"""Bluesky, Mastodon and X, against loopback servers that speak their protocols and misbehave."""

import ssl
import time

import pytest
import trustme
from aiohttp import web

from tests.support.broker import free_ports
from tests.support.live_servers import (
    STALL,
    Script,
    jetstream_frame,
    mastodon_event,
    mastodon_status,
    serving,
    until,
    x_line,
)
from upwell.live.bluesky import BlueskyFeed
from upwell.live.mastodon import MastodonFeed
from upwell.live.merge import merged
from upwell.live.x import XFeed
from upwell.model.errors import UpwellError
from upwell.settings.live import Live

V2 = "/xrpc/network.bsky.jetstream.subscribeEvents"
TOKEN = "secret-token"


def listen(feed, listener, last_text, cursors=None):
    """Run a feed without its waits until a post comes, and give the reasons and waits of its reconnections."""
    reconnections, waits, backoff = [], [], feed.backoff
    feed.backoff = lambda state: waits.append(backoff(state)) or 0
    with merged([feed], cursors, lambda name, reason, wait: reconnections.append(reason)) as stream:
        for arrivals in until(stream, lambda: last_text in listener.texts):
            listener.step(arrivals)
    return reconnections, waits


@pytest.mark.parametrize(("version", "path"), [(1, "/subscribe"), (2, V2)])
def test_bluesky_counts_each_post_once_through_a_drop_a_stall_and_a_resent_hour(listener, version, path):
    start = int(time.time()) - 3700
    frames = [jetstream_frame(n, start + 10 * n, version) for n in range(365)]
    script = Script(frames[:100], [*frames[99:360], STALL], 429, [*frames, STALL], websocket=True)
    with serving({path: script.handle}) as address:
        feed = BlueskyFeed(Live(bluesky_url=f"ws://{address}{path}", stall_timeout=1))
        reasons, _ = listen(feed, listener, "post 364", {"bluesky": str((start - 1) * 10**6)})
    assert listener.counted == [(f"post {n}", (start + 10 * n) // 60 * 60) for n in range(365)]
    assert listener.dropped == {"repeat": 361}
    assert reasons[1:3] == ["nothing came for 1 s", "answered 429 Too Many Requests"]
    assert listener.cursors == {"bluesky": str((start + 3640) * 10**6)}
    wanted = {"wantedCollections" if version == 1 else "collections": "app.bsky.feed.post"}
    wanted |= {"cursor": str((start + 990 - 5) * 10**6)} | ({"kinds": "commit"} if version == 2 else {})
    assert dict(script.requests[1].query) == wanted


def test_bluesky_takes_no_cursor_from_a_false_time(listener):
    now = int(time.time())
    frames = [jetstream_frame("old", now - 1e8), jetstream_frame("future", now + 1e8), "not json", "[]"]
    script = Script(frames, [jetstream_frame("a", now), jetstream_frame("b", now + 1e8), STALL], websocket=True)
    with serving({"/subscribe": script.handle}) as address:
        listen(BlueskyFeed(Live(bluesky_url=f"ws://{address}")), listener, "post b")
    assert "cursor" not in script.requests[1].query
    assert listener.cursors == {"bluesky": str(now * 10**6)}
    assert sorted(listener.texts) == ["post a", "post b", "post future"]
    assert listener.rejected[0].reason == "too old"


def test_mastodon_finds_its_streaming_host_and_fills_the_gap(listener):
    now = int(time.time())
    statuses = {id: mastodon_status(id, now - 3000 + 30 * (id - 50)) for id in range(51, 141)}

    async def timeline(request):
        newer = [status for id, status in statuses.items() if id > int(request.query["min_id"])]
        return web.json_response(newer[: int(request.query["limit"])][::-1])

    async def instance(request):
        return web.json_response({"configuration": {"urls": {"streaming": f"ws://{streaming}"}}})

    first = [
        ":thump\n",
        mastodon_event("update", statuses[140]),
        mastodon_event("status.update", mastodon_status(7, now)),
        mastodon_event("delete", 8),
        mastodon_event("update", mastodon_status(141, now)),
        "event: update\ndata: {",
    ]
    script = Script([*first, STALL], 503, [mastodon_event("update", mastodon_status(142, now)), STALL])
    with (
        serving({"/api/v1/streaming/public": script.handle}) as streaming,
        serving({"/api/v2/instance": instance, "/api/v1/timelines/public": timeline}) as address,
    ):
        feed = MastodonFeed(Live(mastodon_url=f"http://{address}", mastodon_token=TOKEN, stall_timeout=1))
        reasons, _ = listen(feed, listener, "post 142", {"mastodon": "50"})
    assert listener.texts == [f"post {id}" for id in range(51, 143)]
    assert listener.counted[:90] == [(f"post {id}", (now - 3000 + 30 * (id - 50)) // 60 * 60) for id in statuses]
    assert (listener.cursors, listener.dropped, listener.rejected) == ({"mastodon": "142"}, {"repeat": 1}, [])
    assert reasons[:2] == ["nothing came for 1 s", "answered 503 Service Unavailable"]
    assert script.requests[0].headers["Authorization"] == f"Bearer {TOKEN}"


def test_mastodon_says_so_and_goes_on_where_the_timeline_is_closed(listener, caplog):
    script = Script([mastodon_event("update", mastodon_status(9, time.time())), STALL])
    with serving({"/api/v1/streaming/public": script.handle}) as address:
        feed = MastodonFeed(Live(mastodon_url=f"http://{address}", mastodon_token=TOKEN))
        listen(feed, listener, "post 9", {"mastodon": "1"})
    assert "missing" in caplog.text


@pytest.mark.parametrize(("stream", "path"), [("filtered", "search"), ("sampled", "sample")])
def test_x_backs_off_as_documented_and_counts_an_edit_once(listener, stream, path):
    now = time.time()
    line = x_line(1, now)
    first = ["\r\n", line[:30], line[30:], '{"errors": [{"title": "operational-disconnect"}]}\r\n', line[:30]]
    told_to_wait = web.Response(status=429, headers={"Retry-After": "900"})
    script = Script(first, [], [STALL], 503, 503, 429, 429, told_to_wait, [x_line(2, now, 1), x_line(3, now), STALL])
    with serving({f"/2/tweets/{path}/stream": script.handle}) as address:
        feed = XFeed(Live(x_url=f"http://{address}", x_token=TOKEN, x_stream=stream, stall_timeout=1))
        _, waits = listen(feed, listener, "post 3")
    assert waits[:8] == [0, 0.25, 0.5, 5, 10, 60, 120, 900]
    assert (listener.texts, listener.rejected) == (["post 1", "post 3"], [])
    assert "note_tweet" in script.requests[0].query["tweet.fields"]


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize("kind", [BlueskyFeed, MastodonFeed, XFeed])
def test_a_refusal_stops_with_one_line_and_no_secret(listener, kind, status):
    with serving({"/{path:.*}": Script(status, status).handle}) as address:
        urls = {"bluesky_url": f"ws://{address}", "mastodon_url": f"http://{address}", "x_url": f"http://{address}"}
        with pytest.raises(UpwellError, match=f"{kind.name} answered {status}.*check") as raised:
            listen(kind(Live(**urls, mastodon_token=TOKEN, x_token=TOKEN)), listener, "never")
    assert TOKEN not in str(raised.value)


def test_an_untrusted_certificate_gets_no_token(listener):
    context, script = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH), Script()
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with serving({"/{path:.*}": script.handle}, context) as address, pytest.raises(UpwellError, match="not trusted"):
        listen(XFeed(Live(x_url=f"https://{address}", x_token=TOKEN)), listener, "never")
    assert not script.requests


def test_a_server_that_is_down_is_tried_again():
    reasons = []
    feed = BlueskyFeed(Live(bluesky_url=f"ws://127.0.0.1:{free_ports(1)[0]}"))
    with merged([feed], on_reconnect=lambda *told: reasons.append(told)) as stream:
        list(until(stream, lambda: len(reasons) >= 2))
    assert [(name, wait) for name, _, wait in reasons[:2]] == [("bluesky", 0.25), ("bluesky", 0.5)]
    assert "Cannot connect" in reasons[0][1]
