"""A worker that echoes each value. Like a typical user-written worker, it flushes after each response."""

import json
import sys

for line in sys.stdin:
    case = json.loads(line)
    response = {"id": case["id"], "observed": "accepted", "output": case["values"]["value"]}
    sys.stdout.write(json.dumps(response) + "\n")
    sys.stdout.flush()
