"""score.py FOLDER [seen]: judges what `explain` says of the archives that stage.py has made."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from catalogue import INCIDENTS
from held_out import HELD_OUT
from incidents import second_of
from profiles import Archive, parse_folded

MARGIN, SECONDS_OFF, GOAL = 10, 3, 0.9
# These state what was measured, and advise nothing that depends on a cause.
FACTS = "code-path user-hotspot user-load kernel-load new-work less-work cpu-saturation steal"
# Which of these programs' helpers is the deepest to hold the growth cannot be told beforehand.
NATIVE_SERVICES, MOSTLY = ("db", "cache", "web"), 0.8


def flags_of(start, end):
    return "--since", f"@{start:.0f}", "--until", f"@{end:.0f}"


def explain(archive, start, end):
    return archive.json("explain", *flags_of(start, end))


def is_below_culprit(archive, first, incident, window):
    """Returns whether the stacks show that the named function ran for one on the list."""
    if incident.service not in NATIVE_SERVICES or not first["path"]:
        return False
    named, weights = f";{first['path'][-1]};", Counter()
    folded = archive.read("export", "--unit", f"{incident.service}.service", *flags_of(*window))
    for line, weight in parse_folded(folded.stdout).items():
        callers, found, _ = f"{line};".rpartition(named)
        weights[bool(re.search(incident.function, callers))] += weight * bool(found)
    return weights[True] > MOSTLY * weights.total()


def faults_of(first, incident, window):
    errors = [
        second_of(first[key]) - at for key, at in zip(("since", "until"), window, strict=True)
    ]
    checks = {
        "service": first["service"] == f"{incident.service}.service",
        "window": max(map(abs, errors)) <= SECONDS_OFF,
        "cause": first["cause"] in incident.causes.split()
        or re.search(incident.function, first["summary"]),
    }
    return [name for name, holds in checks.items() if not holds], errors


def judge(archive, name, window, counts):
    incident, third = INCIDENTS[name], "held out" if name in HELD_OUT else "seen"
    answer = explain(archive, window[0] - MARGIN, window[1] + MARGIN)
    findings = answer["findings"]
    true_causes = f"{incident.causes} {incident.also} {FACTS} run-queue-waits".split()
    wrong = [each["cause"] for each in findings if each["cause"] not in true_causes]
    faults, said = ["no finding"], ""
    if findings:
        first = findings[0]
        faults, errors = faults_of(first, incident, window)
        said = first["summary"].partition(";")[0]
        said += f", {errors[0]:+.1f} {errors[1]:+.1f} s"
        if faults == ["cause"] and is_below_culprit(archive, first, incident, window):
            faults = []
            said += ", below the culprit"
            counts[f"{third} below the culprit"] += 1
        if incident.event and incident.event not in [each["kind"] for each in first["changes"]]:
            said += f", but no {incident.event}"
    counts.update({third: 1, f"{third} right": not faults, "wrong advice": len(wrong)})
    counts["all-clears"] += answer["verdict"] == "clear"
    verdict = "wrong " + ", ".join(faults) if faults else "right"
    print(
        f"  {name:41} {verdict}: {said}; {len(findings)} findings",
        *(f"NOT THERE: {each}" for each in wrong),
    )


def main(folder, only=None):
    counts = Counter()
    for path in sorted(Path(folder).glob("*.json")):
        archive, windows = Archive(path.with_suffix("")), json.loads(path.read_text())
        start, end = windows.pop("calm")
        calm = explain(archive, start, end - 3)
        counts["findings in calm time"] += len(calm["findings"])
        print(
            f"{path.stem}: {(end - start) / 60:.0f} calm minutes are {calm['verdict']}",
            [each["cause"] for each in calm["findings"]],
        )
        for name, window in windows.items():
            if not (only and name in HELD_OUT):
                judge(archive, name, window, counts)
    print(dict(counts))
    is_right = all(
        counts[f"{third} right"] >= GOAL * counts[third] for third in ("seen", "held out")
    )
    sys.exit(
        not is_right
        or any(counts[key] for key in ("wrong advice", "all-clears", "findings in calm time"))
    )


main(*sys.argv[1:])
