"""Exporting 10,000 hands, beside playing them: python -m measurements.export_speed (not Windows)"""

import os
import subprocess
import sys
import tempfile

SIZE = " ".join(sys.argv[1:]) or "--hands 10000"
PLAY = f"eval sharp --vs steady {SIZE} --adjust off --workers 1"

with tempfile.TemporaryDirectory() as folder:
    record, out = f"{folder}/hands.gin", f"{folder}/hands.npz"
    for name, words in {
        "play": PLAY.split(),
        "play and record": [*PLAY.split(), "--record", record],
        "export": ["export", record, "--out", out],
    }.items():
        command = [sys.executable, "-m", "gin_app", *words]
        usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)[2]
        print(f"{name}: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss // 1024} MB")
