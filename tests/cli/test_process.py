import errno
import os
import signal
import subprocess
import sys

import pytest

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and pipes")

RUN = "run loans.csv --label y --favorable yes --sensitive a[/b] --delta 0.05 --no-audit"
COMMAND = [sys.executable, "-m", "fairrr_plugins.cli"]
CTRL_C_WHILE_LOADING = """
import signal, sys
from fairrr_plugins.cli import main

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(
    lambda event, args: event == "import" and args[0] == "typer"
    and signal.raise_signal(signal.SIGINT)
)
main(["datasets"])
"""


def left(folder):
    return sorted(path.name for path in folder.iterdir())


@posix
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_reader_who_has_left_costs_neither_the_files_nor_the_exit_code(
    fairrr, folder, monkeypatch, stream
):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, stream, pipe)
        assert fairrr(f"{RUN} --out fair.csv --python repeat.py").code == 0
    assert left(folder) == ["fair.csv", "loans.csv", "repeat.py"]


def test_a_closed_standard_output_costs_nothing(fairrr, folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert fairrr(f"{RUN} --out fair.csv").code == 0
    assert left(folder) == ["fair.csv", "loans.csv"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_is_a_message():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*COMMAND, "datasets"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr == b"Error: Cannot print the output: No space left on device.\n"


def test_a_full_disk_leaves_no_file_and_still_shows_the_result(fairrr, folder, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    done = fairrr(f"{RUN} --out fair.csv")
    assert done.code == 2
    assert "Cannot write fair.csv: No space left" in done.err
    assert "Accuracy" in done.out
    assert left(folder) == ["loans.csv"]


@posix
def test_a_request_to_end_while_writing_leaves_nothing(fairrr, folder, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    before = signal.getsignal(signal.SIGTERM)
    done = fairrr(f"{RUN} --out fair.csv")
    assert (done.code, done.out) == (143, "")
    assert "Stopped by SIGTERM" in done.err
    assert left(folder) == ["loans.csv"]
    assert signal.getsignal(signal.SIGTERM) == before


@posix
def test_ctrl_c_while_the_command_loads_is_a_message():
    done = subprocess.run([sys.executable, "-c", CTRL_C_WHILE_LOADING], capture_output=True)
    assert done.returncode == 130
    assert done.stderr == b"Stopped by Ctrl-C. No file is left half-written.\n"
