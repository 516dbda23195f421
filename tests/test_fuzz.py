import os
import subprocess
import sys

import pytest

from tests.helpers import ROOT, needs_posix


@needs_posix
@pytest.mark.parametrize("parser", ["gtp", "analysis", "recipes", "shards"])
def test_mangled_input_is_taken_or_refused_and_never_crashes(parser):
    command, paths = [sys.executable, "-m", "tests.fuzz", parser, "0", "150"], {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, env=os.environ | paths)
    assert done.returncode == 0, done.stderr
    assert 10 < int(done.stdout) < 140  # so that both ways were tried
