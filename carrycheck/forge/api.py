"""A forge's REST API: timeouts, rate limits, retries of what is safe to repeat, and a token that stays secret."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any, Self

import httpx

from carrycheck import __version__

ATTEMPTS = 4
_TIMEOUT_SECONDS = 20
# A gate should not hang for the hour that a spent rate limit can last.
_LONGEST_WAIT_SECONDS = 90
# What GitHub asks for when it names no time.
_DEFAULT_WAIT_SECONDS = 60
_MOST_PAGES = 100
_MOST_REDIRECTS = 5


class ForgeError(Exception):
    """The forge did not do it. The message holds nothing that the server sent, so it cannot hold the token."""


class Refused(ForgeError):
    """The token may not do that, or the thing is gone."""


class Uncertain(ForgeError):
    """There was no answer, or a server error: the request may have been carried out."""


class Api:
    def __init__(self, url: str, token: str) -> None:
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json",
            "User-Agent": f"carrycheck/{__version__}",
        }
        try:
            self._client = httpx.Client(base_url=url, headers=headers, timeout=_TIMEOUT_SECONDS)
        except (httpx.InvalidURL, UnicodeError):
            raise ForgeError("the API's address or the token is malformed") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def call(self, method: str, path: str, body: dict[str, str] | None = None) -> Any:
        return _content(self._request(method, path, body))

    def pages(self, path: str) -> Iterator[Any]:
        """Every item of a list. Pages are asked for by number: the token never follows an address from the server."""
        for page in range(1, _MOST_PAGES + 1):
            response = self._request("GET", f"{path}{'&' if '?' in path else '?'}per_page=100&page={page}")
            if not isinstance(items := _content(response), list):
                raise ForgeError("the answer is no list")
            yield from items
            if "next" not in response.links and not response.headers.get("x-next-page"):
                return
        raise ForgeError(f"there are more than {_MOST_PAGES} pages")

    def _request(self, method: str, path: str, body: dict[str, str] | None = None) -> httpx.Response:
        """A POST is repeated only after a rate limit, which says that it was not carried out."""
        for attempt in range(ATTEMPTS):
            try:
                response = self._send(method, path, body)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                failure: ForgeError = Uncertain(f"there was no answer ({type(error).__name__})")
                wait = backoff(attempt)
            else:
                if response.is_success:
                    return response
                failure, wait = _judge(response, attempt)
            if attempt == ATTEMPTS - 1 or (method == "POST" and isinstance(failure, Uncertain)):
                break
            time.sleep(wait)
        raise failure

    def _send(self, method: str, path: str, body: dict[str, str] | None) -> httpx.Response:
        """A renamed repository redirects. The request is repeated as it was, where httpx would make a POST a GET."""
        url = httpx.URL(path)
        for _ in range(_MOST_REDIRECTS + 1):
            response = self._client.request(method, url, json=body)
            if response.status_code not in (301, 302, 307, 308) or not response.next_request:
                return response
            here, url = response.url, response.next_request.url
            if (url.host, url.port) != (here.host, here.port) or url.scheme not in (here.scheme, "https"):
                raise ForgeError("the server redirects to another one, and the token does not follow")
        raise ForgeError(f"the server redirects more than {_MOST_REDIRECTS} times")


def backoff(attempt: int) -> float:
    return 0.5 * 2.0**attempt


def _judge(response: httpx.Response, attempt: int) -> tuple[ForgeError, float]:
    """Why a request failed, and how long to wait before the next. Raises where trying again cannot help."""
    status, headers = response.status_code, response.headers
    is_spent = "0" in (headers.get("x-ratelimit-remaining"), headers.get("ratelimit-remaining"))
    if status == 429 or (status == 403 and (is_spent or "retry-after" in headers or "rate limit" in response.text)):
        reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset", "")
        if headers.get("retry-after", "").isdecimal():
            wait = float(headers["retry-after"])
        else:
            wait = int(reset) - time.time() + 1 if is_spent and reset.isdecimal() else _DEFAULT_WAIT_SECONDS
        if wait > _LONGEST_WAIT_SECONDS:
            raise ForgeError(f"the rate limit lasts another {wait:.0f} seconds")
        return ForgeError("the rate limit did not lift"), max(0, wait)
    if status >= 500:
        return Uncertain(f"the server answered {status}"), backoff(attempt)
    raise (Refused if status in (401, 403, 404) else ForgeError)(f"the server answered {status}")


def _content(response: httpx.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise ForgeError("the answer is no JSON") from None
