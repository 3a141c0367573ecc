#!/usr/bin/env python3
"""Parses a trace, and prints each track's name and calls."""

import json
import sys
from pathlib import Path

events = json.loads(Path(sys.argv[1]).read_text())["traceEvents"]
for process in (event for event in events if event["name"] == "process_name"):
    calls = [event for event in events if event["pid"] == process["pid"] and event["ph"] == "X"]
    for earlier, later in zip(calls, calls[1:]):
        if earlier["tid"] != later["tid"]:
            continue
        assert 0 <= earlier["ts"] <= earlier["ts"] + earlier["dur"] <= later["ts"] + 0.002
    moves = [f"{it['name']}({it['args']['bytes']}, {it['args']['pe']})" if "pe" in it["args"]
             else it["name"] for it in calls[:8]]
    print(f"{process['args']['name']}: {len(calls)} calls:", *moves)
