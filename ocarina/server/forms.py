"""What the dashboard's buttons do. Each ends in a redirect, so a reload repeats nothing."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ocarina.engine import control
from ocarina.server import access
from ocarina.server.api import STOP_PATIENCE, stop_and_wait, trigger
from ocarina.server.incoming import form_fields, read_body
from ocarina.server.rendering import chord_path, render, root_of
from ocarina.server.site import Visit


async def sign_in(request: Request) -> Response:
    token = request.app.state.site.token
    fields = {**request.query_params, **form_fields(await read_body(request))}
    if not access.is_token(fields.get("token", ""), token):
        return render(request, "signin", {"is_wrong": "token" in fields}, 401)
    response = _go_to(request, "")
    access.sign_in(request, response, token)
    return response


def sign_out(visit: Visit) -> Response:
    _own_form(visit)
    response = _go_to(visit.request, "")
    access.sign_out(response, visit.site.token)
    return response


def act_on_chord(visit: Visit) -> Response:
    action, chord = _own_form(visit).get("action"), visit.chord()
    if action == "run":
        return _go_to(visit.request, f"runs/{trigger(visit, chord).id}")
    if action == "stop":
        control.stop(visit.session, chord.name, STOP_PATIENCE)
    elif action == "pause":
        control.pause(visit.session, [chord.name])
    elif action == "resume":
        control.resume(visit.session, [chord.name])
    else:
        raise HTTPException(400, "The action must be run, stop, pause or resume.")
    return _go_to(visit.request, chord_path(chord.name))


def stop_run(visit: Visit) -> Response:
    _own_form(visit)
    return _go_to(visit.request, f"runs/{stop_and_wait(visit).id}")


def _own_form(visit: Visit) -> dict[str, str]:
    fields = form_fields(visit.body)
    access.check_form(visit.request, fields, visit.site.token)
    return fields


def _go_to(request: Request, path: str) -> Response:
    return RedirectResponse(root_of(request) + path, 303)
