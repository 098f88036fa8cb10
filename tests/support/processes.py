"""Running real processes."""

import os
import socket
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
STSCNNGRU = [sys.executable, "-m", "modeling_stscnngru"]


def run(command, *, check=True, env=None, **options):
    result = subprocess.run(
        [str(part) for part in command],
        capture_output=True,
        text=True,
        timeout=400,
        env={**os.environ, **(env or {})},
        **options,
    )
    assert not check or result.returncode == 0, result.stderr[-3000:]
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def launch_two(script, *arguments):
    """`--multi_gpu` is the flag that makes accelerate start several processes, on CPUs too."""
    options = [
        "--multi_gpu",
        "--num_processes",
        2,
        "--main_process_ip",
        "127.0.0.1",
        "--main_process_port",
        free_port(),
    ]
    command = [sys.executable, "-m", "accelerate.commands.launch", *options, ROOT / "scripts" / script, *arguments]
    return run(command, env={"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"})
