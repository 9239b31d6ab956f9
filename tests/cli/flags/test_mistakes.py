"""A mistake on the command line gets a message that names it."""

import pytest
from profiles import Archive, flamelog


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("recrod", "unknown command 'recrod'"),
        ("report --snice 1m", "unknown flag --snice"),
        ("report --since", "--since needs a value"),
        ("report --since teatime", "'teatime' is not a time. Write it as"),
        ("report --since 1m --until 2m", "is not before --until"),
        ("report --around 1m --since 2m", "--around does not go with"),
        ("report --sort colour", "is not a list of comm, dso, sym"),
        ("report --match (", "is not a POSIX extended regular expression"),
        ("report --pid one", "is not a list of numbers"),
        ("report --tree --lines", "go neither"),
        ("report somewhere", "unexpected argument 'somewhere'"),
        ("export --format xml", "is not folded, pprof, csv or otlp"),
        ("flame --width 3", "--width must be"),
        ("record -F 0 true", "-F must be"),
        ("record --slice 7s true", "divide a minute"),
        ("record --counters cycels true", "'cycels': there is no such event"),
        ("record --pid 1 --cgroup /", "choose one of"),
        ("record --duration soon true", "is not a duration"),
    ],
)
def test_bad_usage(arguments, message):
    result = flamelog(*arguments.split(), status=2)
    assert message in result.stderr and not result.stdout


def test_missing_and_empty_archives(empty):
    assert "holds no recording" in empty.read("report", status=1).stderr
    assert "there is no archive at" in Archive(empty.path / "no").read("report", status=1).stderr


def test_an_output_that_cannot_be_written(archive):
    assert "No space left" in archive.read("export", "-o", "/dev/full", status=1).stderr
    assert "cannot write" in archive.read("flame", "-o", archive.path / "no/x", status=1).stderr
