"""The container images of the cluster's tests, as archives that containerd can import."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from machines import WORKLOADS
from roots import make

FLAMELOG_IMAGE = "registry.example.com/flamelog:1"
PAUSE_IMAGE = "localhost/pause:1"
SHOP_IMAGE = "localhost/shop:1"
PYTHON = Path("/usr/bin/python3")


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options).strip()


def copy_to_root(root, path):
    target = root / Path(path).relative_to("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, target)


def fill_shop(root):
    """A program in each of C, Go, Java and Python, with this host's runtimes and libraries."""
    run("gcc", "-O2", WORKLOADS / "spinner.c", "-o", root / "spinner")
    go = {"cwd": WORKLOADS / "go", "env": {**os.environ, "CGO_ENABLED": "0"}}
    run("go", "build", "-buildvcs=false", "-o", root / "go-spinner", **go)
    run("jlink", "--add-modules", "java.base", "--output", root / "java")
    run("javac", "-d", root, WORKLOADS / "Spinner.java")

    shutil.copy(WORKLOADS / "spinner.py", root)
    copy_to_root(root, PYTHON)
    library = Path(run(PYTHON, "-c", "import os; print(os.path.dirname(os.__file__))"))
    unused = shutil.ignore_patterns("test", "config-*", "idlelib", "lib2to3", "pydoc_data", "site*")
    shutil.copytree(library, root / library.relative_to("/"), ignore=unused)

    linked = [PYTHON, *library.glob("lib-dynload/_ctypes.*"), root / "java/lib/server/libjvm.so"]
    for path in set(re.findall(r"\s(/\S+) \(0x", run("ldd", *linked))):
        copy_to_root(root, path)


def fill_pause(root):
    run("gcc", "-O2", "-static", WORKLOADS / "cluster/pause.c", "-o", root / "pause")


def build_images(work, into):
    """flamelog's own is made by `make image`, which also writes the manifests that name it."""
    buildah = ["buildah", f"--root={work}/images", f"--runroot={work}/run", "--storage-driver=vfs"]
    make("image", f"IMAGE={FLAMELOG_IMAGE}", f"CONTAINER_TOOL={' '.join(buildah)}")
    for name, fill in ((PAUSE_IMAGE, fill_pause), (SHOP_IMAGE, fill_shop)):
        root = work / fill.__name__
        root.mkdir()
        fill(root)
        (root / "Containerfile").write_text('FROM scratch\nCOPY . /\nENTRYPOINT ["/pause"]\n')
        run(*buildah, "build", "--quiet", "--tag", name, root)
    for number, name in enumerate((FLAMELOG_IMAGE, PAUSE_IMAGE, SHOP_IMAGE)):
        run(*buildah, "push", "--quiet", name, f"docker-archive:{into}/{number}.tar:{name}")
