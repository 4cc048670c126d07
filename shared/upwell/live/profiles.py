"""Bluesky's profiles. Jetstream names an author only by a DID, a permanent id, and says nothing of their wishes."""

import http.client
import re
import threading
import time
import urllib.request
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any, TypeVar, cast
from urllib.parse import urlencode

import msgspec
from cachetools import TTLCache

from upwell.live.feed import log
from upwell.model.messages import StoryMessage, Window
from upwell.model.rules import Rules

Message = TypeVar("Message", StoryMessage, Window)

ACTORS_A_REQUEST = 25
TIMEOUT_SECONDS = 3
RETRY_SECONDS = 30
KEPT_SECONDS, KEPT_PROFILES = 600, 50_000
MEMBERS_ONLY = "!no-unauthenticated"

# One ill-formed name would have the whole request refused.
_DID = re.compile(r"did:[a-z]+:[\w.:%-]*[\w.-]", re.ASCII)
_HANDLE = re.compile(r"([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)+[a-z]([a-z0-9-]{0,61}[a-z0-9])?")


class _Label(msgspec.Struct):
    val: str
    neg: bool = False


class Profile(msgspec.Struct):
    did: str
    handle: str
    labels: list[_Label] = []

    @property
    def is_public(self) -> bool:
        return not any(label.val == MEMBERS_ONLY and not label.neg for label in self.labels)

    @property
    def name(self) -> str:
        return self.did if self.handle == "handle.invalid" else self.handle


class _Answer(msgspec.Struct):
    profiles: list[Profile]


class Profiles:
    """Looks profiles up when they are needed, and keeps them for ten minutes. Any thread may call it."""

    def __init__(self, api_url: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._url = f"{api_url.rstrip('/')}/xrpc/app.bsky.actor.getProfiles"
        self._clock, self._retry_at = clock, float("-inf")
        self._known: TTLCache[str, Profile | None] = TTLCache(KEPT_PROFILES, KEPT_SECONDS, clock)
        self._lock = threading.Lock()

    def shown(self, message: Message) -> Message:
        """A copy with authors as handles, and with no text by an author who is not known to allow it."""
        if not (authors := bluesky_authors(message)):
            return message
        names = {did: profile.name for did, profile in self.find(authors).items() if profile and profile.is_public}
        withheld = authors - names.keys()
        stories: list[Any] = [_shown(story, names, withheld) for story in _stories(message)]
        return cast(Message, dict(message, stories=stories) if "stories" in message else stories[0])

    def with_dids(self, authors: Collection[str]) -> tuple[set[str], bool]:
        """The authors and the DIDs of those that are handles, and whether all could be looked up."""
        handles = {handle for author in authors if _HANDLE.fullmatch(handle := author.removeprefix("@").lower())}
        found = self.find(handles)
        return {*authors, *(profile.did for profile in found.values() if profile)}, len(found) == len(handles)

    def find(self, actors: Iterable[str]) -> dict[str, Profile | None]:
        """By handle or DID. None is an account that does not exist now; one that could not be asked for is left out."""
        with self._lock:
            found = {actor: self._known.get(actor, False) for actor in sorted(actors)}
            unknown = [actor for actor, profile in found.items() if profile is False]
            for start in range(0, len(unknown), ACTORS_A_REQUEST):
                found |= self._fetch(unknown[start : start + ACTORS_A_REQUEST])
            return {actor: profile for actor, profile in found.items() if not isinstance(profile, bool)}

    def _fetch(self, actors: list[str]) -> dict[str, Profile | None]:
        if self._clock() < self._retry_at:
            return {}
        request = urllib.request.Request(f"{self._url}?{urlencode({'actors': actors}, doseq=True)}")
        request.add_header("User-Agent", "upwell")
        try:
            with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS) as response:
                profiles = msgspec.json.decode(response.read(), type=_Answer).profiles
        except (OSError, ValueError, http.client.HTTPException) as error:
            self._retry_at = self._clock() + RETRY_SECONDS
            log.warning(
                "bluesky: cannot look up profiles (%s), so new authors' posts are not shown and new handles are not "
                "blocked until it can; see --bluesky-api-url",
                error if isinstance(error, OSError) else "the answer is not a list of profiles",
            )
            return {}
        by_actor = {actor: profile for profile in profiles for actor in (profile.did, profile.handle.lower())}
        found = {actor: by_actor.get(actor) for actor in actors}
        self._known.update(found)
        return found


class BlockedByHandle:
    """Adds to a block list the DIDs of its handles. They are looked up when the list changes, and until that works."""

    def __init__(self, rules: Callable[[], Rules], profiles: Profiles) -> None:
        self._rules, self._profiles = rules, profiles
        self._given: Rules | None = None
        self._resolved, self._whole = Rules(), False

    def __call__(self) -> Rules:
        if (rules := self._rules()) is not self._given or not self._whole:
            authors, self._whole = self._profiles.with_dids(rules.blocked_authors)
            if not self._whole:  # A failed look-up must not let in an author who was blocked.
                authors |= set(filter(_DID.fullmatch, self._resolved.blocked_authors))
            self._given, self._resolved = rules, replace(rules, blocked_authors=tuple(sorted(authors)))
        return self._resolved


def bluesky_authors(message: StoryMessage | Window) -> set[str]:
    """The DIDs of those whose text a message holds."""
    stories = _stories(message)
    authors = [story.get("headline_author") for story in stories]
    authors += [example["author"] for story in stories for example in story["examples"]]
    return {author for author in authors if author and _DID.fullmatch(author)}


def _stories(message: Any) -> list[Any]:
    return message.get("stories", [message])


def _shown(story: dict[str, Any], names: dict[str, str], withheld: set[str]) -> dict[str, Any]:
    examples = [example for example in story["examples"] if example["author"] not in withheld]
    shown = story | {"examples": [each | {"author": names.get(each["author"], each["author"])} for each in examples]}
    if (author := story.get("headline_author")) in withheld:
        del shown["headline_author"]
        shown["headline"] = ""
    elif author:
        shown["headline_author"] = names.get(author, author)
    return shown
