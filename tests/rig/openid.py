"""A real OpenID Connect provider on loopback: Django OAuth Toolkit, in a process of its own."""

import subprocess
import sys
from contextlib import contextmanager

import requests

from tests.rig.lab import free_port, wait_for

CLIENT_ID, CLIENT_SECRET, PASSWORD = "lab", "the lab's secret", "a password"
PEOPLE = {
    "ada": {"email": "Ada@Example.com", "email_verified": True},
    "grace": {"email": "grace@elsewhere.test", "email_verified": True, "groups": ["ml"]},
    "unverified": {"email": "unverified@example.com", "email_verified": False},
    "stranger": {"email": "stranger@notexample.com", "email_verified": True, "groups": ["hr"]},
    "keeper": {"email": "keeper@example.com", "email_verified": True},
    "linker": {"email": "linker@example.com", "email_verified": True},
}
_SIGN_IN = """<link rel=icon href=data:,><form method=post><input name=username>
<input name=password><input type=hidden name=next value="{{ next }}">{% csrf_token %}
<button>Log in</button></form>"""
urlpatterns = []


@contextmanager
def provider(folder, callback):
    """Gives its issuer's address."""
    port = free_port()
    # By another name than the lab's, since cookies do not keep to a port.
    issuer = f"http://localhost:{port}/o"
    command = [sys.executable, "-m", __name__, str(folder), str(port), callback]
    with (folder / "provider.log").open("wb") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)

    def answers():
        assert process.poll() is None, (folder / "provider.log").read_text()
        try:
            return requests.get(f"{issuer}/.well-known/openid-configuration", timeout=10).ok
        except requests.ConnectionError:
            return False

    try:
        wait_for(answers, what="the provider")
        yield issuer
    finally:
        process.kill()
        process.wait()


def _configure(folder):
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa
    from django.conf import settings

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    loader = ("django.template.loaders.locmem.Loader", {"registration/login.html": _SIGN_IN})
    settings.configure(
        SECRET_KEY="of the provider",
        ALLOWED_HOSTS=["localhost"],
        ROOT_URLCONF="__main__",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/people"}},
        INSTALLED_APPS=[
            "django.contrib.auth",
            "django.contrib.contenttypes",
            "django.contrib.sessions",
            "oauth2_provider",
        ],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "OPTIONS": {"loaders": [loader]},
            }
        ],
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key.decode(),
            "PKCE_REQUIRED": True,
            "SCOPES": dict.fromkeys(["openid", "email", "profile"], ""),
        },
    )


def _serve(folder, port, callback):
    import django
    from django.core.management import call_command

    _configure(folder)
    django.setup()
    from django.contrib.auth.models import User
    from django.contrib.auth.views import LoginView
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator

    def claims(validator, request):
        return PEOPLE[request.user.username] | {"preferred_username": request.user.username}

    OAuth2Validator.oidc_claim_scope = None
    OAuth2Validator.get_additional_claims = claims
    urlpatterns.append(path("o/", include("oauth2_provider.urls")))
    urlpatterns.append(path("accounts/login/", LoginView.as_view()))
    call_command("migrate", verbosity=0)
    for name in PEOPLE:
        User.objects.create_user(name, password=PASSWORD)
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        client_type="confidential",
        authorization_grant_type="authorization-code",
        redirect_uris=callback,
        algorithm="RS256",
        skip_authorization=True,
    )
    call_command("runserver", f"127.0.0.1:{port}", use_reloader=False)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
