"""The wire between the two guests: forwards frames, injects faults, records both ends.

Each end has a tap that sees what its host sent (before any fault) and what its
host was handed (after any fault), as a capture on that host's NIC would.
"""
import dataclasses
import select
import struct
import threading
import time

ROCE_PORT = 4791
OTHER = {"a": "b", "b": "a"}
TAP_NAME = {"a": "sender_side", "b": "receiver_side"}


@dataclasses.dataclass
class Fault:
    """Apply `action` to chosen frames of one `kind` sent by host `src`.

    `at` holds zero-based positions among first transmissions, so retransmissions
    do not move them. `times` > 1 hits the packet's retransmissions too. `drop_from`
    drops every such frame from position at[0] on that is longer than `longer_than`.
    """

    action: str  # drop, drop_from, duplicate, corrupt, reorder, delay, blackhole, mark_ce
    at: list
    kind: str = "request"  # request, ack, read_response, atomic_ack, cm, tcp_data
    src: str = "a"
    times: int = 1
    behind: int = 1  # reorder: how many later frames of that kind overtake it
    ms: int = 200  # delay: how long; reorder: the longest wait
    longer_than: int = 0


def classify(frame):
    """Return (kind, identifying fields), or (None, None) for other traffic."""
    l3 = 18 if frame[12:14] == b"\x81\x00" else 14
    ethertype = frame[l3 - 2:l3]
    if ethertype == b"\x08\x00":
        protocol, l4 = frame[l3 + 9], l3 + (frame[l3] & 15) * 4
    elif ethertype == b"\x86\xdd":
        protocol, l4 = frame[l3 + 6], l3 + 40
    else:
        return None, None
    if protocol == 6:
        _, port, seq = struct.unpack_from(">HHI", frame, l4)
        if len(frame) - l4 - (frame[l4 + 12] >> 4) * 4 < 512:
            return None, None
        return "tcp_data", {"dest_port": port, "tcp_seq": seq}
    if protocol != 17 or struct.unpack_from(">H", frame, l4 + 2)[0] != ROCE_PORT:
        return None, None
    opcode, qpn, psn = struct.unpack_from(">B3xII", frame, l4 + 8)
    fields = {"opcode": opcode, "dest_qpn": qpn & 0xFFFFFF, "psn": psn & 0xFFFFFF}
    if fields["dest_qpn"] == 1:
        return "cm", fields
    if 13 <= opcode <= 16:
        return "read_response", fields
    return {17: "ack", 18: "atomic_ack"}.get(opcode, "request"), fields


def mark_ce(frame):
    """Do to an untagged IPv4 frame what a congested router does: set ECN CE, lower the TTL."""
    marked = bytearray(frame)
    marked[15] |= 3
    marked[22] -= 1
    marked[24:26] = bytes(2)
    struct.pack_into(">H", marked, 24, -sum(struct.unpack_from(">10H", marked, 14)) % 0xFFFF)
    return bytes(marked)


class Tap:
    def __init__(self):
        self.frames = []

    def record(self, frame):
        """Keep the frame; return its one-based number in this capture."""
        self.frames.append((time.time_ns() // 1000, frame))
        return len(self.frames)

    def write(self, path, snaplen):
        with open(path, "wb") as out:
            out.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, snaplen, 1))
            for micros, frame in self.frames:
                kept = frame[:snaplen]
                out.write(struct.pack("<IIII", *divmod(micros, 10**6), len(kept), len(frame)))
                out.write(kept)


class Recording:
    """One scenario's taps, fault state and fault log."""

    def __init__(self, faults=()):
        self.faults = list(faults)
        self.taps = {"a": Tap(), "b": Tap()}
        self.log = []
        self.positions = {}  # (src, kind) -> {packet identity: position}
        self.hits = {}
        self.held = []
        self.blackholed = False

    def choose(self, src, kind, fields, length):
        if kind is None:
            return None
        if self.blackholed and kind != "tcp_data":
            return Fault("blackhole", [])
        seen = self.positions.setdefault((src, kind), {})
        position = seen.setdefault(
            (fields.get("dest_qpn"), fields.get("psn"), fields.get("tcp_seq")), len(seen)
        )
        for number, fault in enumerate(self.faults):
            if (fault.src, fault.kind) != (src, kind):
                continue
            if fault.action == "drop_from":
                if position >= fault.at[0] and length > fault.longer_than:
                    self.hits[number, fault.at[0]] = 1
                    return fault
            elif position in fault.at:
                hits = self.hits[number, position] = self.hits.get((number, position), 0) + 1
                if hits <= fault.times:
                    self.blackholed |= fault.action == "blackhole"
                    return fault
        return None


class Relay(threading.Thread):
    """Joins two qemu stream netdevs (each frame has a 4-byte length in front)."""

    def __init__(self, sockets):
        super().__init__(daemon=True)
        self.sockets = sockets
        self.lock = threading.Lock()
        self.recording = Recording()
        self.stopping = False

    def swap(self, recording):
        with self.lock:
            self.recording = recording

    def deliver(self, src, frame, entry=None):
        dst = OTHER[src]
        number = self.recording.taps[dst].record(frame)
        if entry is not None:
            entry[TAP_NAME[dst] + "_frames"].append(number)
        self.sockets[dst].sendall(struct.pack(">I", len(frame)) + frame)

    def release_due(self):
        for held in list(self.recording.held):
            entry = held["entry"]
            if entry["overtaken_by"] == held["behind"] or time.monotonic() >= held["due"]:
                self.recording.held.remove(held)
                entry["held_ms"] = round((time.monotonic() - held["since"]) * 1000, 1)
                self.deliver(entry["from"], held["frame"], entry)

    def forward(self, src, frame):
        recording = self.recording
        number = recording.taps[src].record(frame)
        kind, fields = classify(frame)
        fault = recording.choose(src, kind, fields, len(frame))
        if fault is None:
            self.deliver(src, frame)
            for held in recording.held:
                entry = held["entry"]
                entry["overtaken_by"] += (entry["from"], entry["kind"]) == (src, kind)
            self.release_due()
            return
        entry = {
            "action": fault.action,
            "from": src,
            "kind": kind,
            **fields,
            "sender_side_frames": [],
            "receiver_side_frames": [],
        }
        entry[TAP_NAME[src] + "_frames"].append(number)
        recording.log.append(entry)
        if fault.action == "duplicate":
            self.deliver(src, frame, entry)
            self.deliver(src, frame, entry)
        elif fault.action == "corrupt":
            damaged = bytearray(frame)
            offset = len(frame) - 16
            damaged[offset] ^= 0x10
            entry.update(frame_offset=offset, xor=0x10)
            self.deliver(src, bytes(damaged), entry)
        elif fault.action == "mark_ce":
            self.deliver(src, mark_ce(frame), entry)
        elif fault.action in ("reorder", "delay"):
            now = time.monotonic()
            entry["overtaken_by"] = 0
            recording.held.append(
                {
                    "frame": frame,
                    "entry": entry,
                    "since": now,
                    "due": now + fault.ms / 1000,
                    "behind": fault.behind if fault.action == "reorder" else None,
                }
            )

    def run(self):
        names = {sock: name for name, sock in self.sockets.items()}
        pending = {name: bytearray() for name in self.sockets}
        try:
            while not self.stopping:
                readable = select.select(
                    list(names), [], [], 0.005 if self.recording.held else 0.1
                )[0]
                with self.lock:
                    self.release_due()
                    for sock in readable:
                        data = sock.recv(8192)
                        if not data:
                            return
                        buffer = pending[names[sock]]
                        buffer += data
                        while len(buffer) >= (end := 4 + int.from_bytes(buffer[:4], "big")):
                            self.forward(names[sock], bytes(buffer[4:end]))
                            del buffer[:end]
        except OSError:
            if not self.stopping:
                raise
