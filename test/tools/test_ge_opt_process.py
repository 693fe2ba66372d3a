"""What only a real process shows: signals, closed pipes, full disks and locales."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

GRAPH = 'ge.graph "图" {\n  ge.NoOp()\n}\n'.encode()

# Sends the process a signal at a chosen moment, where waiting for it would be a race.
WHILE_WRITING = """
import os
os.fsync = lambda _: os.kill(os.getpid(), {signal})
"""
WHILE_IMPORTING = """
import os, sys
def hook(event, args):
    if event == "import" and args[0] == "xdsl":
        os.kill(os.getpid(), {signal})
sys.addaudithook(hook)
"""


def ge_opt(*args, before="", stdout=PIPE, input=GRAPH, **options):
    script = f"{before}\nfrom xdsl_ge.tools.launch import ge_opt\nge_opt()"
    command = [sys.executable, "-c", script, *args]
    return subprocess.run(
        command, input=input, stdout=stdout, stderr=PIPE, check=False, **options
    )


@pytest.fixture
def old(tmp_path):
    (path := tmp_path / "out.mlir").write_text("old")
    return path


@pytest.mark.parametrize(
    ("moment", "number", "status"),
    [
        (WHILE_IMPORTING, signal.SIGINT, 130),
        (WHILE_WRITING, signal.SIGINT, 130),
        (WHILE_WRITING, signal.SIGTERM, 143),
        (WHILE_WRITING, signal.SIGKILL, -9),
    ],
    ids=["early Ctrl-C", "Ctrl-C", "kill", "kill -9"],
)
def test_a_signal_is_quiet_and_leaves_the_old_file(old, moment, number, status):
    run = ge_opt(
        "-o",
        old,
        before=moment.format(signal=int(number)),
        # A shell starts a background job with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (run.returncode, run.stderr) == (status, b"")
    assert old.read_text() == "old"
    assert number == signal.SIGKILL or [*old.parent.iterdir()] == [old]


def test_a_full_disk_leaves_the_old_file(old):
    def allow_ten_bytes():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    run = ge_opt("-o", old, preexec_fn=allow_ten_bytes, env=environment)
    assert run.returncode == 1
    assert run.stderr.decode() == f"ge-opt: error: {old}: File too large\n"
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("args", [(), ("--version",)])
def test_a_full_standard_output(args):
    with open("/dev/full", "wb") as full:
        run = ge_opt(*args, stdout=full)
    assert run.returncode == 1
    assert run.stderr == b"ge-opt: error: No space left on device\n"


@pytest.mark.parametrize("args", [(), ("--version",)])
def test_a_closed_pipe_ends_quietly(args):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as stream:
        run = ge_opt(*args, stdout=stream)
    assert (run.returncode, run.stderr) == (141, b"")


def test_dev_stdout_is_appended_to_and_not_replaced(old):
    with old.open("ab") as stream:
        ge_opt("-o", "/dev/stdout", stdout=stream)
    assert old.read_bytes().startswith(b"oldbuiltin.module")


def test_the_locale_changes_neither_input_nor_output():
    ascii = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    text = GRAPH + b"// -----\n" + GRAPH * 2
    run = ge_opt(
        "--split-input-file", "-t", "ge-proto", input=text, env=os.environ | ascii
    )
    assert 'name: "图"'.encode() in run.stdout
    assert (
        run.stderr
        == b'<stdin>:8:1: error: graph "\\u56fe": another graph has the same name\n'
    )


@pytest.mark.parametrize(
    "save",
    [lambda data: data, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")],
    ids=["clean", "bom-crlf"],
)
def test_an_imported_graph_keeps_its_layout_on_the_next_run(save, tmp_path):
    def output(*args, input=b""):
        run = ge_opt(*args, input=input)
        assert run.returncode == 0, run.stderr
        return run.stdout

    dumps = Path(__file__).parents[2] / "examples" / "dumps"
    imported = output(dumps / "ge_proto_00005_AfterConstantFolding.txt")
    assert b"\n!" in imported
    saved = tmp_path / "in.mlir"
    saved.write_bytes(save(imported))
    assert output(saved) == imported
    assert output(input=save(imported)) == imported

    in_place = output("--no-aliases", saved)
    assert in_place.startswith(b"builtin.module")
    assert output(input=imported.partition(b"\n")[2]) == in_place
