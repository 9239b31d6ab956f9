from contextlib import closing

import pytest
from clusters import Cluster, documented_command
from images import build_images
from machines import QUICK_GUEST, WORKLOADS, Guest

# No emulated CPU has these counters, so a copy of its folder gets one that keeps rising.
THERMAL_COUNTER = """
    cpu=/sys/devices/system/cpu/cpu0
    cp -r $cpu /run/cpu0 2>/dev/null || true
    mkdir /run/cpu0/thermal_throttle
    mount --bind /run/cpu0 $cpu
    while sleep 5; do echo $SECONDS >$cpu/thermal_throttle/core_throttle_count; done &
"""


@pytest.fixture(scope="session")
def images(scratch):
    folder = scratch / "images"
    (folder / "work").mkdir(parents=True)
    build_images(folder / "work", folder)
    return folder


@pytest.fixture(scope="module", params=["plain", "nested"])
def layout(request):
    return request.param


@pytest.fixture(scope="module")
def machine(layout, scratch):
    """A new guest for each layout."""
    with closing(Guest("amd64-6.12", scratch, **QUICK_GUEST)) as guest:
        yield guest


@pytest.fixture(scope="module")
def cluster(images, layout, module_box):
    """It has the recorder and the shop's services, and no step was taken on its node for them."""
    started = Cluster(module_box)
    started.run(THERMAL_COUNTER)
    started.start(images, layout)
    started.run(documented_command("apply", "daemonset.yaml"))
    started.wait_for_recorder()
    started.run(f"kubectl apply -f {WORKLOADS}/cluster/shop.yaml")
    started.wait_for_pods("shop", "app", count=4)
    return started
