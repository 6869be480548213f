"""Which carries are about security, by their words."""

from __future__ import annotations

import re
from collections.abc import Iterable

from carrycheck.model.carry import Concern
from carrycheck.model.findings import Impact

_PART = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Za-z][a-z]*")
_SECURITY = re.compile(
    r"o?auth[nz]?|(?:un)?auth(?:enticat|ori[sz])\w+|oidc|jwt|m?tls|ssl|https|certs?|certificates?|secrets?|passwords?"
    r"|credentials?|rbac|permissions?|privileged?|seccomp|selinux|sandbox\w*|cves?|ghsa|vulnerab\w+|fips"
    r"|(?:en|de)?crypt\w*|ciphers?|(?:in)?secur\w+|saniti[sz]\w+|csrf|xss|ssrf|cors|forbid\w*|(?:allow|deny)list"
)
_FOR_DEVELOPERS = re.compile(r"(?i)(?<![a-z])(?:dev|devel|develop(?:ment|er)?|devcontainer|debug|tilt\w*)(?![a-z])")


def concern_of(path: str, impact: Impact, texts: Iterable[str]) -> Concern:
    """`path` is the carry's weightiest place. A test of a security feature is still a test."""
    if impact <= Impact.BUILD and not _FOR_DEVELOPERS.search(path) and is_about_security(texts):
        return Concern.SECURITY
    return Concern.BEHAVIOUR if impact <= Impact.DEPLOYMENT else Concern.TESTS


def is_about_security(texts: Iterable[str]) -> bool:
    return any(_SECURITY.fullmatch(word.lower()) for text in texts for word in _PART.findall(text))
