"""A worker that tests Python code in one process. Put your own call in `run_case`."""

import json
import sys
import traceback
from typing import Any
from urllib.parse import quote, unquote


def run_case(values: dict[str, Any]) -> dict[str, Any]:
    name = values["name"]
    if len(name) > 40:
        return {"observed": "rejected", "message": "the name is too long"}
    return {"observed": "accepted", "output": unquote(quote(name))}


# Standard output is reserved for responses, so output of the code under test goes to standard error.
responses, sys.stdout = sys.stdout, sys.stderr

for line in sys.stdin.buffer:
    case = json.loads(line)
    try:
        response = run_case(case["values"])
    except Exception as error:  # noqa: BLE001 - any exception is a failure of the case
        symptom = type(error).__name__
        response = {"observed": "broke", "symptom": symptom, "message": traceback.format_exc()}
    responses.write(json.dumps({"id": case["id"], **response}) + "\n")
    responses.flush()
