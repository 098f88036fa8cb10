import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn

from modeling_stscnngru.serving.server import build_app, listen


@contextmanager
def _running(scorer, **options):
    app = build_app(scorer, **{"max_queue": 256, "page": False} | options)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with listen("127.0.0.1", 0, None) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def start():
    """Serves a scorer from a thread of this process, and gives the address."""
    with ExitStack() as stack:
        yield lambda scorer, **options: stack.enter_context(_running(scorer, **options))
