"""32 clients against our own server on loopback for a minute: errors, wrong answers and memory."""

import http.client
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

from modeling_stscnngru import Scorer

from .common import Pairs, machine, parser_with_data, workloads

_CLIENTS, _PAIRS, _MAX_REQUESTS = 32, 16, 20_000


def client(port: int, pairs: Pairs, expected: np.ndarray, deadline: float) -> tuple[list[float], int, int]:
    """Latencies, errors and wrong answers. No two clients send the same pair."""
    connection, latencies, errors, wrong = (
        http.client.HTTPConnection("127.0.0.1", port, timeout=30),
        list[float](),
        0,
        0,
    )
    while time.monotonic() < deadline and len(latencies) < _MAX_REQUESTS:
        start, began = len(latencies) * _PAIRS % (len(pairs) - _PAIRS), time.monotonic()
        try:
            connection.request("POST", "/score", json.dumps({"pairs": pairs[start : start + _PAIRS]}).encode())
            scores = json.loads(connection.getresponse().read())["scores"]
            wrong += not np.allclose(scores, expected[start : start + _PAIRS], atol=1e-4)
        except (OSError, ValueError, KeyError, http.client.HTTPException):
            errors += 1
            connection.close()
        latencies.append(time.monotonic() - began)
    return latencies, errors, wrong


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    args = parser.parse_args()
    pairs = workloads(args.data_dir)["short"]
    expected, command = (
        Scorer.from_pretrained().score_details(pairs).scores,
        [sys.executable, "-m", "modeling_stscnngru"],
    )
    with subprocess.Popen([*command, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(
                int(found[1]) for line in server.stderr or () if (found := re.search(r"127\.0\.0\.1:(\d+)", line))
            )
            deadline, memory = time.monotonic() + args.seconds, []
            with ThreadPoolExecutor(_CLIENTS) as pool:
                jobs = [
                    pool.submit(client, port, pairs[i::_CLIENTS], expected[i::_CLIENTS], deadline)
                    for i in range(_CLIENTS)
                ]
                for _ in range(6):
                    time.sleep(args.seconds / 6)
                    memory.append(psutil.Process(server.pid).memory_info().rss // 10**6)
        finally:
            server.terminate()
    each, errors, wrong = zip(*(job.result() for job in jobs), strict=True)
    middle, slow = 1000 * np.percentile(np.concatenate(each), [50, 99])
    print(
        f"{machine()}\n\n{_CLIENTS} clients sent {sum(map(len, each)):,} requests of {_PAIRS} pairs "
        f"in {args.seconds} s: {sum(errors)} errors, {sum(wrong)} wrong answers, median {middle:.0f} ms, "
        f"99th percentile {slow:.0f} ms. "
        f"The server's memory at each sixth of the run, in MB: {', '.join(map(str, memory))}."
    )
    sys.exit(bool(sum(errors) + sum(wrong)))


if __name__ == "__main__":
    main()
