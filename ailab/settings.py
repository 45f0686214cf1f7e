"""Django's settings, all from the environment. ailab/variables.py describes each variable."""

import secrets
from pathlib import Path

from ailab.home import home, write_secret
from ailab.server import environment as env
from ailab.server import openid
from benchmark.core import limits

AILAB_HOME = home()
AILAB_PUBLIC_URL = env.public_url()
AILAB_OPEN_READING = env.flag("AILAB_OPEN_READING")
# `ailab serve` sets these two for its workers.
AILAB_BOUND_TO_LOOPBACK = env.flag("AILAB_BOUND_TO_LOOPBACK")
AILAB_THREADS = int(env.number("AILAB_THREADS", 1, 4096, "threads"))
AILAB_LEASE_SECONDS = env.number("AILAB_LEASE_SECONDS", 0.5, 86400, "seconds")
AILAB_DATABASE_CONNECTIONS = int(env.number("AILAB_DATABASE_CONNECTIONS", 2, 1000, "connections"))
AILAB_WEBHOOK_URL = env.text("AILAB_WEBHOOK_URL")
AILAB_PROXIES = env.networks("AILAB_PROXIES")
AILAB_KEEP_OPERATOR_SAMPLES = env.days("AILAB_KEEP_OPERATOR_SAMPLES_DAYS")
AILAB_KEEP_LOGS = env.days("AILAB_KEEP_LOGS_DAYS")
AILAB_KEEP_ARTIFACTS = env.days("AILAB_KEEP_ARTIFACTS_DAYS")
AILAB_KEEP_FILES = env.days("AILAB_KEEP_FILES_DAYS")
AILAB_OIDC = openid.provider()

if not (AILAB_HOME / "secret").exists():
    write_secret(AILAB_HOME / "secret", secrets.token_urlsafe(50), replace=False)
AILAB_SECRET_KEY = env.text("AILAB_SECRET_KEY")
# Unless it is given, a serving process replaces this by the key in the database, where the first
# node has put its own.
SECRET_KEY = AILAB_SECRET_KEY or (AILAB_HOME / "secret").read_text().strip()
DEBUG = False
# Racks reach the server by many names. Nothing is granted on the word of a Host header: see
# benchmark/accounts/access.py.
ALLOWED_HOSTS = ["*"]
CSRF_TRUSTED_ORIGINS = [AILAB_PUBLIC_URL] if AILAB_PUBLIC_URL else []
if AILAB_PUBLIC_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = AILAB_PUBLIC_URL.removeprefix("https://")
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    # Only pages move to HTTPS. Health checks and agents may call a node directly, and a redirect
    # would come too late to protect their token.
    SECURE_REDIRECT_EXEMPT = [
        r"^(healthz|metrics|benchmark/|benchmark/store-result/?)$",
        r"^(api|upload|media)/",
    ]
    SECURE_HSTS_SECONDS = 365 * 86400
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Joining the HSTS preload list is for a domain's owner to decide: it takes months to undo.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

DATABASES = {"default": env.database(AILAB_HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES = {
    "default": env.storage(AILAB_HOME),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES
# Only /upload/ spools files to disk, once it has checked the token.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]

INSTALLED_APPS = [
    "benchmark",
    "benchmark.faipep",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "ailab.urls"
WSGI_APPLICATION = "ailab.wsgi.application"

# The wheel holds templates/ and static/ inside the package; a checkout has them beside it.
_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
# Files are served from where they lie, with no collectstatic. They are listed once, at the start.
WHITENOISE_USE_FINDERS = True

AUTHENTICATION_BACKENDS = ["benchmark.accounts.sign_ins.LimitedBackend"]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
TIME_ZONE = "UTC"
USE_I18N = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["benchmark.api.auth.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["benchmark.api.auth.HasRole"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "benchmark.api.problems.as_problem",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "ailab",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "POSTPROCESSING_HOOKS": [],
}

_log_level = env.choice("AILAB_LOG_LEVEL", ("debug", "info", "warning", "error"))
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "benchmark": {"level": _log_level.upper()},
        # It would write several lines a second for as long as the database is away.
        "psycopg.pool": {"level": "ERROR"},
    },
}
