import html
import json
import re

import pytest

from tests.rig.api import Api


@pytest.fixture
def api(db, client):
    """Unlike the other pages' lab, this one has no device."""
    return Api(client)


@pytest.fixture
def show(reader):
    def show(query="", status=200):
        response = reader.get(f"/benchmark/visualize?{query}")
        assert response.status_code == status
        response.words = " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())
        response.figures = [
            json.loads(found)
            for found in re.findall('application/json">(.*?)</script>', response.text)
        ]
        return response

    return show
