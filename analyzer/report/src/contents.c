#include "report/contents.h"

#include <stdio.h>

#define FIRST_USER_PORT 1024

/* Traffic that may hide RDMA explains its absence from this share of the packets on. */
#define TELLING_SHARE 4 /* a quarter */

/* The mirrors that show in their packets. GRE 0x6558 is also an overlay, and so proves nothing. */
#define MIRRORS                                                                                    \
    (1U << ROCE_WRAPPER_ERSPAN1 | 1U << ROCE_WRAPPER_ERSPAN2 | 1U << ROCE_WRAPPER_ERSPAN3 |        \
     1U << ROCE_WRAPPER_GRE_8949 | 1U << ROCE_WRAPPER_TZSP | 1U << ROCE_WRAPPER_ARISTA)

static const struct {
    const char *key;
    const char *words;
} row_kinds[ROCE_OTHER_COUNT] = {
    [ROCE_OTHER_LINK_TYPE] = {"link-type", "link type"},
    [ROCE_OTHER_ETHERNET] = {"ethertype", "EtherType"},
    [ROCE_OTHER_IP] = {"ip-protocol", "IP protocol"},
    [ROCE_OTHER_TCP] = {"tcp-port", "TCP port"},
    [ROCE_OTHER_UDP] = {"udp-port", "UDP port"},
    [ROCE_OTHER_ROCE_PORT] = {"udp-port", "UDP port"},
};

#define ENCRYPTED(name) name " hides what it carries. Capture outside its tunnel."

/* What is usual on the links of a cluster. What could have RDMA inside comes with a hint. */
static const struct known {
    uint8_t other;
    uint16_t number;
    const char *name;
    const char *hint;
} known[] = {
    {ROCE_OTHER_LINK_TYPE, 242, "IPoIB", NULL},
    {ROCE_OTHER_ETHERNET, 0, "802.3 LLC", NULL},
    {ROCE_OTHER_ETHERNET, 0x8808, "MAC control", NULL},
    {ROCE_OTHER_ETHERNET, 0x8809, "LACP", NULL},
    {ROCE_OTHER_ETHERNET, 0x888E, "EAPOL", NULL},
    {ROCE_OTHER_ETHERNET, 0x88F7, "PTP", NULL},
    {ROCE_OTHER_ETHERNET, 0x8906, "FCoE", NULL},
    {ROCE_OTHER_ETHERNET, 0x8914, "FIP", NULL},
    {ROCE_OTHER_ETHERNET, 0x9000, "loopback", NULL},
    {ROCE_OTHER_ETHERNET, 0x8847, "MPLS",
     "What some MPLS packets carry was not recognised. "
     "Capture where the labels have been taken off."},
    {ROCE_OTHER_IP, 2, "IGMP", NULL},
    {ROCE_OTHER_IP, 89, "OSPF", NULL},
    {ROCE_OTHER_IP, 103, "PIM", NULL},
    {ROCE_OTHER_IP, 112, "VRRP", NULL},
    {ROCE_OTHER_IP, 47, "GRE",
     "Some GRE packets carry a protocol that is not decoded. If they are a mirror's, "
     "have it use ERSPAN."},
    {ROCE_OTHER_TCP, 22, "SSH", NULL},
    {ROCE_OTHER_TCP, 179, "BGP", NULL},
    {ROCE_OTHER_TCP, 445, "SMB", NULL},
    {ROCE_OTHER_TCP, 2049, "NFS", NULL},
    {ROCE_OTHER_TCP, 3260, "iSCSI", NULL},
    {ROCE_OTHER_TCP, 4420, "NVMe/TCP", NULL},
    {ROCE_OTHER_UDP, 53, "DNS", NULL},
    {ROCE_OTHER_UDP, 67, "DHCP", NULL},
    {ROCE_OTHER_UDP, 68, "DHCP", NULL},
    {ROCE_OTHER_UDP, 123, "NTP", NULL},
    {ROCE_OTHER_UDP, 319, "PTP", NULL},
    {ROCE_OTHER_UDP, 320, "PTP", NULL},
    {ROCE_OTHER_UDP, 1900, "SSDP", NULL},
    {ROCE_OTHER_UDP, 3784, "BFD", NULL},
    {ROCE_OTHER_UDP, 5353, "mDNS", NULL},
    {ROCE_OTHER_UDP, 5355, "LLMNR", NULL},
    {ROCE_OTHER_UDP, 4500, "IPsec", ENCRYPTED("IPsec")},
    {ROCE_OTHER_UDP, 51820, "WireGuard", ENCRYPTED("WireGuard")},
};

static const struct known *find_known(const struct roce_other_row *row)
{
    for (const struct known *it = known; it < known + ROCE_COUNT(known); it++)
        if (it->other == row->other && it->number == row->number)
            return it;
    return NULL;
}

const char *roce_other_row_kind(const struct roce_other_row *row)
{
    return row_kinds[row->other].key;
}

const char *roce_other_row_name(const struct roce_other_row *row)
{
    const struct known *it = find_known(row);

    return it ? it->name : row->other == ROCE_OTHER_ROCE_PORT ? "RoCEv2" : NULL;
}

struct roce_phrase roce_other_row_text(const struct roce_other_row *row)
{
    const char *name = roce_other_row_name(row);
    const char *words = row_kinds[row->other].words;

    if (row->other == ROCE_OTHER_ETHERNET && row->number == 0)
        return roce_phrase("%s", name);

    struct roce_phrase text = row->other == ROCE_OTHER_ETHERNET
                                  ? roce_phrase("%s 0x%04x", words, row->number)
                                  : roce_phrase("%s %u", words, row->number);
    return name ? roce_phrase("%s (%s)", text.text, name) : text;
}

bool roce_has_analysed(const struct roce_snapshot *snapshot)
{
    const struct roce_totals *totals = &snapshot->totals;

    /* UD flows are not counted as connections, and a summary lists none. */
    for (size_t opcode = 0; opcode < ROCE_COUNT(totals->opcodes); opcode++)
        if (totals->opcodes[opcode] && roce_opcodes[opcode].transport == ROCE_TRANSPORT_UD)
            return true;
    return snapshot->connection_count || totals->connections || totals->evicted ||
           totals->management_packets || totals->counters.cnp;
}

static bool shows_rdma(const struct roce_capture_counts *capture)
{
    for (enum roce_other other = 0; other < ROCE_OTHER_COUNT; other++)
        if (roce_is_unanalysed_rdma(other) && capture->others[other])
            return true;
    return capture->rdma_packets > 0;
}

struct roce_phrase roce_nothing_analysed_text(const struct roce_snapshot *snapshot)
{
    return roce_phrase("No RDMA packets %s, so nothing was analysed%s",
                       shows_rdma(&snapshot->capture) ? "that can be followed" : "in this capture",
                       snapshot->totals.pause_frames ? " but the pauses" : "");
}

static uint64_t packets_of_transport(const struct roce_totals *totals,
                                     enum roce_transport transport)
{
    uint64_t packets = 0;

    for (size_t i = 0; i < ROCE_COUNT(totals->opcodes); i++)
        if (roce_opcodes[i].transport == transport && !(roce_opcodes[i].traits & ROCE_OP_CNP))
            packets += totals->opcodes[i];
    return packets;
}

static void remark_on_packets(uint64_t packets, const char *what, roce_remark_writer *write,
                              void *context)
{
    char text[400];

    if (packets == 0)
        return;
    snprintf(text, sizeof text, "%s %s", roce_plural(packets, "packet").text, what);
    write(context, "Not analysed", text);
}

void roce_remark_on_unanalysed(const struct roce_snapshot *snapshot, roce_remark_writer *write,
                               void *context)
{
    const uint64_t *others = snapshot->capture.others;
    const struct {
        uint64_t packets;
        const char *what;
    } kinds[] = {
        {others[ROCE_OTHER_MRC], "of MRC (Multipath Reliable Connection)."},
        {others[ROCE_OTHER_UET], "of Ultra Ethernet."},
        {others[ROCE_OTHER_TRIMMED],
         "trimmed by a switch that was short of buffer. Such a packet's data is lost, and has to "
         "be sent again."},
        {packets_of_transport(&snapshot->totals, ROCE_TRANSPORT_RD), "of Mellanox DC or RD."},
        {packets_of_transport(&snapshot->totals, ROCE_TRANSPORT_NONE),
         "with a vendor's or a reserved opcode."},
        {others[ROCE_OTHER_MACSEC],
         "encrypted by MACsec. To see any RDMA inside, capture before the encryption or after the "
         "decryption."},
    };

    for (size_t i = 0; i < ROCE_COUNT(kinds); i++)
        remark_on_packets(kinds[i].packets, kinds[i].what, write, context);
    for (size_t i = 0; i < snapshot->other_row_count; i++) {
        const struct roce_other_row *row = &snapshot->other_rows[i];

        if (row->other == ROCE_OTHER_ROCE_PORT)
            remark_on_packets(
                row->packets,
                roce_phrase("of RoCEv2 on another port. Run again with --udp-port %u.", row->number)
                    .text,
                write, context);
    }
}

/* The packets of one kind, but for those whose number says what they are. */
static uint64_t unknown_packets(const struct roce_snapshot *snapshot, enum roce_other other)
{
    uint64_t packets = snapshot->capture.others[other];

    for (size_t i = 0; i < snapshot->other_row_count; i++) {
        const struct roce_other_row *row = &snapshot->other_rows[i];
        bool system_port = other == ROCE_OTHER_UDP && row->number < FIRST_USER_PORT;

        if (row->other == other && (system_port || find_known(row)))
            packets -= row->packets;
    }
    return packets;
}

static const char *const hiding_places[ROCE_OTHER_COUNT] = {
    [ROCE_OTHER_LINK_TYPE] = "Some frames have a link type that is not decoded. Capture Ethernet "
                             "or raw InfiniBand.",
    [ROCE_OTHER_ETHERNET] = "Some frames have an EtherType that is not decoded. If it is a tag or "
                            "a tunnel, capture where it has been taken off.",
    [ROCE_OTHER_UDP] = "If this fabric runs RoCEv2 on a UDP port other than 4791, name it with "
                       "--udp-port.",
    [ROCE_OTHER_FRAGMENT] =
        "IP fragments are not reassembled, and only a tunnel's first fragment "
        "is read. Raise the MTU on the tunnel's path, or truncate at the mirror.",
    [ROCE_OTHER_IP] = "Some packets have an IP protocol that is not decoded. If it is a tunnel, "
                      "capture where it has been taken off.",
    [ROCE_OTHER_TOO_DEEP] = "Some frames have more tunnels or tags than are followed.",
    [ROCE_OTHER_UNREADABLE] = "Some frames end before their kind is clear. Capture at least 128 "
                              "bytes of each, and more inside a tunnel.",
    [ROCE_OTHER_ESP] = ENCRYPTED("IPsec"),
};

/* A host's own interface shows neither a mirror's tunnel nor pauses, which its adapter keeps. */
static bool saw_the_wire(const struct roce_snapshot *snapshot)
{
    return (snapshot->capture.wrappers & MIRRORS) || snapshot->totals.pause_frames;
}

struct hint {
    const char *text;
    uint64_t packets;
};

#define MAX_HINTS (ROCE_OTHER_COUNT + ROCE_OTHER_ROWS)

/* One for each kind of traffic that could have RDMA inside. Returns how many there are. */
static size_t list_hints(const struct roce_snapshot *snapshot, struct hint hints[MAX_HINTS])
{
    size_t count = 0;

    for (size_t i = 0; i < snapshot->other_row_count; i++) {
        const struct known *it = find_known(&snapshot->other_rows[i]);

        if (it && it->hint)
            hints[count++] = (struct hint){it->hint, snapshot->other_rows[i].packets};
    }
    for (enum roce_other other = 0; other < ROCE_OTHER_COUNT; other++) {
        uint64_t packets = unknown_packets(snapshot, other);

        if (hiding_places[other] && packets > 0)
            hints[count++] = (struct hint){hiding_places[other], packets};
    }
    return count;
}

static void remark_on_place(const struct roce_snapshot *snapshot, bool hidden,
                            roce_remark_writer *write, void *context)
{
    if (saw_the_wire(snapshot)) {
        write(context, "What to do",
              "This looks like a capture from a mirror or a tap, where RDMA would show. Check that "
              "it covers the right port and traffic class, and that the job was running.");
    } else if (!hidden) {
        write(context, "Usual cause",
              "RDMA bypasses the kernel: the adapter sends and receives these packets itself, so "
              "tcpdump on a network interface such as eth0 never sees them.");
        write(context, "What to do",
              "Capture on the RDMA device instead (tcpdump -i mlx5_0 -w rdma.pcap, or ibdump), or "
              "on a switch's mirror port.");
    }
}

void roce_remark_on_absence(const struct roce_report *report, roce_remark_writer *write,
                            void *context)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    const struct roce_capture_counts *capture = &snapshot->capture;
    if (shows_rdma(capture) || capture->sflow.rdma_samples)
        return;
    if (capture->sflow.datagrams) {
        write(context, "What to do",
              "None of the sFlow samples is of RDMA. Check that the switches sample the ports that "
              "carry it, with headers of 128 bytes, and that the job was running.");
        return;
    }

    struct hint hints[MAX_HINTS];
    size_t count = list_hints(snapshot, hints);
    uint64_t suspect = 0;
    for (size_t i = 0; i < count; i++)
        suspect += hints[i].packets;

    bool hidden = capture->others[ROCE_OTHER_MACSEC] || suspect > capture->packets / TELLING_SHARE;
    if (report->inputs.filter)
        write(context, "Filter",
              "It may have removed them. Note that \"udp port 4791\" matches neither VLAN-tagged "
              "nor tunnelled frames.");
    remark_on_place(snapshot, hidden, write, context);
    for (size_t i = 0; i < count; i++)
        write(context, hidden ? "Perhaps" : "Also", hints[i].text);
    if (capture->others[ROCE_OTHER_TCP])
        write(context, "Also",
              "No iWARP was found in the TCP. If that TCP is the job's own data, the job has "
              "fallen back from RDMA to sockets.");
}
