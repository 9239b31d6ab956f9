"""A pod's name and figures, read after the pod is gone."""

import re

import format_spec
import pods
import pytest


@pytest.fixture(scope="module")
def window(module_box):
    return pods.record_pod(module_box, 8)


def test_a_limited_container_shows_as_its_pod_and_as_throttled(module_box, window):
    pods.expect_limited_pod(module_box, window)
    table = module_box.archive.read("stat", "--by", "pod", *window).stdout
    assert re.search(rf"{pods.NAMESPACE} +{pods.POD} +2[3-6]\dm +[45]\dMi .* 250m ", table), table


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("--namespace", pods.NAMESPACE),
        ("--workload", pods.WORKLOAD),
        ("--pod", pods.POD),
        ("--container", pods.CONTAINER),
    ],
)
def test_stacks_are_selected_by_identity(module_box, window, flag, name):
    module_box.archive.profile(flag, name).expect(r"^server;.*;hold_memory")
    assert not module_box.archive.read("export", flag, "another", status=None).stdout


def test_arguments_and_environment_are_never_stored(module_box, window):
    stored = b"".join(format_spec.unpack(file.read_bytes()) for file in module_box.archive.files())
    assert pods.POD.encode() in stored
    assert pods.SECRET_ARGUMENT.encode() not in stored
    assert pods.SECRET_VARIABLE.encode() not in stored
