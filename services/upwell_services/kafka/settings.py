"""Settings for reaching Kafka and for running the services on it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from upwell.model.errors import UpwellError
from upwell.model.windows import DAY, parse_duration
from upwell.settings import names, number, setting

LARGEST_MESSAGE_BYTES = 64 << 20


def broker_addresses(text: str) -> tuple[str, ...]:
    """Split a list of brokers, adding the usual port where there is none.

    >>> broker_addresses("a, b:19092")
    ('a:9092', 'b:19092')
    """
    matches = [re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?", name) for name in names(text)]
    if not matches or not all(matches):
        raise ValueError("brokers are written as host:port,host:port")
    return tuple(match[1] + (match[2] or ":9092") for match in matches if match)


def topic_name(text: str) -> str:
    if not re.fullmatch("[A-Za-z0-9][A-Za-z0-9._-]{0,199}", text):
        raise ValueError(f"{text!r} is not a topic name: use letters, digits, '.', '_' and '-'")
    return text


def prefix_name(text: str) -> str:
    """Compose names a prefix after its list of sources, and has no way to replace the commas.

    >>> prefix_name("upwell-bluesky, x")
    'upwell-bluesky-x'
    """
    return topic_name("-".join(names(text)))


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise ValueError(f"{text!r} is not a file")
    return Path(text)


def token_url(text: str) -> str:
    """The client's secret is sent there, so only this machine may be reached without TLS."""
    parts = urlsplit(text)
    local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
    if not (local or (parts.scheme == "https" and parts.hostname)) or parts.username is not None:
        raise ValueError("give a URL that starts with https:// and has no user name or password")
    return text


def pairs(text: str) -> tuple[tuple[str, str], ...]:
    matches = [re.fullmatch(r"([A-Za-z]+)=([ -~]*)", name) for name in names(text)]
    if not all(matches):
        raise ValueError("extensions are written as name=value,name=value")
    return tuple((match[1], match[2]) for match in matches if match)


@dataclass(frozen=True)
class Kafka:
    kafka_brokers: tuple[str, ...] = setting(
        ("127.0.0.1:9092",), "Kafka's addresses.", broker_addresses, metavar="HOST:PORT", shown_default="127.0.0.1:9092"
    )
    topic_prefix: str = setting("upwell", "Begins every topic and group name.", prefix_name, metavar="NAME")
    kafka_tls: bool = setting(False, "Connect with TLS. A CA, certificate or username implies it.")
    kafka_ca: Path | None = setting(None, "Trust this CA, not the system's.", existing_file, metavar="FILE")
    kafka_cert: Path | None = setting(None, "Client certificate, for mutual TLS.", existing_file, metavar="FILE")
    kafka_key: Path | None = setting(None, "The client certificate's key.", existing_file, metavar="FILE")
    kafka_sasl: str = setting(
        "SCRAM-SHA-512", "How to log in.", choices=("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER")
    )
    kafka_username: str = setting("", "Log in to Kafka as this user.", metavar="NAME")
    kafka_password: str = setting("", "That user's password.", metavar="SECRET", secret=True)
    kafka_plaintext: bool = setting(False, "Log in without TLS.")
    kafka_oauth_url: str = setting(
        "", "Log in with a token from here. The user and password are the client's.", token_url, metavar="URL"
    )
    kafka_oauth_scope: str = setting("", "The scope to ask that token for.", metavar="SCOPE")
    kafka_oauth_extensions: tuple[tuple[str, str], ...] = setting(
        (), "SASL extensions to send with the token.", pairs, metavar="NAME=VALUE,..."
    )
    kafka_aws_region: str = setting("", "Log in to Amazon MSK in this region, by IAM.", metavar="REGION")

    def __post_init__(self) -> None:
        if bool(self.kafka_username) != bool(self.kafka_password):
            raise UpwellError("give --kafka-username and --kafka-password together")
        if bool(self.kafka_cert) != bool(self.kafka_key):
            raise UpwellError("give --kafka-cert and --kafka-key together")
        if self.kafka_oauth_url and not self.kafka_username:
            raise UpwellError("--kafka-oauth-url needs the client's id and secret as --kafka-username and its password")
        if self.kafka_aws_region and self.kafka_username:
            raise UpwellError("--kafka-aws-region logs in with AWS credentials; give no --kafka-username")
        if self.kafka_sasl.upper() == "OAUTHBEARER" and not self.uses_oauth:
            raise UpwellError("--kafka-sasl OAUTHBEARER needs --kafka-oauth-url or --kafka-aws-region")

    @property
    def uses_oauth(self) -> bool:
        return bool(self.kafka_oauth_url or self.kafka_aws_region)

    @property
    def logs_in(self) -> bool:
        return bool(self.kafka_username) or self.uses_oauth

    @property
    def uses_tls(self) -> bool:
        protects_login = self.logs_in and not self.kafka_plaintext
        return bool(self.kafka_tls or self.kafka_ca or self.kafka_cert or protects_login)

    def named(self, name: str) -> str:
        """The full name of one of this pipeline's topics, groups or transactional ids."""
        return f"{self.topic_prefix}.{name}"


@dataclass(frozen=True)
class Storage:
    retention: int | None = setting(
        None, "How long topics keep post text.", parse_duration, metavar="TIME", shown_default="7d, or 1d with X"
    )
    max_message_bytes: int = setting(
        8 << 20, "Largest window that a new topic takes.", number(int, 1 << 20, LARGEST_MESSAGE_BYTES), metavar="BYTES"
    )

    @property
    def retention_seconds(self) -> int:
        return self.retention or 7 * DAY

    def for_sources(self, sources: tuple[str, ...]) -> "Storage":
        """X's terms allow a day for removing a post."""
        return replace(self, retention=self.retention or DAY) if "x" in sources else self


@dataclass(frozen=True)
class Serving:
    partitions: int = setting(4, "The most filters, and packers, that can work.", number(int, 1, 256), metavar="N")
    shards: int = setting(2, "The most rankers that can work.", number(int, 1, 256), metavar="N")
    keep_open: bool = setting(False, "Leave the last window and day open when the files end.")
    source_topic: str = setting("", "The topic of posts for `--source kafka`.", topic_name, metavar="TOPIC")
    to_inbox: str = setting(
        "", "Pass this listener's posts to the active one, under this name.", topic_name, metavar="NAME"
    )
    metrics_port: int | None = setting(
        None, "Serve /metrics, /healthz and /readyz on this port.", number(int, 1, 65530), metavar="PORT"
    )
    metrics_host: str = setting("127.0.0.1", "Address to serve them on.", metavar="HOST")
    stall_seconds: int = setting(120, "/healthz fails when work stalls this long.", number(int, 1), metavar="N")
    poison_limit: int = setting(100, "Halt past this many bad records a minute.", number(int, 0), metavar="N")
