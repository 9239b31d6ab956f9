import json
import subprocess

from machines import FLAMELOG

# It comes from the same build as the program under test.
INSPECT = FLAMELOG.parent / "tests/tools/inspect"


def output(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def gcc_file(option):
    return output("gcc", option).strip()


def inspect(addresses, *files):
    listed = "".join(f"{address:x}\n" for address in addresses)
    return [json.loads(line) for line in output(INSPECT, *files, input=listed).splitlines()]
