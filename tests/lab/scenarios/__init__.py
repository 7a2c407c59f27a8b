"""Scenario definitions: each turns a seeded random generator into a Plan.

Commands run in the guests; {server} is host b's address, {gid} the local GID index.
A description says what was set up, not what the stack made of it.
"""
from scenarios import clean, connections, loss, errors, iwarp, storage
from scenarios.plan import CORE, SCENARIOS

__all__ = ["CORE", "SCENARIOS", "clean", "connections", "loss", "errors", "iwarp", "storage"]
