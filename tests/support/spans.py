"""When an archive's recorders were running."""

import json

from format_spec import take_skippable


def spans_in(data):
    while data:
        _, summary, data = take_skippable(data)
        summary = json.loads(summary)
        data = data[summary["body_bytes"] :]
        for span in summary["spans"]:
            yield [summary["minute"] * 10**9 + offset for offset in span]


def recorded_spans(archive):
    """Sorted pairs of seconds since 1970. Those that touch are joined."""
    files = [*archive.files(), *archive.path.glob("*/*.open")]
    joined = []
    for start, end in sorted(span for file in files for span in spans_in(file.read_bytes())):
        if joined and start == joined[-1][1]:
            joined[-1][1] = end
        else:
            joined.append([start, end])
    return [(start / 1e9, end / 1e9) for start, end in joined]
