"""HTTP under an attempt's deadline. Importing this imports `requests`."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from ocarina import __version__
from ocarina.notify._attempt import Attempt, DeliveryError

_WORTH_A_RETRY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_EARLY, HTTPStatus.TOO_MANY_REQUESTS)


class _WatchedAdapter(HTTPAdapter):
    def __init__(self, attempt: Attempt) -> None:
        super().__init__()
        self.attempt = attempt

    def get_connection_with_tls_context(self, *args: Any, **keywords: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **keywords)
        attempt = self.attempt

        class Watched(pool.ConnectionCls):  # type: ignore[misc]
            def connect(self) -> None:
                super().connect()
                attempt.watch(self.sock)

        pool.ConnectionCls = Watched
        return pool


def post(
    url: str, attempt: Attempt, variables: Mapping[str, str], **options: Any
) -> requests.Response:
    """Follows no redirect, and reads the reply's body only if the caller asks for it."""
    with requests.Session() as session:
        session.headers["User-Agent"] = f"ocarina/{__version__}"
        for scheme in ("http://", "https://"):
            session.mount(scheme, _WatchedAdapter(attempt))
        try:
            return session.post(
                url,
                timeout=attempt.remaining(),
                allow_redirects=False,
                stream=True,
                verify=variables.get("REQUESTS_CA_BUNDLE")
                or variables.get("SSL_CERT_FILE")
                or True,
                **options,
            )
        except (requests.exceptions.InvalidURL, requests.exceptions.InvalidSchema):
            text = f"The URL of {attempt.subject} is not valid. Check its host and port."
            raise DeliveryError(text, "refused") from None


def require_success(response: requests.Response, attempt: Attempt) -> None:
    response.close()
    status = response.status_code
    text = f"{attempt.subject} answered HTTP {status}."
    if status >= 500 or status in _WORTH_A_RETRY:
        raise DeliveryError(text, "later")
    if status >= 400:
        raise DeliveryError(f"{text} Check the URL and its credentials.", "refused")
    if not 200 <= status < 300:
        raise DeliveryError(f"{text} Redirects are not followed: give the final URL.", "refused")
