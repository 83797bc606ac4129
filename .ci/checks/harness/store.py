"""Stores names and prints their bytes. FAULT selects truncation or removal of NUL."""

import os

names: dict[int, str] = {}


def put(key: int, name: str, age: int) -> None:
    if age < 0:
        raise ValueError("negative age")
    print("stored", name.encode(errors="surrogatepass").hex())
    fault = os.environ["FAULT"]
    names[key] = name[:255] if fault == "cut" else name.replace("\0", "") if fault else name
