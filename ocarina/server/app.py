"""The routes, and the gate before them."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ocarina.engine.emergency import explain
from ocarina.ledger import DatabaseError
from ocarina.model.errors import OcarinaError
from ocarina.model.masking import Mask
from ocarina.server import access, api, forms, other_schedulers, pages
from ocarina.server.chord_page import chord_page
from ocarina.server.rendering import render
from ocarina.server.site import Site, endpoint

_GET = {
    "/": pages.overview,
    "/timeline": pages.timeline,
    "/workers": pages.workers,
    "/chords/{name:path}": chord_page,
    "/runs/{id}": pages.run_page,
    "/api/chords": api.chords,
    "/api/runs": api.runs,
    "/api/runs/{id}": api.one_run,
    "/api/next": api.coming,
    "/metrics": api.metrics,
    "/hs": other_schedulers.health,
}
_POST = {
    "/chords/{name:path}": forms.act_on_chord,
    "/runs/{id}": forms.stop_run,
    "/signout": forms.sign_out,
    "/api/chords/{name:path}/run": api.run_chord,
    "/api/chords/{name:path}/pause": api.pause,
    "/api/chords/{name:path}/resume": api.resume,
    "/api/runs/{id}/stop": api.stop_run,
    "/api/run": other_schedulers.run_job,
    "/addNewJob": other_schedulers.add_job,
}
_FOR_PROGRAMS = ("/api/", "/metrics", "/hs", "/addNewJob")
_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]


def make_app(site: Site) -> Starlette:
    routes = [
        Route("/healthz", api.healthz),
        Route("/signin", forms.sign_in, methods=["GET", "POST"]),
        *(Route(path, endpoint(answer)) for path, answer in _GET.items()),
        *(Route(path, endpoint(answer), methods=["POST"]) for path, answer in _POST.items()),
    ]
    expected = (HTTPException, OcarinaError, DatabaseError, OSError, ClientDisconnect)
    app = Starlette(
        routes=routes,
        middleware=[Middleware(_Gate, site)],
        exception_handlers=dict.fromkeys(expected, _refuse),
    )
    app.router.redirect_slashes = False  # It would name a path that a proxy does not show.
    app.state.site = site
    return app


class _Gate:
    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._site = site

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        request, prefix, answer = Request(scope), self._site.prefix, self._app
        if prefix and scope["path"] == prefix:
            answer = Response(status_code=307, headers={"Location": f"{prefix.split('/')[-1]}/"})
        else:
            if scope["path"].startswith(f"{prefix}/"):
                scope["path"] = scope["path"].removeprefix(prefix)
                scope["depth"] = scope["raw_path"].count(b"/") - prefix.count("/") - 1
            else:
                scope["depth"] = scope["raw_path"].count(b"/") - 1
            if not self._admits(request):
                cause = "Send the token, in the header Authorization: Bearer TOKEN."
                refusal = HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
                answer = await _refuse(request, refusal)
        await answer(scope, receive, send_with_headers)

    def _admits(self, request: Request) -> bool:
        path, token = request.scope["path"], self._site.token
        if path in ("/healthz", "/signin") or access.has_token(request, token):
            return True
        if path == "/metrics" and self._site.settings.get("server", "public_metrics"):
            return True
        # A browser sends its cookie whoever asks, so with that alone only our forms change things.
        is_harmless = request.method in ("GET", "HEAD") or not path.startswith(_FOR_PROGRAMS)
        return is_harmless and access.is_signed_in(request, token)


async def _refuse(request: Request, error: Exception) -> Response:
    site: Site = request.app.state.site
    if not isinstance(error, HTTPException):
        error = HTTPException(503, explain(error, site.settings))
    cause, status = Mask(site.settings.secrets).text(error.detail), error.status_code
    if status == 405 and error.headers:
        cause = f"This route takes {error.headers['Allow']}, not {request.method}."
    if request.scope["path"].startswith(_FOR_PROGRAMS):
        return api.as_json({"error": cause}, status, error.headers)
    page = "signin" if status == 401 else "error"
    response = render(request, page, {"cause": cause, "status": status, "is_wrong": False}, status)
    response.headers.update(error.headers or {})
    return response
