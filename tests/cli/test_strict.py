"""--strict, --expect, --fail-on ID and JUnit, on devices that break one rule at a time."""

import json
import re
import struct
import xml.etree.ElementTree as xml

import devices as d
from devices import Bench, reth
from harness import FAILED, HEALTHY, LOSSY, ROOT, ProgramTest, sample, unwrapped

RULES_DEF = (ROOT / "analyzer/engine/include/engine/rules.def").read_text()
FIRST_MIDDLE_LAST = d.READ_FIRST, d.READ_MIDDLE, d.READ_LAST


def warm(**options):
    return Bench(**options).warm_up()


def ib():
    return warm(carrier=d.infiniband)


def connected(**options):
    return Bench().connect(**options).warm_up()


def nak_for_105():
    return warm().write(105, 106).ack(105, 5, d.SEQUENCE_NAK)


def read_lacks_its_middle():
    return warm().read(105, 3 * d.MTU).reply(105, 6, d.READ_FIRST).reply(107, 6, d.READ_LAST)


def refused():
    return warm().write(105).ack(105, 5, d.ACCESS_ERROR)


def cnp(psn=0, body=bytes(16), byte_4=0x40):
    return warm().packet(d.RESPONDER, d.CNP, psn, body, byte_4=byte_4)


def with_frame(change):
    bench = warm().write(105)
    return bench.raw(change(bench.frames.pop()[1]))


def with_grh(version=6, excess=0):
    transport = d.bth(d.UC | d.SEND_ONLY, 18, 0) + bytes(8)
    grh = struct.pack(">IHBB", version << 28, len(transport) + 4 + excess, 0x1B, 1) + bytes(32)
    lrh = struct.pack(">BBHHH", 0, 3, 2, (48 + len(transport) + 4) // 4, 1)
    masked = b"\xff" * 8 + bytes([grh[0] | 15, 255, 255, 255]) + grh[4:7] + b"\xff" + grh[8:]
    return Bench(d.infiniband).raw(lrh + grh + transport + d.icrc_of(masked, transport))


def rounds(bench, count, answer=None):
    for _ in range(count):
        bench.send(105)
        (bench.ack(105, 5, answer) if answer else bench).wait(70_000)
    return bench


# The rules that each capture breaks, and some words of the first one's sentence.
FAULTS = [
    ("malformed", "where its headers give 138", with_frame(lambda frame: frame[:-8])),
    ("malformed", "UDP length of 108, where its IP header gives 104",
     warm().write(105, wire={"udp_excess": 4})),
    ("malformed", "too short for its headers", warm().request(d.READ, 105, bytes(8))),
    ("malformed", "too short to hold a BTH",
     warm().raw(d.rocev2(d.REQUESTER, d.RESPONDER, bytes(6)))),
    ("malformed", "another in its GRH", with_grh(excess=4)),
    ("header-version", "header version 1", warm().write(105, byte_1=1)),
    ("header-version", "link version 1", ib().write(105, wire={"version": 1})),
    ("header-version", "version 4 in its GRH", with_grh(version=4)),
    ("ip-checksum", "header checksum", warm().write(105, wire={"ip_error": 1})),
    ("udp-checksum", "UDP checksum", warm().write(105, wire={"udp_checksum": 1}).ack(105, 6)),
    ("icrc", "has the ICRC", warm().write(105, wire={"icrc_error": 1}).write(105).ack(105, 6)),
    ("vcrc", "VCRC", ib().write(105, wire={"vcrc_error": 1})),
    ("reserved-opcode", "0x1f", warm().request(0x1F, 105, b"").ack(105, 5, d.INVALID_REQUEST)),
    ("reserved-opcode", "0x2c", warm().request(d.UC | d.READ, 105, reth(8))),
    ("reserved-syndrome", "0x40", warm().write(105).ack(105, 6, 0x40)),
    ("reserved-syndrome", "0x64", warm().write(105).ack(105, 5, 0x64)),
    ("reserved-syndrome", "a NAK's", warm().read(105, 0).ack(105, 6, 0x61, d.READ_ONLY)),
    ("reserved-bits", "0x01 set in byte 4", warm().write(105, byte_4=1).ack(105, 6)),
    ("reserved-bits", "0x40 set in byte 8", warm().write(105, byte_8=0xC0).ack(105, 6)),
    ("reserved-bits", "of its LRH", ib().write(105, wire={"reserved": 4}).ack(105, 6)),
    ("reserved-bits", "DETH", Bench().request(d.UD_SEND, 0, struct.pack(">II", 1, 1 << 24 | 17))),
    ("reserved-bits", "XRCETH",
     Bench().request(d.XRC | d.SEND_ONLY, 0, b"\1\0\0\1").ack(0, 1, opcode=d.XRC | d.ACKNOWLEDGE)),
    ("reserved-bits", "FETH", warm().request(d.FLUSH, 105, b"\0\0\0\x41" + reth(8))),
    ("pkey", "names no partition", warm().write(105, pkey=0x8000)),
    ("pkey", "began with 0xffff", warm().write(105).ack(105, 6, pkey=0x7FFF)),
    ("pkey", "its peer's, 0x7fff",
     Bench().connect().write(100, pkey=0x7FFF).ack(100, 1, pkey=0x7FFF)),
    ("wrong-transport", "was taking RC", warm().send(105, opcode=d.UC | d.SEND_ONLY)),
    ("wrong-transport", "only datagrams", Bench().send(0, opcode=d.UC | d.SEND_ONLY, qp=1)),
    ("alignment", "0x1004", warm().atomic(105, 0x1004).ack(105, 5, d.INVALID_REQUEST)),
    ("message-length", "2,147,483,649", warm().read(105, 2**31 + 1)),
    ("message-length", "must be 8", warm().request(d.ATOMIC_WRITE, 105, reth(4) + bytes(4))),
    ("path-mtu", "MTU of 1024", connected().send(105, opcode=d.SEND_FIRST, size=512)),
    ("pad", "pad count of 0", warm().send(105, size=63)),
    ("pad", "UD SEND Only", Bench().request(d.UD_SEND, 0, struct.pack(">II", 1, 17) + bytes(3))),
    ("payload-size", "must have none", warm().write(105).ack(105, 6, data=bytes(4))),
    ("payload-size", "exactly one path MTU", warm().send(105, opcode=d.SEND_FIRST, size=1000)),
    ("cnp-format", "BECN", cnp(byte_4=0)),
    ("cnp-format", "PSN 5", cnp(psn=5)),
    ("cnp-format", "has 8 bytes", cnp(body=bytes(8))),
    ("cnp-format", "1 of its reserved", cnp(body=b"\1" + bytes(15))),
    ("management", "Q_Key 0x01", Bench().connect(qkey=1)),
    ("management", "base version 2", Bench().connect(header=(2, 7, 2, 3))),
    ("management", "class version 1", Bench().connect(header=(1, 7, 1, 3))),
    ("management", "method 0x02", Bench().connect(header=(1, 7, 2, 2))),
    ("management", "path MTU", Bench().connect(mtu_code=6)),

    ("opcode-order", "directly follows", warm().send(105, opcode=d.SEND_LAST)),
    ("reth-length", "leaves 128", warm().request(d.WRITE_ONLY, 105, reth(128) + bytes(64))),
    ("psn-skipped", "leaves out PSN 105", warm().write(106, 107)),
    ("psn-skipped", "leaves out PSN 2", Bench().send(0, 1, 3, opcode=d.UC | d.SEND_ONLY)),
    ("psn-skipped", "PSNs 100 to 499", Bench().connect().write(500)),
    ("psn-skipped", "PSNs 105 to 999999", warm().write(1_000_000)),
    ("psn-before-start", "first PSN, 100", Bench().connect().write(99)),
    ("psn-before-start", "first PSN, 131067", Bench().warm_up(0x1FFFB).write(0)),
    ("psn-reused", "takes 3 PSNs",
     warm().read(105, 3 * d.MTU).reply(105, 6, *FIRST_MIDDLE_LAST).send(107)),
    ("resend-differs", "other data", nak_for_105().write(105, data=b"x" * 64)),
    ("resend-differs", "rkey 0x08", nak_for_105().write(105, rkey=8)),
    ("resend-differs psn-reused", "address 0x2000", nak_for_105().write(105, address=0x2000)),
    ("resend-differs psn-reused", "length 32", nak_for_105().write(105, data=bytes(32))),
    ("resend-differs psn-reused", "32 bytes of payload", warm().send(105).send(105, size=32)),
    ("resend-differs psn-reused", "takes a PSN of RC WRITE", nak_for_105().send(105)),
    ("resend-differs", "other data", warm().atomic(105).wait(500).atomic(105, add=2)),
    ("resend-differs", "other data", warm().write(102, data=b"x" * 64)),
    ("resend-differs", "other data",
     Bench().write(100).wait(70_000).write(100, data=b"x" * 64).ack(100, 1)),
    ("read-resume", "0x1400 is due", read_lacks_its_middle().read(106, 2 * d.MTU)),
    ("read-resume", "2,048 bytes are left", read_lacks_its_middle().read(106, 3 * d.MTU, 0x1400)),
    ("nak-ignored", "goes on with RC WRITE Only at PSN 107", nak_for_105().write(107, 108)),
    ("nak-ignored", "goes on with RC WRITE Only at PSN 106", nak_for_105().write(106)),
    ("nak-ignored", "sends nothing more", nak_for_105().linger()),
    ("nak-ignored", "after the RNR NAK", warm().send(105).ack(105, 5, d.RNR_10_US).send(106)),
    ("incomplete-resend unanswered", "never PSN 106",
     nak_for_105().write(105).ack(105, 6).linger(5_000_000)),
    ("rnr-timer", "asked for 492 ms",
     warm().send(105).ack(105, 5, d.RNR_492_MS).wait(491_000).send(105).ack(105, 6)),
    ("rnr-timer", "asked for 655 ms", warm().send(105).ack(105, 5, 0x20).send(105).ack(105, 6)),
    ("retry-limit", "retry count is 2", rounds(connected(retries=2), 4)),
    ("retry-limit", "peer allowed 1", rounds(connected(rnr_retries=1), 3, d.RNR_10_US)),

    ("ack-unsent", "next PSN is 106", warm().write(105).ack(106, 6)),
    ("ack-unsent", "next PSN is 106", warm().write(105).ack(0x690000, 6)),
    ("ack-unsent", "began at PSN 100", warm().write(105).ack(50, 6)),
    ("ack-unsent", "began at PSN 100", Bench().write(100).ack(99, 1).write(101).ack(101, 2)),
    ("ack-unsent", "the fatal NAK", warm().ack(105, 5, d.ACCESS_ERROR)),
    ("stray-response", "no reliable request", warm().write(105).ack(105, 6, qp=99)),
    ("stray-response", "no reliable request", Bench().ack(7, 1)),
    ("ack-over-gap", "covers PSN 105", warm().write(106).ack(106, 6)),
    ("ack-over-gap", "NAK of PSN 106", warm().write(106, 107).ack(106, 5, d.SEQUENCE_NAK)),
    ("ack-regresses", "after the ACK of PSN 104", warm().ack(102, 5)),
    ("bad-request-accepted icrc", "covers RC WRITE",
     warm().write(105, wire={"icrc_error": 1}).ack(105, 6)),
    ("bad-request-accepted alignment", "covers RC Fetch", warm().atomic(105, 3).result(105, 6)),
    ("bad-request-accepted opcode-order", "covers RC SEND Last",
     warm().send(105, opcode=d.SEND_LAST).ack(105, 6)),
    ("bad-request-accepted", "got an RNR NAK",
     warm().send(105, 106).ack(105, 5, d.RNR_10_US).ack(106, 7)),
    ("response-mismatch", "answers RC READ", warm().read(105, 64).ack(105, 6)),
    ("response-mismatch", "answers RC Fetch", warm().atomic(105).ack(105, 6)),
    ("response-mismatch", "answers RC Fetch",
     warm().atomic(105).reply(105, 6, d.READ_ONLY, last=8)),
    ("response-mismatch", "answers RC READ", warm().read(105, 8).result(105, 6)),
    ("response-mismatch", "answers RC WRITE",
     warm().write(105).reply(105, 6, d.READ_ONLY, last=64)),
    ("response-mismatch", "answers RC FLUSH",
     warm().request(d.FLUSH, 105, b"\0\0\0\1" + reth(8)).ack(105, 6)),
    ("response-mismatch", "where 0 are due",
     warm().request(d.ATOMIC_WRITE, 105, reth(8) + bytes(8)).reply(105, 6, d.READ_ONLY, last=8)),
    ("response-mismatch", "where 64 are due",
     warm().read(105, 64).reply(105, 6, d.READ_ONLY, last=32)),
    ("response-mismatch", "packet 2 of 3",
     warm().read(105, 3 * d.MTU).reply(105, 6, d.READ_FIRST, d.READ_FIRST, d.READ_LAST)),
    ("atomic-replay", "another result",
     warm().atomic(105).result(105, 6).wait(70_000).atomic(105).result(105, 6, 1)),
    ("nak-psn", "no later PSN", warm().write(105).ack(105, 5, d.SEQUENCE_NAK).write(105)),
    ("nak-psn", "up to PSN 104 is acknowledged",
     warm().write(106).ack(104, 5, d.SEQUENCE_NAK).write(104, 105, 106).ack(106, 7)),
    ("nak-psn", "does not begin",
     warm().send(105, opcode=d.SEND_FIRST, size=d.MTU).send(106, opcode=d.SEND_LAST)
     .ack(106, 5, d.RNR_10_US)),
    ("nak-repeated", "comes again",
     warm().write(106).ack(105, 5, d.SEQUENCE_NAK).write(107).ack(105, 5, d.SEQUENCE_NAK)
     .write(105, 106, 107).ack(107, 8)),
    ("msn", "MSN 5 after 5", warm().write(105).ack(105, 5)),
    ("msn", "MSN 7 after 5", warm().write(105).ack(105, 7)),
    ("msn", "MSN 0 after 0", Bench().write(100).ack(100, 0).write(101).ack(101, 1)),
    ("msn", "MSN 9 after 0", Bench().connect().write(100).ack(100, 9)),
    ("msn", "MSN 6 after 5", warm().wait(50).write(104).ack(104, 6)),

    ("after-fatal-nak", "requester sends RC WRITE Only at PSN 106", refused().write(106)),
    ("after-fatal-nak", "requester sends RC WRITE Only at PSN 105",
     refused().wait(70_000).write(105)),
    ("after-fatal-nak", "responder sends the ACK",
     warm().write(105, 106).ack(105, 5, d.ACCESS_ERROR).ack(106, 6)),
    ("after-fatal-nak", "responder sends RC SEND",
     refused().wait(500).packet(d.RESPONDER, d.SEND_ONLY, 500, b"")),
    ("reply-missing", "got 2 of its 3", read_lacks_its_middle()),
    ("reply-missing", "got 0 of its 1", warm().atomic(105).write(106).ack(106, 7)),
    ("unanswered", "PSN 105 asks", warm().write(105).linger()),
    ("unanswered", "PSN 100 asks", Bench().write(100, 101)),
]

CONFORMING = {
    "over InfiniBand": ib(),
    "a UDP checksum": warm().write(105, wire={"udp_checksum": 0}).ack(105, 6),
    "PSNs wrap": Bench().warm_up(2**24 - 2),
    "MigReq, a solicited event and FECN": warm().send(105, byte_1=0xC0, byte_4=0x80).ack(105, 6),
    "a limited member": Bench().connect().write(100, pkey=0x7FFF).ack(100, 1),
    "a vendor's opcode": warm().request(0xE0, 105, bytes(8)).write(106).ack(106, 7),
    "a CNP": cnp(),
    "credits before any request": Bench().connect().ack(99, 0, 4).warm_up(),
    "begun in mid-flow": Bench().write(100).ack(98, 4000).ack(100, 4002),
    "coalesced ACKs": warm().write(105, 106, 107).ack(107, 8),
    "ACKs out of order": warm().write(105, 106).ack(106, 7).ack(105, 6),
    "loss after the tap": nak_for_105().write(107).write(105, 106, 107).ack(107, 8),
    "loss before the tap":
        warm().write(106).ack(105, 5, d.SEQUENCE_NAK).write(105, 106).ack(106, 7),
    "the first packet is lost": Bench().write(101).ack(100, 0, d.SEQUENCE_NAK).write(100, 101)
    .ack(101, 2),
    "selective repeat": nak_for_105().write(105).ack(106, 7),
    "a lost ACK": warm().wait(70_000).write(103, 104).ack(104, 5).ack(104, 5),
    "a duplicate draws its own PSN": warm().wait(70_000).write(103).ack(103, 5),
    "a duplicate draws a READ's PSN":
        warm().read(105, 8).reply(105, 6, d.READ_ONLY, last=8).write(104).ack(105, 6),
    "a READ resumed from First": read_lacks_its_middle().read(106, 2 * d.MTU, 0x1400)
    .reply(106, 6, d.READ_FIRST, d.READ_LAST),
    "a READ resumed from Middle": read_lacks_its_middle().read(106, 2 * d.MTU, 0x1400)
    .reply(106, 6, d.READ_MIDDLE, d.READ_LAST),
    "a READ counted when it ends": warm().read(105, 2 * d.MTU).reply(105, 5, d.READ_FIRST)
    .reply(106, 6, d.READ_LAST),
    "READs before the MTU shows": warm().read(105, 600).read(106, 600)
    .reply(105, 6, d.READ_ONLY, last=600).reply(106, 7, d.READ_ONLY, last=600),
    "an empty READ": warm().read(105, 0, 3).reply(105, 6, d.READ_ONLY, last=0),
    "a FLUSH": warm().request(d.FLUSH, 105, b"\0\0\0\1" + reth(4096))
    .reply(105, 6, d.READ_ONLY, last=0),
    "a repeated atomic": warm().atomic(105).result(105, 6, 9).wait(70_000).atomic(105)
    .result(105, 6, 9),
    "an RNR wait": warm().send(105, 106).ack(105, 5, d.RNR_492_MS).ack(105, 5, d.SEQUENCE_NAK)
    .wait(491_520).send(105, 106).ack(106, 7),
    "an RNR wait from the first of two NAKs": warm().send(105).ack(105, 5, d.RNR_492_MS).wait(50)
    .ack(105, 5, d.RNR_492_MS).wait(491_470).send(105).ack(105, 6),
    "a black hole before the tap": warm().write(106).ack(105, 5, d.SEQUENCE_NAK).write(106)
    .wait(70_000).write(106).wait(70_000).write(106),
    "an RNR wait without a clock":
        warm(step_ns=0).send(105).ack(105, 5, d.RNR_492_MS).send(105).ack(105, 6),
    "all retries": rounds(connected(retries=2), 3),
    "unlimited retries": rounds(connected(), 12, d.RNR_10_US),
    "requests cross a fatal NAK": warm().write(105, 106).ack(105, 5, d.ACCESS_ERROR).write(107),
    "a QP is reset after a fatal NAK": refused().wait(1000).warm_up(7_000_000),
    "a second test on the same QPs": warm().wait(1000).warm_up(),
    "the last request is in flight": warm().write(105),
}


def violations(report):
    return {finding["cause"]: finding for finding in report["findings"]
            if finding["id"] == "protocol-violation"}


class Rules(ProgramTest):
    def strict(self, bench, *options):
        return self.json("--strict", *options, self.file(bench.pcap()))

    def test_each_fault_breaks_its_rules_and_no_other(self):
        for rules, words, bench in FAULTS:
            with self.subTest(rules=rules, words=words):
                report = self.strict(bench)
                found = violations(report)
                self.assertCountEqual(found, rules.split())
                self.assertIn(words, found[rules.split()[0]]["summary"])
                self.assertEqual({finding["severity"] for finding in found.values()}, {"error"})
                self.assertNotIn("capture-gap", [finding["id"] for finding in report["findings"]])

    def test_what_conforms_passes(self):
        for name, bench in CONFORMING.items():
            with self.subTest(name):
                found = violations(self.strict(bench)).values()
                self.assertEqual([finding["summary"] for finding in found], [])

    def test_every_rule_has_a_fault_and_a_row_in_the_page(self):
        rules = {rule["id"]: rule["party"] for rule in self.strict(warm())["rules"]}
        self.assertEqual(len(rules), len(re.findall(r"^(RULE|ALWAYS)\(", RULES_DEF, re.M)))
        self.assertEqual({rule for fault in FAULTS for rule in fault[0].split()},
                         rules.keys() - {"mpa-framing", "bad-mpa-crc"})
        page = (ROOT / "docs/strict.md").read_text()
        self.assertEqual(dict(re.findall(r"^\| `([a-z-]+)` \| ([a-z]+) \|", page, re.M)), rules)

    def test_the_labs_healthy_captures_pass(self):
        expected = json.loads((ROOT / "pcaps/lab/expected.json").read_text())
        healthy = [name for name, want in expected.items() if want.get("findings", {}).get("quiet")]
        self.assertGreater(len(healthy), 5)
        self.brief("--strict", "--fail-on", "protocol-violation", LOSSY)
        self.brief("--strict", "--fail-on", "protocol-violation", FAILED)
        for name in healthy:
            with self.subTest(name):
                self.brief("--strict", "--fail-on", "warning", sample(name.removesuffix(".pcap")))

    def test_the_culprit_is_named(self):
        for bench, host in ((warm().write(105).ack(140, 6), "192.0.2.2"),
                            (nak_for_105().write(107), "192.0.2.1"),
                            (read_lacks_its_middle(), None)):
            self.assertEqual(self.strict(bench)["causes"][0]["host"], host)

    def test_a_long_connection_is_checked_to_its_end(self):
        bench = Bench()
        for psn in range(5000):
            bench.write(psn, data=b"").ack(psn, psn + 1)
        report = self.strict(bench.write(4200, data=b"", rkey=9), "--threads", "2")
        self.assertCountEqual(violations(report), ["resend-differs"])
        self.assertEqual(report["capture"]["over_limit"]["strict"], 0)

    def test_what_cannot_wait_for_its_peer_is_counted(self):
        report = self.strict(Bench().write(*range(9000), data=b"").ack(8999, 9000).warm_up(9000))
        self.assertGreaterEqual(report["capture"]["over_limit"]["strict"], 9000)

    def test_without_strict_no_such_rule_is_checked(self):
        report = self.json(self.file(warm().write(105, byte_1=1).ack(140, 6).pcap()))
        self.assertEqual((violations(report), report["rules"]), ({}, []))

    def test_a_summary_keeps_every_sentence(self):
        summary = self.folder / "test.summary"
        for bench in nak_for_105().write(105, rkey=8), warm().atomic(105, 2**63 + 3).result(105, 6):
            direct = self.strict(bench)
            self.brief("--strict", "--format", "summary", "-o", summary, self.file(bench.pcap()))
            again = self.json(summary)
            self.assertEqual(again["findings"], direct["findings"])
            self.assertEqual(again["rules"], direct["rules"])
        self.brief("--format", "summary", "-o", summary, HEALTHY)
        self.assert_refused(["report", "--strict", summary], "--strict")

    def test_the_text_says_what_was_not_checked(self):
        text = self.brief("--strict", "--ignore", "pkey", self.file(warm().ack(140, 5).pcap()))
        self.assert_fits(text)
        for words in ("Broken ack-unsent", "pkey: ignored",
                      "path-mtu, retry-limit: there is no CM exchange"):
            self.assertIn(words, unwrapped(text))


class Assertions(ProgramTest):
    def setUp(self):
        super().setUp()
        self.injected = self.file(warm().atomic(105, 3).ack(105, 5, d.INVALID_REQUEST).pcap())

    def status(self, status, *arguments):
        return self.run_program("report", *arguments, status=status)[1]

    def test_no_rdma_fails_only_a_strict_run(self):
        for bench in Bench(), Bench().linger():
            idle = self.file(bench.pcap(), "idle.pcap")
            self.status(0, "--fail-on", "warning", idle)
            self.assertIn("no RDMA", self.status(1, "--strict", idle))
            self.status(0, "--strict", "--expect", "no-rdma", "--fail-on", "error", idle)
        self.status(0, "--strict", "--fail-on", "error", idle, HEALTHY)

    def test_a_rule_in_any_spelling(self):
        self.status(0, "--strict", self.injected)
        for name in ("alignment", "protocol-violation", "[protocol-violation:alignment]",
                     "roce.expert.finding.protocol_violation.alignment", " Alignment",
                     "pkey,alignment", "error"):
            with self.subTest(name):
                self.status(1, "--strict", "--fail-on", name, self.injected)
        self.status(0, "--strict", "--fail-on", "pkey", self.injected)

    def test_what_is_expected_must_show_and_is_spared(self):
        expect = ["--strict", "--expect", "alignment", self.injected]
        self.status(0, *expect, "--fail-on", "protocol-violation")
        self.status(1, *expect, "--fail-on", "error")
        self.status(0, *expect, "--expect", "fatal-nak:invalid-request", "--fail-on", "warning")
        self.assertEqual(self.status(1, *expect, "--expect", "pkey"),
                         "rocescope: --expect pkey: it was not reported\n")

    def test_findings_and_causes(self):
        self.status(1, "--fail-on", "packet-loss", LOSSY)
        self.status(0, "--fail-on", "dead-host,timeout:", "--expect", "packet-loss", HEALTHY, LOSSY)
        self.status(1, "--expect", "lossy-link", HEALTHY)
        both = LOSSY, sample("write_drops.receiver-side")
        self.status(1, "--fail-on", "lossy-link", *both)
        self.status(0, "--expect", "lossy-link", "--fail-on", "packet-loss", *both)

    def test_the_last_severity_counts(self):
        self.status(0, "--fail-on", "warning", "--fail-on", "error", LOSSY)

    def test_what_can_never_be_reported_is_refused(self):
        self.assert_refused(["report", "--expect", "warning", HEALTHY], "ack-unsent")
        self.assert_refused(["report", "--fail-on", "ack-unsent", HEALTHY], "only with --strict")
        self.assert_refused(["report", "--expect", "timeout", "--ignore", "timeout", HEALTHY],
                            "is ignored")

    def junit(self, *arguments, status=0):
        suite = xml.fromstring(self.brief("--format", "junit", *arguments, status=status))[0]
        for count, tag in ("failures", "failure"), ("skipped", "skipped"), ("errors", "error"):
            self.assertEqual(int(suite.get(count)), len(suite.findall(f"*/{tag}")))
        self.assertEqual(int(suite.get("tests")), len(suite))
        return suite, {f"{case.get('classname')}.{case.get('name')}".removeprefix("rocescope."):
                       case[0] for case in suite if len(case)}

    def test_junit_has_a_case_for_each_rule_and_assertion(self):
        suite, cases = self.junit("--strict", self.injected)
        self.assertEqual([case.get("name") for case in suite][2:],
                         [rule["id"] for rule in self.json("--strict", self.injected)["rules"]])
        self.assertEqual([name for name, it in cases.items() if it.tag == "failure"],
                         ["requester.alignment"])
        self.assertIn("Frame 11: ", cases["requester.alignment"].text)
        self.assertEqual(cases["sender.path-mtu"].tag, "skipped")

        _, cases = self.junit("--strict", "--expect", "alignment,timeout", "--fail-on", "error",
                              self.injected, status=1)
        self.assertEqual([name for name, it in cases.items() if it.tag == "failure"],
                         ["expect.timeout", "fail-on.error"])

    def test_junit_claims_nothing_that_was_not_checked(self):
        self.assertEqual(self.junit(self.injected)[1]["requester.alignment"].get("message"),
                         "needs --strict")
        suite, cases = self.junit("--strict", self.file(Bench().pcap()), status=1)
        self.assertEqual((cases["capture.no-rdma"].tag, int(suite.get("skipped"))),
                         ("failure", len(suite) - 2))
        _, cases = self.junit("--strict", self.file(warm().pcap()[:-5]), status=3)
        self.assertEqual(cases["capture.read-in-full"].tag, "error")

    def test_a_files_name_stays_text_in_junit(self):
        suite, _ = self.junit(self.file(warm().pcap(), '<a b="&">\x1b\uffff.pcap'))
        self.assertTrue(suite.get("name").endswith('<a b="&">\\x1b\ufffd.pcap'))
