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
    jetstream_deletion,
    jetstream_frame,
    jetstream_takedown,
    mastodon_event,
    mastodon_status,
    refusing_proxy,
    serving,
    serving_bluesky,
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
    assert listener.dropped == {"repeat": 2}
    assert reasons[1:3] == ["nothing came for 1 s", "answered 429 Too Many Requests"]
    assert listener.cursors == {"bluesky": str((start + 3640) * 10**6)}
    wanted = {"wantedCollections" if version == 1 else "collections": "app.bsky.feed.post"}
    wanted |= {"cursor": str((start + 990 - 5) * 10**6)} | ({"kinds": "commit"} if version == 2 else {})
    assert dict(script.requests[1].query) == wanted
    assert script.requests[1].query.getall("kinds", []) == (["commit", "account"] if version == 2 else [])


def test_bluesky_counts_nothing_from_before_its_start_when_a_reconnection_replays_an_hour(listener):
    earlier = [jetstream_frame(f"old{age}", time.time() - age) for age in range(1000, 0, -1)]
    with serving_bluesky(earlier) as (bluesky, urls), merged([BlueskyFeed(Live(**urls))]) as stream:
        list(until(stream, lambda: bluesky.cursors))
        for name in ("before", "after"):
            bluesky.emit(jetstream_frame(name, time.time()))
            for arrivals in until(stream, lambda name=name: f"post {name}" in listener.texts):
                listener.step(arrivals)
            bluesky.drop_connection()
            list(until(stream, lambda: len(bluesky.cursors) > 1))
    assert (listener.texts, listener.rejected) == (["post before", "post after"], [])


@pytest.mark.parametrize(("version", "path"), [(1, "/subscribe"), (2, V2)])
def test_bluesky_passes_on_deletions_and_takedowns(listener, version, path):
    now = time.time()
    frames = [jetstream_frame("a", now, version), jetstream_deletion("a", now, version)]
    frames += [jetstream_takedown(now, version, "did:plc:two"), jetstream_frame("b", now, version), STALL]
    with serving({path: Script(frames, websocket=True).handle}) as address:
        listen(BlueskyFeed(Live(bluesky_url=f"ws://{address}{path}")), listener, "post b")
    assert (listener.texts, listener.rejected) == (["post a", "post b"], [])
    assert [event[:3] for event in listener.events] == [
        ("withdraw post", "a", "did:plc:one"),
        ("withdraw author", None, "did:plc:two"),
    ]


def test_bluesky_does_not_count_a_resynced_accounts_old_posts(listener):
    now = time.time()
    frames = [jetstream_frame("old", now, 2, written=now - 1e7), jetstream_frame("new", now, 2), STALL]
    with serving({V2: Script(frames, websocket=True).handle}) as address:
        listen(BlueskyFeed(Live(bluesky_url=f"ws://{address}{V2}")), listener, "post new")
    assert listener.texts == ["post new"]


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
    assert (listener.cursors, listener.dropped["repeat"], listener.rejected) == ({"mastodon": "142"}, 1, [])
    assert [event[:2] for event in listener.events] == [("withdraw post", "8")]
    assert reasons[:2] == ["nothing came for 1 s", "answered 503 Service Unavailable"]
    assert script.requests[0].headers["Authorization"] == f"Bearer {TOKEN}"


def test_mastodon_says_so_and_goes_on_where_the_timeline_is_closed(listener, caplog):
    script = Script([mastodon_event("update", mastodon_status(9, time.time())), STALL])
    with serving({"/api/v1/streaming/public": script.handle}) as address:
        feed = MastodonFeed(Live(mastodon_url=f"http://{address}", mastodon_token=TOKEN))
        listen(feed, listener, "post 9", {"mastodon": "1"})
    assert "missing" in caplog.text


@pytest.mark.parametrize("local", ["disabled", "authenticated"])
def test_mastodon_believes_a_server_that_says_its_feeds_are_off(listener, caplog, local):
    async def instance(request):
        access = {"live_feeds": {"local": local, "remote": "disabled"}}
        return web.json_response({"configuration": {"timelines_access": access}})

    script = Script([mastodon_event("update", mastodon_status(9, time.time())), STALL])
    with serving({"/api/v2/instance": instance, "/api/v1/streaming/public": script.handle}) as address:
        feed = MastodonFeed(Live(mastodon_url=f"http://{address}", mastodon_token=TOKEN))
        if local == "disabled":
            with pytest.raises(UpwellError, match=r"turned off its live feeds.*--mastodon-url"):
                listen(feed, listener, "post 9")
        else:
            listen(feed, listener, "post 9")
            assert "turned off its live feed of remote posts" in caplog.text


@pytest.mark.parametrize("kind", [BlueskyFeed, MastodonFeed, XFeed])
@pytest.mark.parametrize("bypassed", [False, True])
def test_the_proxy_of_the_environment_is_used_unless_the_host_is_exempt(listener, monkeypatch, kind, bypassed):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with serving({"/{path:.*}": Script().handle}, context) as address, refusing_proxy() as (proxy, requests):
        monkeypatch.setenv("HTTPS_PROXY", f"http://ann:hunter2@{proxy}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1" * bypassed)
        urls = {"bluesky_url": f"wss://{address}", "mastodon_url": f"https://{address}", "x_url": f"https://{address}"}
        with pytest.raises(UpwellError, match="not trusted" if bypassed else "the proxy answered 407") as raised:
            listen(kind(Live(**urls, mastodon_token=TOKEN, x_token=TOKEN)), listener, "never")
    assert bool(requests) != bypassed and "hunter2" not in str(raised.value)
    assert all(request.startswith(f"CONNECT {address} ") and TOKEN not in request for request in requests)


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
