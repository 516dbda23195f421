"""A GTP engine that only passes, with one fault, named by its first argument."""

import subprocess
import sys
import time
from pathlib import Path

fault = sys.argv[1]
if fault == "spawns":
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    Path(sys.argv[2]).write_text(str(child.pid))
if fault == "banner":
    print("Welcome!\n", flush=True)
for line in sys.stdin:
    name, reply = line.split()[0], "="
    if name == "genmove":
        if fault == "crashes":
            sys.exit("out of cheese")
        time.sleep({"hangs": 100, "spawns": 100, "slow": 0.3}.get(fault, 0))
        reply = {"illegal": "= A1", "gibberish": "= Z99", "refuses": "? no", "resigns": "= resign"}.get(fault, "= pass")
    elif name == "final_status_list":
        reply = "? unknown command"
    print(f"{reply}\n", flush=True)
