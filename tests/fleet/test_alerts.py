import re
import subprocess

from known_archive import add_storm_until_now
from machines import BUILD, PROJECT
from profiles import Archive


def test_the_rules_fire_when_they_should():
    command = [BUILD / "promtool", "test", "rules", PROJECT / "tests/fleet/alerts_test.yaml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "SUCCESS" in result.stdout, result.stdout + result.stderr


def test_the_rules_use_metrics_that_are_served(tmp_path, serve):
    archive = Archive(tmp_path)
    add_storm_until_now(archive)
    served = re.findall(r"^flamelog_\w+", serve(archive).get("/metrics").body.decode(), re.M)
    used = set(re.findall(r"flamelog_\w+", (PROJECT / "deploy/alerts.yaml").read_text()))
    assert len(used) == 6 and used <= set(served)
