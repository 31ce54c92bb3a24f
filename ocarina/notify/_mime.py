"""A message as a MIME document."""

import base64
import html
import mimetypes
import re
from email import policy
from email.header import Header
from email.message import EmailMessage, MIMEPart
from email.utils import formatdate
from typing import Any
from urllib.parse import quote

from ocarina.model.message import Message
from ocarina.notify._channel import stable_id
from ocarina.notify._html import as_html, as_text, is_html

# Seven bits pass through every relay. Headers that are set raw stay as they are.
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")


def compose(message: Message, sender: str) -> EmailMessage:
    payload = message.payload
    mail = EmailMessage(_POLICY)
    mail["From"] = sender
    mail["To"] = message.destination
    _set_subject(mail, payload["subject"])
    mail["Date"] = formatdate(message.created, localtime=True)
    mail.set_raw("Message-ID", f"<{stable_id(message)}@{mail['From'].addresses[0].domain}>")
    mail["Auto-Submitted"] = "auto-generated"  # No out-of-office replies.

    body, files = payload["body"], payload.get("attachments", {})
    if payload.get("plain"):
        mail.set_content(body)
        return mail
    text, markup = (as_text(body), body) if is_html(body) else (body, as_html(body))
    markup, inline = _link_inline(markup, list(files)) if markup is body else (markup, {})
    mail.set_content(text)
    mail.add_alternative(markup, subtype="html")
    page: MIMEPart = list(mail.iter_parts())[-1]
    for name, content in files.items():
        data, options = base64.b64decode(content), _file_options(name)
        if name in inline:
            page.add_related(data, cid=f"<{inline[name]}>", disposition="inline", **options)
        else:
            mail.add_attachment(data, **options)
    return mail


def _set_subject(mail: EmailMessage, subject: str) -> None:
    if subject.isascii() and "=?" not in subject:
        mail["Subject"] = subject
    else:
        # Set in the usual way, text that looks like an encoded word would be decoded.
        mail.set_raw("Subject", Header(subject, "utf-8", header_name="Subject").encode())


def _link_inline(markup: str, names: list[str]) -> tuple[str, dict[str, str]]:
    """The page with its `cid:FILENAME` links made valid, and the id of each file it names."""
    inline = {}
    for number, name in enumerate(names):
        cid = name if re.fullmatch(r"[\w.-]{1,60}", name, re.ASCII) else f"{number}@ocarina"
        spellings = "|".join(map(re.escape, (name, quote(name), html.escape(name))))
        markup, found = re.subn(rf"cid:(?:{spellings})(?=[\"'\s)>]|$)", f"cid:{cid}", markup)
        if found:
            inline[name] = cid
    return markup, inline


def _file_options(name: str) -> dict[str, Any]:
    kind, compression = mimetypes.guess_type(name)
    if not kind or compression or kind.startswith(("message/", "multipart/")):
        kind = "application/octet-stream"
    maintype, subtype = kind.split("/")
    return {"maintype": maintype, "subtype": subtype, "filename": name}
