"""The WSGI application, for gunicorn and for `manage.py runserver`. Loading it starts the server's duties."""

import os

from django.core.wsgi import get_wsgi_application

from ailab.server.preparation import start_serving

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ailab.settings")
application = get_wsgi_application()
start_serving()
