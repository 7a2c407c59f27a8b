"""What the headers declare, and what the summary's tables make of it."""

import re

from harness import ROOT

HEADERS = ("analyzer/engine/include", "analyzer/fabric/include", "analyzer/pipeline/include",
           "analyzer/summary/src", "dissector/include")
ROW = re.compile(r"\b(FIELD|RENAMED|ARRAY|LIST|KEYED)\((\w+), (\w+),\s+([^,)]+)(?:,\s+(\w+))?\)")


def code_of(paths):
    return re.sub(r"/\*.*?\*/", "", "".join(path.read_text() for path in paths), flags=re.S)


DECLARED = code_of(path for folder in HEADERS for path in (ROOT / folder).rglob("*.h"))
TABLES = code_of(sorted((ROOT / "analyzer/summary/src").glob("shapes*.c")))


def body_of(kind, name):
    return re.search(rf"^{kind} {name} {{(.*?)^}};", DECLARED, re.S | re.M)[1]


def members_of(struct):
    return set(re.findall(r"(\w+)(?:\[[^;]*\])?;", body_of("struct", struct)))


def described_members():
    """For each struct, the members that have a row, or that count a row's items."""
    described = {}
    for macro, struct, member, _, last in ROW.findall(TABLES):
        described.setdefault(struct, set()).update({member, last} if macro == "LIST" else {member})
    return described


def name_tables():
    """For each table of names, the stored name of each member of its enum."""
    return {table: dict(re.findall(r'\[(\w+)\] = "([^"]+)"', rows))
            for table, rows in re.findall(r"(\w+)_names\[\] = {(.*?)};", TABLES, re.S)}


def enum_with(member):
    """The members that stand for a value of their own."""
    (body,) = (body for body in re.findall(r"^enum \w+ {(.*?)^};", DECLARED, re.S | re.M)
               if re.search(rf"\b{member}\b", body))
    return {name for name, alias in re.findall(r"^\s+(ROCE_\w+)( = ROCE_)?", body, re.M)
            if not alias and not name.endswith(("_COUNT", "_KINDS"))}


def stored_names():
    """Every key and name that a summary can hold, as SHAPE.KEY or TABLE=NAME."""
    names = {f"{table}={name}" for table, rows in name_tables().items() for name in rows.values()}
    for shape, rows in re.findall(r"as_(\w+) = (?:RECORD|FIELDS)\((.*?)\);", TABLES, re.S):
        keys = [third.strip('"') if macro == "RENAMED" else member
                for macro, _, member, third, _ in ROW.findall(rows)]
        names.update(f"{shape}.{key}" for key in keys + re.findall(r'\.key = "(\w+)"', rows))
    return names
