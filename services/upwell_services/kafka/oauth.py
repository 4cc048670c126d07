"""Tokens for logging in by OAUTHBEARER, from an OpenID Connect provider or for Amazon MSK. Both clients use these."""

import base64
import time
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

import msgspec

from upwell.model.errors import UpwellError
from upwell_services.kafka.settings import Kafka

ANSWER_SECONDS = 4


class _Grant(msgspec.Struct):
    access_token: str
    expires_in: float = 300


def token(kafka: Kafka) -> tuple[str, float]:
    """A new token, and the Unix time at which it expires."""
    return _from_aws(kafka.kafka_aws_region) if kafka.kafka_aws_region else _from_provider(kafka)


def _from_provider(kafka: Kafka) -> tuple[str, float]:
    """The client credentials grant of RFC 6749, section 4.4."""
    form = {"grant_type": "client_credentials"} | ({"scope": scope} if (scope := kafka.kafka_oauth_scope) else {})
    client = f"{quote_plus(kafka.kafka_username)}:{quote_plus(kafka.kafka_password)}"
    request = Request(kafka.kafka_oauth_url, urlencode(form).encode())
    request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(client.encode()).decode()}")
    try:
        with urlopen(request, timeout=ANSWER_SECONDS) as response:
            grant = msgspec.json.decode(response.read(), type=_Grant, strict=False)
    except (OSError, ValueError) as error:
        raise UpwellError(
            f"got no token from --kafka-oauth-url ({error}); check it, --kafka-username and --kafka-password"
        ) from None
    return grant.access_token, time.time() + grant.expires_in


def _from_aws(region: str) -> tuple[str, float]:
    try:
        from aws_msk_iam_sasl_signer import MSKAuthTokenProvider
    except ImportError:
        raise UpwellError("--kafka-aws-region needs Upwell's extra `msk`: install upwell[msk]") from None
    try:
        signed, expires_ms = MSKAuthTokenProvider.generate_auth_token(region)
    except Exception as error:  # The signer passes on whatever each source of credentials raises.
        raise UpwellError(f"cannot sign in to Amazon MSK ({error}); check the AWS credentials") from None
    return signed, expires_ms / 1000
