"""stage.py FOLDER quiet|saturated CALM_MINUTES: records calm time, and then every incident."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from catalogue import INCIDENTS
from machines import FLAMELOG
from node import Node

WARM_UP, PAUSE = 25, 16


def stage(node, calm_minutes):
    start = time.time()
    time.sleep(60 * calm_minutes)
    windows = {"calm": (start, time.time())}
    for name, incident in INCIDENTS.items():
        start = time.time()
        incident.stage(node)
        windows[name] = start, time.time()
        time.sleep(PAUSE)
    return windows


def main(folder, host, calm_minutes):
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
                windows = stage(node, float(calm_minutes))
            finally:
                recorder.terminate()
    archive.with_suffix(".json").write_text(json.dumps(windows, indent=1))


main(*sys.argv[1:])
