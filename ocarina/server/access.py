"""Who may ask: a program with the token, or a browser that has been signed in with it."""

import hmac

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from ocarina.timing.schedule import DAY

_SIGNED_IN_FOR = 90 * DAY


def is_token(offered: str, token: str) -> bool:
    return hmac.compare_digest(offered.strip().encode(), token.encode())


def has_token(request: Request, token: str) -> bool:
    scheme, _, offered = request.headers.get("authorization", "").partition(" ")
    # Headers are read as Latin-1, and sent as UTF-8.
    offered = offered.encode("latin-1").decode(errors="replace")
    return scheme.lower() == "bearer" and is_token(offered, token)


def is_signed_in(request: Request, token: str) -> bool:
    return is_token(request.cookies.get(_cookie_name(token), ""), _derived(token, "cookie"))


def sign_in(request: Request, response: Response, token: str) -> None:
    """With no path given, a browser keeps the cookie to the prefix that it sees us under."""
    is_https = request.headers.get("x-forwarded-proto", "").startswith("https")
    name, value = _cookie_name(token), _derived(token, "cookie")
    response.set_cookie(name, value, _SIGNED_IN_FOR, path=None, secure=is_https, httponly=True)


def sign_out(response: Response, token: str) -> None:
    response.set_cookie(_cookie_name(token), "", 0, path=None)


def form_key(token: str) -> str:
    """What our own forms carry, and another site cannot read."""
    return _derived(token, "form")


def check_form(request: Request, fields: dict[str, str], token: str) -> None:
    is_own = request.headers.get("sec-fetch-site", "same-origin") == "same-origin"
    if not (is_own and is_token(fields.get("key", ""), form_key(token))):
        raise HTTPException(403, "That form did not come from this dashboard. Reload the page.")


def _cookie_name(token: str) -> str:
    """Cookies ignore ports, and one host may serve several homes."""
    return f"ocarina-{_derived(token, 'name')[:8]}"


def _derived(token: str, purpose: str) -> str:
    return hmac.new(token.encode(), purpose.encode(), "sha256").hexdigest()
