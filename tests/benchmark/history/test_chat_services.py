"""Each chat service is sent a body that it takes.

The stand-in refuses what the service is known to refuse.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchmark.history import alerts, webhook
from benchmark.models import Alert

pytestmark = pytest.mark.django_db

SLACK = "/services/T0/B0/secret"
MATTERMOST = "/hooks/secret"
TEAMS = (
    "/powerautomate/automations/direct/workflows/0/triggers/manual/paths/invoke"
    "?api-version=1&sig=secret"
)
GOOGLE_CHAT = "/v1/spaces/AAAA/messages?key=secret&token=secret"
DISCORD = "/api/webhooks/123456789012345678/secret"
PAGE = "https://lab.example/benchmark/alerts"


def shown(path, body):
    """The text that the service would show, or None if it refuses the body."""
    if path == TEAMS:
        cards = [attachment["content"] for attachment in body.get("attachments", [])]
        if body.get("type") != "message" or [card["type"] for card in cards] != ["AdaptiveCard"]:
            return None
        return f"{cards[0]['body'][0]['inlines'][0]['text']} {cards[0]['actions'][0]['url']}"
    if path == GOOGLE_CHAT:
        return body.get("text") if body.keys() <= {"text", "cardsV2", "thread"} else None
    if path == DISCORD:
        return body["content"] if 0 < len(body.get("content", "")) <= 2000 else None
    return body.get("text")


@pytest.fixture
def send(settings):
    taken = []

    class Service(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if shown(self.path, body):
                taken.append(body)
            self.send_response(200 if taken else 400)
            self.end_headers()

    def send(path, title="tiny on box times out", detail="It took too long."):
        settings.AILAB_WEBHOOK_URL = f"http://127.0.0.1:{server.server_port}{path}"
        settings.AILAB_PUBLIC_URL = "https://lab.example"
        alerts.announce(
            Alert(kind="failing", title=title, detail=detail, branch="main", last_good_commit="c4")
        )
        webhook.send_due()
        assert Alert.objects.get().send_at is None, "it was refused"
        return taken[0]

    with HTTPServer(("127.0.0.1", 0), Service) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield send
        server.shutdown()


@pytest.mark.parametrize(
    "path", [SLACK, MATTERMOST, TEAMS, GOOGLE_CHAT, DISCORD, f"{DISCORD}/slack"]
)
def test_each_service_shows_the_alert_and_its_link(send, path):
    text = "tiny on box times out. It took too long. Branch: main. Last good commit: c4."
    assert shown(path, send(path)) == f"{text} {PAGE}"


@pytest.mark.parametrize("path", ["/", "/api/webhooks/7/ailab", TEAMS])
def test_other_receivers_get_the_documented_keys(send, path):
    body = send(path)
    assert (body["url"], body["comparison_url"], body["alert"]["branch"]) == (PAGE, None, "main")


def test_a_long_alert_fits_discord_and_keeps_its_link(send):
    assert send(DISCORD, "_" * 5000, "*" * 5000)["content"].endswith(PAGE)


@pytest.mark.parametrize(
    ("path", "mention"), [(SLACK, "<!channel>"), (MATTERMOST, "@all"), (GOOGLE_CHAT, "<users/all>")]
)
def test_a_name_mentions_nobody(send, path, mention):
    assert mention not in send(path, f"tiny on box ({mention}) fails")["text"]


def test_discord_is_told_to_mention_nobody(send):
    assert send(DISCORD, "@everyone")["allowed_mentions"] == {"parse": []}
