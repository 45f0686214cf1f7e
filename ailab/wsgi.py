"""The WSGI application, for gunicorn and `manage.py runserver`.

Loading it starts the periodic tasks.
"""

import os

from django.core.wsgi import get_wsgi_application

from ailab.server.preparation import start_serving

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "ailab.settings")
application = get_wsgi_application()
start_serving()
