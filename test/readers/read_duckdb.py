"""Read local directories with DuckDB, and print their rows.

Input, output and argument are those of read_spark.py, except that decimals are printed as strings.
"""

import base64
import datetime
import decimal
import json
import math
import pathlib
import sys

import duckdb

# Lines are read as CSV with one column, so they must not hold the unit separator, 0x1F.
SCANS = {
    "parquet": "read_parquet({files}, hive_partitioning = false)",
    "text": "read_csv({files}, columns = {{line: 'varchar'}}, delim = '\x1f', quote = '',"
    " escape = '', header = false, auto_detect = false, hive_partitioning = false)",
}


def visible_files(directory: pathlib.Path) -> list[str]:
    """List what Hive and Spark would read. DuckDB's own globs hide nothing."""
    files: list[str] = []
    for entry in sorted(directory.glob("[!._]*")):
        files += visible_files(entry) if entry.is_dir() else [str(entry)]
    return files


def query(source: dict[str, str], zone: str) -> list[dict[str, object]]:
    files = visible_files(pathlib.Path(source["path"].removeprefix("file://")))
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        db.execute("SET TimeZone = ?", [zone])
        db.execute("CREATE VIEW t AS FROM " + SCANS[source["format"]].format(files=files))
        db.execute("CREATE TABLE result AS " + source["query"])
        db.execute("SET TimeZone = 'UTC'")
        columns = db.execute("DESCRIBE result").fetchall()
        casts = [
            f"#{number}::{column[1].replace(' WITH TIME ZONE', '')}"
            for number, column in enumerate(columns, start=1)
        ]
        rows = db.execute(f"SELECT {', '.join(casts)} FROM result").fetchall()
    return [{column[0]: value for column, value in zip(columns, row, strict=True)} for row in rows]


def plain(value: object) -> object:
    """Replace the values that JSON has no type for."""
    match value:
        case dict():
            return {key: plain(entry) for key, entry in value.items()}
        case list():
            return [plain(element) for element in value]
        case bytes():
            return base64.b64encode(value).decode()
        case datetime.datetime():
            return value.isoformat() + "Z"
        case datetime.date() | decimal.Decimal():
            return str(value)
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case _:
            return value


def main() -> None:
    for index, line in enumerate(sys.stdin):
        for row in query(json.loads(line), sys.argv[1]):
            print(json.dumps({"source": index, "row": plain(row)}, separators=(",", ":")))


if __name__ == "__main__":
    main()
