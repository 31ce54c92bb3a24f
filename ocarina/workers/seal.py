"""Encrypting and authenticating all that passes through the broker."""

import base64
import hmac
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

# Changed with the format of any message, so that releases which differ in it never meet.
_SALT = b"ocarina workers, format 1"


class Seal:
    """Each token is made for a place, such as one run's order, and opens in no other."""

    def __init__(self, secret: str) -> None:
        keys = Scrypt(_SALT, length=64, n=2**13, r=8, p=1).derive(secret.encode(errors="replace"))
        self._fernet = Fernet(base64.urlsafe_b64encode(keys[:32]))
        self._naming_key = keys[32:]

    def name(self, content: bytes) -> str:
        """A hash that tells nothing to those without the secret."""
        return hmac.digest(self._naming_key, content, "sha256").hex()[:32]

    def close_bytes(self, place: str, content: bytes) -> bytes:
        return self._fernet.encrypt(_label(place) + content)

    def open_bytes(self, place: str, token: bytes | None) -> bytes | None:
        """None for whatever was not sealed for that place with this secret."""
        try:
            plain = self._fernet.decrypt(token or b"")
        except InvalidToken:
            return None
        return plain.removeprefix(_label(place)) if plain.startswith(_label(place)) else None

    def close(self, place: str, value: Any) -> bytes:
        return self.close_bytes(place, json.dumps(value).encode())

    def open(self, place: str, token: bytes | None) -> Any:
        content = self.open_bytes(place, token)
        return None if content is None else json.loads(content)


def _label(place: str) -> bytes:
    return json.dumps(place).encode()
