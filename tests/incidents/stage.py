"""stage.py FOLDER quiet|saturated CALM_MINUTES [PATTERN]: records calm time, then incidents."""

import json
import random
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from catalogue import INCIDENTS
from machines import FLAMELOG
from services import Node

WARM_UP, PAUSE = 25, 16


def stage(node, calm_minutes, pattern):
    start = time.time()
    time.sleep(60 * calm_minutes)
    windows = {"calm": (start, time.time())}
    names = [name for name in INCIDENTS if re.search(pattern, name)]
    # One service's incidents, if they came in a row, would make a rhythm.
    random.Random(0).shuffle(names)
    for name in names:
        start = time.time()
        INCIDENTS[name].stage(node)
        windows[name] = start, time.time()
        time.sleep(PAUSE)
    return windows


def main(folder, host, calm_minutes, pattern=""):
    archive = Path(folder) / host
    with tempfile.TemporaryDirectory() as scratch, closing(Node(Path(scratch))) as node:
        node.start_services()
        if host == "saturated":
            node.saturate()
        time.sleep(WARM_UP)
        with subprocess.Popen(
            [FLAMELOG, "record", "--dir", archive, "--cgroup", node.top]
        ) as recorder:
            try:
                time.sleep(5)
                assert recorder.poll() is None, "the recorder has not started"
                windows = stage(node, float(calm_minutes), pattern)
            finally:
                recorder.terminate()
    archive.with_suffix(".json").write_text(json.dumps(windows, indent=1))


main(*sys.argv[1:])
