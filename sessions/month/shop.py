"""A small shop, as a sortie worker. SHOP_BUILD selects the build, from 1.0 to 1.7."""

import json
import os
import sys
from typing import Any

BUILD = os.environ.get("SHOP_BUILD", "1.7")

# These builds store names in a column of three-byte UTF-8.
HAS_THREE_BYTE_COLUMN = BUILD in ("1.4", "1.5")


def sign_up(name: Any, age: Any) -> dict[str, Any]:
    if not isinstance(name, str) or not 1 <= len(name) <= 40:
        return {"observed": "rejected", "message": "a name has 1 to 40 characters"}
    if not isinstance(age, int) or not 18 <= age <= 120:
        return {"observed": "rejected", "message": "the age must be from 18 to 120"}
    if HAS_THREE_BYTE_COLUMN:
        name = "".join("?" if ord(character) > 0xFFFF else character for character in name)
    return {"observed": "accepted", "output": name}


def check_out(quantity: Any, coupon: Any) -> dict[str, Any]:
    if not isinstance(quantity, int) or not 1 <= quantity <= 5000:
        return {"observed": "rejected", "message": "the quantity must be from 1 to 5000"}
    if BUILD == "1.0" and quantity == 1000:
        return {"observed": "broke", "message": "cannot read the total 1,000.00"}
    return {"observed": "accepted", "output": coupon}


for line in sys.stdin:
    case = json.loads(line)
    handler = sign_up if "name" in case["values"] else check_out
    print(json.dumps({"id": case["id"], **handler(**case["values"])}), flush=True)
