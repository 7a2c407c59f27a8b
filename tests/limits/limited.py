"""Runs the program as under ulimit."""

import resource

MIB = 1 << 20
FORMATS = {"text": ("report", "-v"), "json": ("report", "--format", "json"),
           "html": ("report", "--format", "html"), "csv": ("report", "--format", "csv"),
           "timeline": ("report", "--format", "csv", "--table", "timeline"),
           "dump": ("dump",), "dump in JSON": ("dump", "--format", "json")}


def ulimit(memory=256 * MIB, cpu_seconds=20, files=256):
    """Options for subprocess. The limit is on processor time, which a busy machine leaves alone."""
    def apply():
        for kind, value in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_CPU, cpu_seconds),
                            (resource.RLIMIT_NOFILE, files), (resource.RLIMIT_CORE, 0)):
            resource.setrlimit(kind, (value, value))

    return {"preexec_fn": apply}
