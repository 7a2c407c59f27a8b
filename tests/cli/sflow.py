"""Just enough of sFlow version 5 to play a switch, and a QP's packets for it to sample."""

import ipaddress
import struct

import frames

WRITE_MIDDLE, READ_REQUEST, READ_MIDDLE, CNP = 0x07, 0x0C, 0x0E, 0x81
UNKEPT = 0xFFFFFFFF


def opaque(data):
    return struct.pack(">I", len(data)) + frames.padded(data)


def item(tag, body):
    return struct.pack(">I", tag) + opaque(body)


def listed(records):
    return struct.pack(">I", len(records)) + b"".join(records)


def header(frame):
    return item(1, struct.pack(">3I", 1, len(frame) + 4, 4) + opaque(frame[:128]))


def number(tag, value):
    return item(tag, struct.pack(">I", value))


def flow(frame, rate, ports=(1, 2), *more, expanded=False, source=None):
    source = source or ports[0]
    if expanded:
        fixed = struct.pack(">10I", 1, 0, source, rate, rate, 0, 0, ports[0], 0, ports[1])
    else:
        fixed = struct.pack(">7I", 1, source, rate, rate, 0, *ports)
    return item(3 if expanded else 1, fixed + listed([header(frame), *more]))


def drop(frame, reason, ports=(1, 2), *more):
    return item(5, struct.pack(">7I", 1, 0, ports[0], 0, *ports, reason)
                + listed([header(frame), *more]))


def counters(port, sequence, *more, speed=100 * 10**9, errors=0, discards=0, expanded=False):
    interface = item(1, struct.pack(">IIQIIQ6IQ6I", port, 6, speed, 1, 3, 1000 * sequence, 0, 0, 0,
                                    UNKEPT, errors, 0, 2000 * sequence, 0, 0, 0, discards, 0, 0))
    source = struct.pack(">I4xI" if expanded else ">II", sequence, port)
    return item(4 if expanded else 2, source + listed([interface, *more]))


def datagram(samples, sequence=1, agent="192.0.2.9", uptime_ms=None):
    address = ipaddress.ip_address(agent)
    return (struct.pack(">II", 5, 1 if address.version == 4 else 2) + address.packed
            + struct.pack(">3I", 0, sequence, 10**6 + sequence if uptime_ms is None else uptime_ms)
            + listed(samples))


def in_udp(payload, port=6343):
    ends = ipaddress.ip_address("192.0.2.9"), ipaddress.ip_address("192.0.2.250")
    return (frames.MACS + b"\x08\x00" + frames.ip_header(*ends, 8 + len(payload), 0, False)
            + struct.pack(">4H", 50000, port, 8 + len(payload), 0) + payload)


def datagrams(samples):
    """From (agent, sample) in their order to each agent's numbered datagrams, of four samples."""
    waiting, sent = {}, {}
    for agent, sample in [*samples, *((agent, None) for agent in dict(samples))]:
        waiting.setdefault(agent, []).extend([sample] if sample else [])
        if len(waiting[agent]) == 4 or (waiting[agent] and not sample):
            sent[agent] = sent.get(agent, 0) + 1
            yield datagram(waiting.pop(agent), sent[agent], agent)


def capture(payloads):
    return frames.pcap([in_udp(payload) for payload in payloads])


def packet(source, destination, qp, psn, opcode=WRITE_MIDDLE, body=bytes(1024), *, hops=0,
           marked=False, dscp=26):
    """With one UDP source port for the QP and its peer, the next number, after so many routers."""
    frame = bytearray(frames.roce(source, destination, qp, psn % 2**24, opcode, body, dscp=dscp))
    frame[15] |= 3 * marked
    frame[22] -= hops
    frame[34:36] = struct.pack(">H", 50000 + qp // 2)
    return bytes(frame[:128]) + bytes(len(frame[128:]))


def chosen(rng, count, rate):
    """Which of so many packets a switch samples, at random."""
    position = int(rng.expovariate(1 / rate))
    while position < count:
        yield position
        position += 1 + int(rng.expovariate(1 / (rate - 0.5)))
