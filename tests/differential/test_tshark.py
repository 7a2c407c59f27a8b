"""Compares the dissector's fields with tshark's, frame by frame.

tshark is no oracle for RD and DC, which it reads with another layout, for a CM path's flow label
and packet rate, which it misreads, or for what it leaves undecoded (XRC, FLUSH, FECN and BECN).
"""
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
PUBLIC = ROOT.parent / "shared/captures/public"
RD_OPCODES = range(0x40, 0x60)
CLOSED_TO_TSHARK = {"gre-8949"}
DECODE_AS = ["-d", "udp.port==8472,vxlan", "-d", "mpls.label==18,pwethcw"]  # as rewrap uses them

sys.path.insert(0, str(ROOT / "tests/cli"))
from variants import rewrap  # noqa: E402


def pairs(ours, theirs, names):
    """`names` holds "ours=theirs", or one word where the two end alike."""
    split = [name.split("=") for name in names.split()]
    return [(f"roce.{ours}{name[0]}", theirs + name[-1]) for name in split]


def numbered(ours, theirs):
    return [(f"roce.{ours}{n}", f"{theirs}{n}") for n in range(8)]


TRANSPORT = [
    *pairs("bth.", "infiniband.bth.",
           "opcode solicited=se migreq=m pad=padcnt version=tver pkey=p_key destqp ackreq=a "
           "reserved7 psn"),
    *pairs("deth.", "infiniband.deth.", "qkey=q_key srcqp"),
    *pairs("reth.", "infiniband.reth.", "length=dmalen"),
    *pairs("atomiceth.", "infiniband.atomiceth.", "swap_add=swapdt compare=cmpdt"),
    *pairs("aeth.", "infiniband.aeth.",
           "syndrome kind=syndrome.opcode credits=syndrome.credit_count rnr_timer=syndrome.timer "
           "nak_code=syndrome.error_code msn"),
    *pairs("", "infiniband.",
           "atomicacketh.original=atomicacketh.origremdt immdt.value=immdt ieth.rkey=ieth "
           "icrc=invariant.crc reth.va reth.rkey=reth.r_key atomiceth.va=reth.va "
           "atomiceth.rkey=reth.r_key"),
    *pairs("mad.", "infiniband.mad.",
           "base_version=baseversion class=mgmtclass class_version=classversion method status "
           "transaction_id=transactionid attribute=attributeid modifier=attributemodifier"),
    *pairs("cm.", "infiniband.cm.",
           "local_id=req local_id=rep remote_id=rep.remotecommid port=req.serviceid.dport "
           "remote_id=rtu.remotecommid dreq.qpn=req.remoteqpneecn rej.subject=rej.msgrej "
           "rej.reason rej.info_length=rej.rejinfolen"),
    *pairs("cm.req.", "infiniband.cm.req.",
           "guid=localcaguid qkey=localqkey qpn=localqpn srq pkey "
           "responder_resources=responderres initiator_depth=initdepth "
           "remote_timeout=remoteresptout transport=transpsvctype flow_control=e2eflowctrl "
           "starting_psn=startpsn local_timeout=localresptout retry_count=retrcount "
           "path_mtu=pppmtu rnr_retry_count=rnrretrcount max_cm_retries=maxcmretr"),
    *pairs("cm.path.", "infiniband.cm.req.prim_",
           "local_lid=locallid remote_lid=remotelid local_gid=localgid remote_gid=remotegid "
           "traffic_class=tfcclass hop_limit=hoplim sl subnet_local=subnetlocal "
           "ack_timeout=localacktout"),
    *pairs("cm.rep.", "infiniband.cm.rep.",
           "qkey=localqkey qpn=localqpn starting_psn=startpsn srq responder_resources=respres "
           "initiator_depth=initdepth ack_delay=tgtackdelay failover=failoveracc "
           "flow_control=e2eflowctrl rnr_retry_count=rnrretrcount guid=localcaguid"),
    *pairs("rdmacm.", "infiniband.cm.req.ip_cm.",
           "ip_version=ipv srcport=sport src=sip4 dst=dip4 src6=sip6 dst6=dip6"),
]
CARRIERS = [
    *pairs("ip.", "ip.", "src dst id ttl length=len dscp=dsfield.dscp ecn=dsfield.ecn"),
    *pairs("ipv6.", "ipv6.",
           "src dst flow_label=flow hop_limit=hlim dscp=tclass.dscp ecn=tclass.ecn"),
    *pairs("", "", "vlan.id vlan.priority udp.srcport udp.dstport"),
]
PAUSES = [
    *pairs("", "macc.", "pause.quanta=pause_time pfc.enabled=cbfc.enbv"),
    *numbered("pfc.enabled", "macc.cbfc.enbv.c"),
    *numbered("pfc.quanta", "macc.cbfc.pause_time.c"),
]
CEE = [
    *pairs("cee.", "lldp.dcbx.",
           "control.sequence=control.seq control.acknowledged=control.ack "
           "app.value=feature.app.proto groups.classes=feature.pg.numtcs "
           "pfc.capability=feature.pfc.numtcs"),
    *numbered("cee.groups.group", "lldp.dcbx.feature.pg.pgid_prio"),
    *numbered("cee.groups.percent", "lldp.dcbx.feature.pg.per"),
    *numbered("cee.pfc.enabled", "lldp.dcbx.feature.pfc.prio"),
]
ONLY_IN_PUBLIC = [
    *pairs("lrh.", "infiniband.lrh.", "vl sl next_header=lnh dlid slid length=pktlen"),
    *pairs("grh.", "infiniband.grh.",
           "flow_label=flowlabel length=paylen hop_limit=hoplmt src=sgid dst=dgid"),
    *pairs("", "",
           "vcrc=infiniband.variant.crc dcbx.pfc.capability=lldp.dcbx.ieee.pfc.numtcs "
           "dcbx.app.priority=lldp.dcbx.ieee.app.prio "
           "dcbx.ets.max_classes=lldp.dcbx.ieee.ets.maxtcs"),
]
FIELDS = TRANSPORT + CARRIERS + PAUSES + CEE + ONLY_IN_PUBLIC

# tshark shows an AtomicETH's address and key as a RETH's.
SHARED_BY_TWO = {"infiniband.reth.va", "infiniband.reth.r_key"}
SHOWN_AS_BYTES = {"infiniband.immdt", "infiniband.ieth"}
BYTE_SWAPPED = {"infiniband.invariant.crc": 4, "infiniband.variant.crc": 2}
FLAGS = {"yes": 1, "no": 0, "True": 1, "False": 0}


def value(text, name=""):
    if name in SHOWN_AS_BYTES:
        return int(text.replace(":", ""), 16)
    if name in BYTE_SWAPPED:
        return int.from_bytes(int(text, 0).to_bytes(BYTE_SWAPPED[name], "big"), "little")
    try:
        return int(text, 0)
    except ValueError:
        return FLAGS.get(text, text)


def rows(command, names):
    environment = {**os.environ, "WIRESHARK_EXTCAP_DIR": os.devnull}
    output = subprocess.run(command, check=True, capture_output=True, text=True, env=environment,
                            timeout=300).stdout
    for line in output.splitlines():
        yield {name: text for name, text in zip(names, line.split("\t")) if text}


def both_views(capture):
    ours = sorted({name for name, _ in FIELDS} | {"roce.packet.cut"})
    theirs = sorted({name for _, name in FIELDS} | {"icmp.type", "icmpv6.type"})
    tshark = ["tshark", "-n", "-r", capture, "--disable-protocol", "tftp", "-T", "fields",
              "-E", "occurrence=l", *DECODE_AS, *(f"-e{name}" for name in theirs)]
    print_fields = [os.environ["PRINT_FIELDS"], capture, *ours]
    return zip(rows(print_fields, ours), rows(tshark, theirs), strict=True)


def comparable(ours, theirs):
    if "roce.packet.cut" in ours:  # tshark takes the last bytes that a switch left for the ICRC
        theirs.pop("infiniband.invariant.crc", None)
    if "infiniband.lrh.vl" in theirs:  # any IP header is IPoIB's, in the payload
        return TRANSPORT + ONLY_IN_PUBLIC
    if "icmp.type" in theirs or "icmpv6.type" in theirs:  # tshark decodes what an error quotes
        return []
    if "roce.bth.opcode" not in ours and "infiniband.bth.opcode" not in theirs:
        # tshark gives some of IEEE's fields the same names as CEE's.
        return PAUSES + ONLY_IN_PUBLIC + (CEE if "roce.cee.control.sequence" in ours else [])
    return CARRIERS if value(theirs.get("infiniband.bth.opcode", "0")) in RD_OPCODES else FIELDS


class TsharkTest(unittest.TestCase):
    def compare(self, captures):
        """Returns the pairs of fields that were compared at least once."""
        compared, differences = set(), {}
        with tempfile.TemporaryDirectory() as folder:
            joined = f"{folder}/joined.pcapng"  # tshark is slow to start
            subprocess.run(["mergecap", "-a", "-w", joined, *captures], check=True)
            for number, (ours, theirs) in enumerate(both_views(joined), 1):
                for pair in comparable(ours, theirs):
                    mine, other = pair
                    if other not in theirs or (mine not in ours and other in SHARED_BY_TWO):
                        continue
                    compared.add(pair)
                    if mine not in ours or value(ours[mine]) != value(theirs[other], other):
                        differences.setdefault(pair, (number, ours.get(mine), theirs[other]))
        self.maxDiff = None
        self.assertEqual(differences, {})
        return compared

    def test_samples(self):
        compared = self.compare(sorted(ROOT.glob("pcaps/*/*.pcap*")))
        self.assertEqual(set(TRANSPORT + CARRIERS + PAUSES) - compared, set())

    def test_wrappers(self):
        """tshark finds the same RDMA headers in every tag and tunnel that it can open."""
        frames = rewrap.read(ROOT / "pcaps/lab/mixed_bidirectional.pcap")
        frames = [(ns, frame) for ns, frame in frames if rewrap.is_roce(frame)][:8]
        wrapped = [(ns, wrap(0, frame)) for name, wrap in rewrap.WRAPPERS.items()
                   if name not in CLOSED_TO_TSHARK for ns, frame in frames]
        with tempfile.NamedTemporaryFile(suffix=".pcap") as file:
            pathlib.Path(file.name).write_bytes(rewrap.pcap(wrapped))
            psns = [(ours["roce.bth.psn"], theirs.get("infiniband.bth.psn"))
                    for ours, theirs in both_views(file.name)]
        self.assertEqual(len(psns), len(wrapped))
        self.assertEqual([n for n, (ours, theirs) in enumerate(psns) if ours != theirs], [])

    def test_cee(self):
        features = ("020a 0000 00000007 00000006",
                    "0411 0000 8000 000120f0 1e32140000000000 08",
                    "0606 0000 c000 28 04",
                    "080a 0000 8000 8915 001b21 08")
        tlv = bytes.fromhex("001b21 02" + "".join(features))
        frame = bytes.fromhex("0180c200000e 020000000001 88cc 02020763 04020770 06020078 fe")
        with tempfile.NamedTemporaryFile(suffix=".pcap") as file:
            pathlib.Path(file.name).write_bytes(
                rewrap.pcap([(0, frame + bytes([len(tlv)]) + tlv + bytes(2))]))
            self.assertEqual(set(CEE) - self.compare([file.name]), set())

    @unittest.skipUnless(PUBLIC.is_dir(), "the public captures are not present")
    def test_public_captures(self):
        compared = self.compare(sorted(PUBLIC.glob("*.pcap")))
        self.assertEqual(set(ONLY_IN_PUBLIC) - compared, set())


if __name__ == "__main__":
    unittest.main()
