"""A program that knocks when it can, logs what it hears, and goes wrong on its third move."""

import json
import os
import signal
import subprocess
import sys
import time

folder, mood = sys.argv[1:3]
child = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
with open(f"{folder}/pids", "a") as pids:  # noqa: PTH123
    print(os.getpid(), child.pid, file=pids)
signal.signal(signal.SIGTERM, signal.SIG_IGN)

with open(f"{folder}/heard", "a", buffering=1) as log:  # noqa: PTH123
    for line in sys.stdin:
        log.write(line)
        request = json.loads(line)
        if request["type"] != "move":
            continue
        answer = json.dumps({"id": request["id"], "move": request["legal"][-1]})
        if request["id"] == 3:
            match mood:
                case "crash":
                    sys.exit("out of memory")
                case "hang":
                    time.sleep(600)
                case "flood":
                    while True:
                        sys.stdout.write("x" * 4096)
                case "shout":
                    sys.stderr.write("x" * 300_000)
                case "chat":
                    print("thinking about 7h")
                case "stutter":
                    print(answer)
                case "cheat":
                    answer = json.dumps({"id": 3, "move": "big gin"})
        print(answer, flush=True)
if mood == "linger":
    time.sleep(600)
