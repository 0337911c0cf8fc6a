"""The shells themselves are the oracles."""

import json
import os
import random
import shutil
import subprocess
import sys

import pytest

from shapefilter.report.shells import posix_line, powershell_line, without_options

ECHO = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
LETTERS = " \t\n\r'\"`$\\*?[]{}()<>|&;#~!=%@,-.a1é椅\x1b\u202e\u2018\u2019\u201c\u2013"
NAMES = ["--like", "a.obj", "-a.obj", "=ls", "1kb", "C:\\my models\\a.obj", "ends\n", "$HOME", "~"]


def words():
    generator = random.Random(0)
    made = ["".join(generator.choices(LETTERS, k=generator.randint(1, 7))) for _ in range(200)]
    return NAMES + made


def echoed(shell, suffix, script, folder):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not on PATH")
    (folder / f"line{suffix}").write_text(script, encoding="utf-8")
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    done = subprocess.run(
        [shell, f"./line{suffix}"], cwd=folder, env=os.environ | quiet, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh"])
def test_posix_shells_read_the_words_back(shell, tmp_path):
    given = [*words(), "", os.fsdecode(b"latin\xe9.obj")]
    line = posix_line(ECHO + given)
    assert line.replace("\n", "").isprintable()
    assert echoed(shell, ".sh", line, tmp_path) == given


def test_powershell_reads_the_words_back(tmp_path):
    line = powershell_line(ECHO + words())
    assert line.isprintable()
    assert echoed("pwsh", ".ps1", f"& {line}", tmp_path) == words()


def test_powershell_known_answers():
    given = ["rank", "--like", "it's $5.obj", "a\n$b"]
    assert powershell_line(given) == "rank --like 'it''s $5.obj' \"a$([char]10)`$b\""


def test_options_go_with_their_values():
    given = ["rank", "x", "--like", "--unlike", "--up", "z", "--unlike", "b"]
    assert without_options(given, ["--like"], ["--unlike"], []) == ["rank", "x", "--up", "z"]
