"""A plain client."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit


def connect(url):
    return closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60))


def request(url, path, body=None, headers=None):
    with connect(url) as connection:
        connection.request(
            "GET" if body is None else "POST", path, json.dumps(body) if isinstance(body, dict) else body, headers or {}
        )
        response = connection.getresponse()
        return response.status, json.loads(response.read())
