"""The build and its scripts, on a toy project with mock package managers."""

import shutil
import subprocess

import pytest
from support import ROOT

TOOLS = """awk basename bash cat cmp dirname env find grep ln make mkdir mktemp mv od rm sed sh sort
touch tr"""
INSTALLS = 'case "$*" in *install*|*create*) rm -f absent ;; esac'
# Fails on a program that includes a header listed in the file `absent`; else makes its output.
COMPILER = """
for word; do
    case $word in *.c) for header in $(cat absent); do
        case $(cat "$word") in *"<$header>"*) exit 1 ;; esac
    done ;; esac
    if [ "$previous" = -o ]; then touch "$word"; fi
    previous=$word
done
"""


class Project:
    """The Makefile and scripts, with a PATH that holds no real compiler or package manager."""

    def __init__(self, root):
        self.root = root
        shutil.copy(ROOT / "Makefile", root)
        shutil.copytree(ROOT / "scripts", root / "scripts", ignore=shutil.ignore_patterns("bench"))
        (root / "bin").mkdir()
        for tool in TOOLS.split():
            (root / "bin" / tool).symlink_to(shutil.which(tool))
        self.mock("cc", COMPILER)
        self.mock("ar", 'touch "$2"')
        self.mock("id", "echo 1000")
        self.write("lib/base/one.c")
        self.write("cmd/main.c")

    def write(self, path, text=""):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def mock(self, name, body=""):
        self.write(f"bin/{name}", f'#!/bin/sh\necho "{name} $*" >>calls\n{body}\n').chmod(0o755)

    def run(self, *command, **variables):
        self.write("calls")
        return subprocess.run(
            command,
            cwd=self.root,
            env={"PATH": str(self.root / "bin"), **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    def calls(self, *words):
        lines = (self.root / "calls").read_text().splitlines()
        return [line for line in lines if all(word in line for word in words)]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def lacking_gsl(project):
    project.write("absent", "gsl/gsl_errno.h")
    project.mock("apt-get", INSTALLS)
    return project


def test_root_installs_only_what_is_missing_and_only_once(lacking_gsl):
    lacking_gsl.mock("id", "echo 0")
    done = lacking_gsl.run("scripts/install-deps")
    assert done.returncode == 0
    [install] = lacking_gsl.calls("apt-get", "install")
    assert "libgsl-dev" in install and "hdf5" not in install
    assert install in done.stderr

    again = lacking_gsl.run("scripts/install-deps")
    assert (again.returncode, again.stderr, lacking_gsl.calls("apt-get")) == (0, "", [])


def test_sudo_without_a_password_is_used(lacking_gsl):
    lacking_gsl.mock("sudo", '[ "$1" = -n ] || exec "$@"')
    assert lacking_gsl.run("scripts/install-deps").returncode == 0
    assert lacking_gsl.calls("sudo", "apt-get", "libgsl-dev")


@pytest.mark.parametrize("conda", ["micromamba", "mamba", "conda"])
def test_conda_serves_a_user_who_cannot_be_root(lacking_gsl, conda):
    lacking_gsl.mock("sudo", "exit 1")
    lacking_gsl.mock(conda, INSTALLS)
    assert lacking_gsl.run("scripts/install-deps").returncode == 0
    assert lacking_gsl.calls(f"{conda} create", f"{lacking_gsl.root}/.deps/conda", "forge gsl")
    assert lacking_gsl.calls("sudo") == ["sudo -n true"]
    assert not lacking_gsl.calls("apt-get")


def test_conda_adds_to_its_prefix_when_apt_fails(lacking_gsl):
    lacking_gsl.write(".deps/conda/conda-meta/history")
    lacking_gsl.mock("id", "echo 0")
    lacking_gsl.mock("apt-get", "exit 100")
    lacking_gsl.mock("micromamba", INSTALLS)
    assert lacking_gsl.run("scripts/install-deps").returncode == 0
    assert lacking_gsl.calls("micromamba install")


def test_an_installer_that_changes_nothing_is_not_believed(lacking_gsl):
    lacking_gsl.mock("id", "echo 0")
    lacking_gsl.mock("micromamba")
    assert lacking_gsl.run("scripts/install-deps", "--conda").returncode == 1
    assert not lacking_gsl.calls("apt-get")


def test_without_an_installer_the_needs_are_listed(lacking_gsl):
    done = lacking_gsl.run("scripts/install-deps")
    assert done.returncode == 1
    assert "missing: GSL" in done.stderr and "libgsl-dev" in done.stderr
    assert "missing: HDF5" not in done.stderr


def test_an_unknown_scope_is_refused(project):
    assert project.run("scripts/install-deps", "tset").returncode == 2


def test_plain_make_names_a_missing_library_and_installs_nothing(lacking_gsl):
    lacking_gsl.mock("id", "echo 0")
    done = lacking_gsl.run("make")
    assert done.returncode != 0
    assert "missing: GSL" in done.stderr
    assert not lacking_gsl.calls("apt-get")


def test_demo_builds_with_the_library_that_it_has_just_installed(lacking_gsl):
    header = ".deps/conda/include/gsl/gsl_errno.h"
    lacking_gsl.mock("micromamba", f"rm absent; mkdir -p $(dirname {header}); touch {header}")
    lacking_gsl.run("make", "demo")
    assert lacking_gsl.calls("-o build/periapse", f"-rpath -Xlinker {lacking_gsl.root}/.deps/conda")


def test_hdf5_is_looked_for_in_order(project):
    def libs(**variables):
        return project.run("scripts/find-dep", "libs", "hdf5", **variables).stdout.strip()

    assert libs() == "-lhdf5"
    project.mock("pkg-config", '[ "$2" = hdf5 ] && echo "-l$2-module"')
    assert libs() == "-lhdf5-module"
    project.mock("pkg-config", 'echo "-l$2"')
    assert libs() == "-lhdf5-serial"
    prefix = project.write("Jo's $libs/include/hdf5.h").parent.parent
    assert project.run("make", HDF5_DIR=str(prefix)).returncode == 0
    assert project.calls("-o build/periapse", f"-L{prefix}/lib ")


@pytest.mark.parametrize("flags", ["CFLAGS=-Ofast", "LDFLAGS=-ffast-math", "CC=cc -ffast-math"])
def test_unsafe_mathematics_is_refused(project, flags):
    done = project.run("make", flags)
    assert done.returncode != 0 and "NaN" in done.stderr


def test_only_a_change_rebuilds(project):
    two = project.write("lib/base/two.c")
    project.run("make")
    project.run("make")
    assert not project.calls("build/")
    two.unlink()
    project.run("make")
    [archive] = project.calls("ar qcs")
    assert "one.o" in archive and "two.o" not in archive
    project.run("make", "CFLAGS=-ffp-contract=fast")
    assert project.calls(
        "one.c", "=fast -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno"
    )


@pytest.mark.parametrize(("machine", "sets"), [("x86_64-linux-gnu", 3), ("aarch64-linux-gnu", 1)])
def test_kernel_sets_follow_the_compiler(project, machine, sets):
    project.write("lib/kernel/direct/pairs.c", "void OF_SET(pairs)(void);")
    project.mock("cc", f'[ "$1" = -dumpmachine ] && echo {machine}\n{COMPILER}')
    project.run("make")
    assert len(project.calls("-DPERI_SET=")) == sets


def test_the_commit_follows_head(project):
    for commit, expected in [("aaa", "unknown"), ("aaa", "aaa"), ("bbb", "bbb")]:
        project.mock("git", f"echo {commit}")
        project.run("make")
        assert f'"{expected}"' in (project.root / "build/commit.c").read_text()
        project.write(".git")


def test_examples_keep_their_bytes_and_sort_by_name(project):
    texts = {"a": "# µ '\"\\ ??/ %s\r\n" + "0" * 5000, "a-b": "", "b": "no newline"}
    for name, text in texts.items():
        project.write(f"configs/{name}.yaml").write_bytes(text.encode())
    source = project.run("scripts/embed-examples", "configs").stdout
    main = """
        #include <stdio.h>
        int main(void) {
            for (const example *e = examples; e->name; e++) printf("%s:%s;", e->name, e->text);
        }"""
    compiler = subprocess.check_output(["scripts/find-dep", "program", "cc", "gcc"], cwd=ROOT)
    program = project.root / "list"
    arguments = ["-std=c17", "-Icmd", project.write("list.c", source + main), "-o", program]
    subprocess.run([compiler.strip(), *arguments], cwd=ROOT, check=True)
    expected = "".join(f"{name}:{text};" for name, text in texts.items())
    assert subprocess.check_output([program]) == expected.encode()


def test_test_all_runs_every_part_and_names_those_that_fail(project):
    project.mock("part", "case $1 in test-cluster | lint) exit 1 ;; esac")
    done = project.run("make", "test-all", "MAKE=part")
    assert done.returncode != 0 and "failed: test-cluster lint\n" in done.stderr
    assert project.calls("part analyse")


def test_mpich_has_a_prefix_of_its_own_and_is_installed_once(project):
    for tool in ("mpicc", "munged", "slurmctld", "slurmd", "sbatch", "ip"):
        project.mock(tool)
    done = project.run("scripts/install-deps", "cluster")
    assert done.returncode == 1 and "missing: MPICH" in done.stderr
    project.mock("micromamba")
    assert project.run("scripts/install-deps", "--check", "cluster").returncode == 1
    assert project.run("scripts/install-deps", "cluster").returncode == 0
    assert project.calls("micromamba create", f"-p {project.root}/.deps/mpich ", "forge mpich")
    project.write(".deps/mpich/bin/mpicc").chmod(0o755)
    assert project.run("scripts/install-deps", "cluster").returncode == 0
    assert not project.calls("micromamba")
