"""The library that contacts.toml tests, and the instance that its harness populates."""

import sqlite3


class AddressBook:
    def __init__(self) -> None:
        self.db = sqlite3.connect(":memory:")
        self.db.execute(
            "CREATE TABLE contacts (id INTEGER PRIMARY KEY, name TEXT, age INTEGER CHECK (age >= 0))"
        )

    def add(self, key: int, name: str, age: int) -> None:
        if len(name) > 40:
            raise ValueError("the name is too long")
        self.db.execute("INSERT INTO contacts VALUES (?, ?, ?)", (key, name, age))

    def name(self, key: int) -> str:
        row = self.db.execute(
            "SELECT name FROM contacts WHERE id = ?", (key,)
        ).fetchone()
        return str(row[0])


book = AddressBook()
