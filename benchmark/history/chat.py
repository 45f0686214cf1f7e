"""An alert as the body that the webhook's receiver takes."""

import html
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import JsonValue

from benchmark.core.protocol.client_messages import AlertView

Body = dict[str, JsonValue]

# Discord refuses more than 2,000 characters, and the others have larger limits.
_LONGEST = 2000
_LONGEST_TITLE = 300
_LONGEST_DETAIL = 1000
_MARKDOWN = re.compile(r"[\\`*_~|\[\]<>]")
# Shows as nothing, and keeps the characters on either side from being read as one sign.
_BREAK = "\u200b"


@dataclass(frozen=True)
class Notice:
    """`site` is the lab's address."""

    alert: AlertView
    site: str

    @property
    def url(self) -> str:
        return self.site + self.alert.path

    @property
    def comparison_url(self) -> str | None:
        if not self.alert.comparison_path:
            return None
        return self.site + self.alert.comparison_path

    @property
    def words(self) -> str:
        alert = self.alert
        title = alert.title[:_LONGEST_TITLE]
        return f"{title}. {alert.detail[:_LONGEST_DETAIL]} {alert.origin[:_LONGEST_TITLE]}".strip()

    @property
    def links(self) -> str:
        if self.comparison_url:
            return f"{self.url} Comparison: {self.comparison_url}"
        return self.url


def _json(notice: Notice) -> Body:
    """Slack and Mattermost show `text`, and pass over the other keys."""
    # Both read <...> as a mention or a link, and Mattermost a bare @all too.
    words = html.escape(notice.words, quote=False)
    words = re.sub(
        r"@(?=(?:all|channel|here|everyone)\b)", f"@{_BREAK}", words, flags=re.IGNORECASE
    )
    return {
        "text": f"{words} {notice.links}",
        "url": notice.url,
        "comparison_url": notice.comparison_url,
        "alert": notice.alert.model_dump(mode="json"),
    }


def _google_chat(notice: Notice) -> Body:
    """It refuses any key that its messages lack, and reads <users/all> as a mention."""
    words = notice.words.replace("<", f"<{_BREAK}")
    return {"text": f"{words} {notice.links}"}


def _discord(notice: Notice) -> Body:
    words = _MARKDOWN.sub(r"\\\g<0>", notice.words)
    room = _LONGEST - len(notice.links) - 1
    return {"content": f"{words[:room]} {notice.links}", "allowed_mentions": {"parse": []}}


def _teams(notice: Notice) -> Body:
    """A workflow posts the Adaptive Cards among the attachments.

    A TextRun is not read as Markdown.
    """
    actions: list[JsonValue] = [_button("Open in ailab", notice.url)]
    if notice.comparison_url:
        actions.append(_button("Comparison", notice.comparison_url))
    card: Body = {
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": notice.words}]}],
        # With no address of the lab's, a button would lead nowhere.
        "actions": actions if notice.site else [],
    }
    attachment: Body = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    # Any other flow of Power Automate has the same kind of address, and may read the usual keys.
    return _json(notice) | {"type": "message", "attachments": [attachment]}


def _button(title: str, url: str) -> Body:
    return {"type": "Action.OpenUrl", "title": title, "url": url}


# By the path, since a service has many hosts, and a lab may reach it through a relay.
_SERVICES = {
    r"/triggers/manual/paths/invoke": _teams,
    r"/v1/spaces/[^/]+/messages": _google_chat,
    r"/api/(v\d+/)?webhooks/\d{17,}/[^/]+": _discord,
}


def body_for(webhook_url: str, notice: Notice) -> Body:
    path = urlsplit(webhook_url).path.rstrip("/")
    for ending, body in _SERVICES.items():
        if re.search(f"{ending}$", path):
            return body(notice)
    return _json(notice)
