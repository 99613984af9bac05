"""Installing mcugen as a user would, into a clean environment outside the checkout."""

import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TRAINING = ["relevés du jour.csv", "--target", "co_ppm"]
CORE = {
    "cffi",
    "charset-normalizer",
    "click",
    "jinja2",
    "msgspec",
    "numpy",
    "python-calamine",
    "rich",
    "scipy",
}
HEAVY = {"matplotlib", "pandas", "scikit-learn", "skops", "unicorn", "ziglang"}


def call(*command, cwd=None, status=0, **variables):
    """Run a program with nothing of the developer's Python, compiler or git settings."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name != "CC" and not name.startswith(("PYTHON", "GIT_DIR", "GIT_INDEX", "GIT_WORK", "MAKE"))
    }
    done = subprocess.run(
        command, cwd=cwd, env=kept | variables, capture_output=True, encoding="utf-8", timeout=600
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@dataclass(frozen=True)
class Installation:
    environment: Path
    work: Path

    def pip(self, *arguments):
        return call(sys.executable, "-m", "pip", "--python", self.environment / "bin/python", *arguments)

    def mcugen(self, *arguments, **options):
        return call(self.environment / "bin/mcugen", *arguments, cwd=self.work, **options)


def make_sources(home):
    """A git repository of the files that a commit would hold, and the sdist and the wheel built from it."""
    repository = home / "dépôt"
    listed = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).stdout
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in ["init"], ["add", "--force", "."], [*author, "commit", "--message", "Snapshot"]:
        call("git", *arguments, cwd=repository)
    call(sys.executable, "-m", "build", "--outdir", home / "dist", repository)
    (wheel,), (sdist,) = home.glob("dist/*.whl"), home.glob("dist/*.tar.gz")
    return wheel, sdist, f"git+{repository.as_uri()}"


def install(source, folder):
    installation = Installation(folder / "env", folder / "work")
    call(sys.executable, "-m", "venv", "--without-pip", installation.environment)
    installation.pip("install", "--no-compile", source)
    installation.work.mkdir()
    shutil.copy(ROOT / "examples/gas_sensor.csv", installation.work / TRAINING[0])
    return installation


def check_the_wheel(wheel):
    """Every module and template is shipped, and nothing else."""
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert shipped == {
        f"{prefix}{path.relative_to(ROOT).as_posix()}"
        for prefix, folder in [("", "mcugen"), ("mcugen/", "templates")]
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


def check_the_main_job(user):
    assert user.mcugen("build", *TRAINING, "-o", "en-têtes C").stdout.count("Verified") == 2
    user.mcugen("export", "en-têtes C/co_ppm.json", "--as", "arduino", "-o", "Gas")
    assert (user.work / "Gas/library.properties").is_file()
    for system in "cmake", "make":
        helper = Path(user.mcugen("path", system).stdout.strip().replace("\\ ", " "))
        assert helper.is_file()
        assert helper.is_relative_to(user.environment)


def check_the_build_helpers(user):
    path = f"{user.environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
    (user.work / "Makefile").write_text(
        "include $(shell mcugen path make)\n"
        "gas_MODEL = en-têtes\\ C/co_ppm.json\n"
        "$(call mcugen_header,gas,made)\n",
        encoding="utf-8",
    )
    call("make", "made/gas.h", cwd=user.work, PATH=path)
    (user.work / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.19)\n"
        "project(consumer NONE)\n"
        f'include("{user.mcugen("path", "cmake").stdout.strip()}")\n'
        'mcugen_add_model(gas MODEL "en-têtes C/co_ppm.json")\n',
        encoding="utf-8",
    )
    for arguments in ["-B", "cmake"], ["--build", "cmake"]:
        call("cmake", *arguments, cwd=user.work, PATH=path)
    assert (user.work / "made/gas.h").read_bytes() == (user.work / "cmake/mcugen/gas/gas.h").read_bytes()


def check_the_extras(user):
    installed = {line.split("=")[0].lower() for line in user.pip("list", "--format=freeze").stdout.split()}
    assert installed >= CORE
    assert not installed & HEAVY
    for extra, arguments in [
        ("plot", ["train", *TRAINING, "--plot", "fit.png"]),
        ("sklearn", ["train", *TRAINING, "--model", "forest"]),
        ("chips", ["build", *TRAINING, "--float", "--mcu", "cortex-m0"]),
    ]:
        assert f'pip install ".[{extra}]"' in user.mcugen(*arguments, status=2).stderr


def check_the_compiler(user):
    bare = str(user.environment / "bin")
    user.mcugen("train", *TRAINING, "-o", "co.json", PATH=bare)
    user.mcugen("export", "co.json", "--fixed", "-o", "co.h", PATH=bare)
    verify = ["verify", "co.json", "co.h"]
    refusal = user.mcugen(*verify, status=2, PATH=bare).stderr
    assert "Install gcc or clang" in refusal
    assert 'pip install ".[cc]"' in refusal

    compiler, listing = user.work / "mon compilateur", user.work / "fichiers lus.d"
    compiler.symlink_to(shutil.which("cc"))
    user.mcugen(*verify, CC=shlex.join([str(compiler), "-MD", "-MF", str(listing)]))
    assert "stdint.h" in listing.read_text()
    assert "no such program" in user.mcugen(*verify, status=2, CC="absent-cc -O2").stderr


def test_a_code_page_that_lacks_a_name(tmp_path):
    (tmp_path / "t.csv").write_text("温度,y\n1,2\n2,5\n3,6\n4,9\n", encoding="utf-8")
    command = [sys.executable, "-m", "mcugen", "train", "t.csv", "--target", "y"]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        check=True,
    )
    assert rb"Inputs: \u6e29\u5ea6" in done.stdout


@pytest.mark.thorough
def test_a_wheel_an_sdist_and_a_git_url(tmp_path, need):
    """One test, since each of pytest's workers would otherwise build and install everything again."""
    need("git", "cc", "make", "cmake", "arm-none-eabi-gcc")
    home = tmp_path / "projets de Zoë"
    wheel, sdist, url = make_sources(home)
    check_the_wheel(wheel)
    for name, source in {"sdist": sdist, "git": url, "wheel": wheel}.items():
        user = install(source, home / name)
        check_the_main_job(user)
        check_the_build_helpers(user)
    check_the_extras(user)
    check_the_compiler(user)
