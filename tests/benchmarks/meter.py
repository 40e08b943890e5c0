"""meter.py REPORT BYTES COMMAND...: run a command, with its memory capped unless BYTES is 0.

A child's peak memory starts from its parent's, so this parent is a process that holds nothing.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

_MOST_CPU_SECONDS = 600
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024

if __name__ == "__main__":
    report, cap, *command = sys.argv[1:]
    if int(cap):
        resource.setrlimit(resource.RLIMIT_AS, (int(cap), int(cap)))
    resource.setrlimit(resource.RLIMIT_CPU, (_MOST_CPU_SECONDS, _MOST_CPU_SECONDS))
    started = time.perf_counter()
    status = subprocess.call(command)
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * _RSS_UNIT
    Path(report).write_text(json.dumps([status, seconds, peak / 1e6]))
