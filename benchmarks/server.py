"""32 clients against our own server on loopback: requests of 16 pairs, beside its empty route."""

import json
import re
import selectors
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import cycle

import numpy as np
import psutil

from modeling_stscnngru import Scorer
from modeling_stscnngru.markdown import markdown_table

from .common import machine, parser_with_data, workloads

_CLIENTS = 32
_PAIRS = 16
_ROUNDS = 15
_LENGTH = re.compile(rb"content-length: (\d+).*?\r\n\r\n", re.DOTALL)
Answer = tuple[int, float, bytes]
"""Which request, its seconds, and the body that came back."""


def load(port: int, requests: list[bytes], seconds: float) -> tuple[float, list[Answer]]:
    """Requests a second, and the answers. Each client sends its next request when its last is answered.

    The clients share the server's CPUs. They are bare sockets, because an HTTP library would be slower than the
    server on both routes, and make the two look alike.
    """
    turns = cycle(range(len(requests)))
    answers: list[Answer] = []
    with ExitStack() as stack:
        selector = stack.enter_context(selectors.DefaultSelector())
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", port), 30)) for _ in range(_CLIENTS)]
        asked = {}
        received = dict.fromkeys(clients, b"")

        def ask(client: socket.socket) -> None:
            asked[client] = next(turns), time.perf_counter()
            client.sendall(requests[asked[client][0]])

        began = time.perf_counter()
        for client in clients:
            selector.register(client, selectors.EVENT_READ, client)
            ask(client)
        while asked:
            for key, _ in selector.select(30) or sys.exit("the server stopped answering"):
                client = key.data
                data = received[client] + (client.recv(1 << 16) or sys.exit("the server closed a connection"))
                head = _LENGTH.search(data)
                if not head or len(data) < head.end() + int(head[1]):
                    received[client] = data
                    continue
                (turn, sent) = asked.pop(client)
                now = time.perf_counter()
                received[client] = b""
                answers.append((turn, now - sent, data[head.end() :]))
                if now < began + seconds:
                    ask(client)
        return len(answers) / (time.perf_counter() - began), answers


def post(pairs: list[tuple[str, str]]) -> bytes:
    body = json.dumps({"pairs": pairs}).encode()
    return b"POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def _megabytes(pid: int) -> int:
    """Of a process and its children. Pages that several processes map are shared out among them."""
    process = psutil.Process(pid)
    return sum(each.memory_full_info().pss for each in (process, *process.children())) // 10**6


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of load, shared between the two routes")
    args = parser.parse_args()
    pairs = workloads(args.data_dir)["short"]
    pairs = pairs[: len(pairs) - len(pairs) % _PAIRS]
    expected = Scorer.from_pretrained().score_details(pairs).scores.reshape(-1, _PAIRS)
    empty = "`GET /health`"
    full = f"`POST /score`, {_PAIRS} pairs"
    requests = {
        empty: [b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"],
        full: [post(pairs[start : start + _PAIRS]) for start in range(0, len(pairs), _PAIRS)],
    }
    rates: dict[str, list[float]] = {name: [] for name in requests}
    answers: dict[str, list[Answer]] = {name: [] for name in requests}
    command = [sys.executable, "-m", "modeling_stscnngru", "serve", "--port", "0", "--no-page"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(found[1]) for line in server.stderr or () if (found := re.search(r"0\.1:(\d+)", line)))
            load(port, requests[full][:1], 0)  # its workers have then started
            memory = [_megabytes(server.pid)]
            for name in [*requests] * _ROUNDS:  # in turn, so that a slow spell of the machine falls on both
                rate, more = load(port, requests[name], args.seconds / _ROUNDS / len(requests))
                rates[name].append(rate)
                answers[name] += more
            memory.append(_megabytes(server.pid))
        finally:
            server.terminate()

    wrong = sum(
        not np.allclose(json.loads(body).get("scores", np.nan), expected[turn], atol=1e-4)
        for turn, _, body in answers[full]
    )
    rows = [
        [
            name,
            f"{np.median(rates[name]):,.0f}",
            f"{np.median(rates[name]) / np.median(rates[empty]):.2f}x",
            *(f"{1000 * each:.1f}" for each in np.percentile([taken for _, taken, _ in answers[name]], [50, 99])),
        ]
        for name in requests
    ]
    print(markdown_table(["Route", "Requests a second", "Against the empty route", "Median, ms", "99%, ms"], rows))
    print(
        f"\n{_CLIENTS} clients, on the server's own CPUs ({machine()}). Of {len(answers[full]):,} answers with scores, "
        f"{wrong:,} were wrong or refused. With `--no-page` the server and its workers started in {memory[0]} MB "
        f"and ended in {memory[1]} MB."
    )
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
