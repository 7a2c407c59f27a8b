/* Decoding a frame into header offsets and the values that analysis needs. */
#ifndef ROCE_DISSECTOR_PACKET_H
#define ROCE_DISSECTOR_PACKET_H

#include <stdbool.h>
#include <stdint.h>

#include "base/frame.h"
#include "dissector/address.h"
#include "dissector/opcode.h"

#define ROCE_UDP_PORT         4791
#define ROCE_MAX_TUNNEL_DEPTH 8
#define ROCE_MAX_EXTRA_PORTS  16

enum roce_kind {
    ROCE_KIND_OTHER,     /* `other` says what */
    ROCE_KIND_TRANSPORT, /* has a whole BTH */
    ROCE_KIND_PAUSE,     /* a whole PFC or 802.3x frame */
    ROCE_KIND_LLDP,
    ROCE_KIND_TCP, /* has a whole fixed TCP header, and may carry iWARP */
};

/*
 * What a frame is that is not analysed, so that a report can say what a capture did hold. Where a
 * number is named, `other_number` has it.
 */
enum roce_other {
    ROCE_OTHER_LINK_TYPE, /* a link type that is not decoded; 0 inside a mirror */
    ROCE_OTHER_ETHERNET,  /* the EtherType; 0 for 802.3, which has a length there */
    ROCE_OTHER_ARP,
    ROCE_OTHER_LLDP,
    ROCE_OTHER_TCP, /* the service's port, in either direction */
    ROCE_OTHER_UDP, /* likewise */
    ROCE_OTHER_ICMP,
    ROCE_OTHER_FRAGMENT,
    ROCE_OTHER_IP,         /* the protocol */
    ROCE_OTHER_INFINIBAND, /* raw and link packets */
    ROCE_OTHER_TOO_DEEP,
    ROCE_OTHER_UNREADABLE, /* cut or invalid before its kind was clear */
    ROCE_OTHER_MACSEC,     /* encrypted */
    ROCE_OTHER_ESP,
    ROCE_OTHER_ROCE_PORT, /* the UDP port, which is no known one, of a packet whose ICRC verifies */
    ROCE_OTHER_MRC,       /* has a BTH, if that was captured */
    ROCE_OTHER_UET,       /* the type of its PDS header */
    ROCE_OTHER_TRIMMED,   /* a switch cut off its payload; has a BTH as MRC has, unless it is UET */
    ROCE_OTHER_SFLOW,     /* its payload is for dissector/sflow.h */
    ROCE_OTHER_COUNT,
};

static inline bool roce_is_unanalysed_rdma(enum roce_other other)
{
    return other == ROCE_OTHER_ROCE_PORT || other == ROCE_OTHER_MRC || other == ROCE_OTHER_UET ||
           other == ROCE_OTHER_TRIMMED;
}

enum roce_carrier {
    ROCE_CARRIER_NONE,
    ROCE_CARRIER_ROCEV2_IPV4,
    ROCE_CARRIER_ROCEV2_IPV6,
    ROCE_CARRIER_ROCEV1,
    ROCE_CARRIER_INFINIBAND,
    ROCE_CARRIER_IWARP,
    ROCE_CARRIER_COUNT,
};

/* Bit numbers in roce_packet.wrappers: VLAN tags, then mirrors, overlays and other tags. */
enum roce_wrapper {
    ROCE_WRAPPER_VLAN,
    ROCE_WRAPPER_QINQ,
    ROCE_WRAPPER_ERSPAN1,
    ROCE_WRAPPER_ERSPAN2,
    ROCE_WRAPPER_ERSPAN3,
    ROCE_WRAPPER_GRE,
    ROCE_WRAPPER_GRE_8949,
    ROCE_WRAPPER_TZSP,
    ROCE_WRAPPER_VXLAN,
    ROCE_WRAPPER_GENEVE,
    ROCE_WRAPPER_SRV6,
    ROCE_WRAPPER_IP_IN_IP,
    ROCE_WRAPPER_MPLS,
    ROCE_WRAPPER_PBB,
    ROCE_WRAPPER_ARISTA,
    ROCE_WRAPPER_VN_TAG,
    ROCE_WRAPPER_E_TAG,
    ROCE_WRAPPER_MACSEC,
    ROCE_WRAPPER_CISCO_METADATA,
    ROCE_WRAPPER_COUNT,
};

/* Of a header that occurs at several depths, the innermost. Transport headers are in wire order. */
enum roce_header {
    ROCE_HEADER_ETHERNET,
    ROCE_HEADER_VLAN,
    ROCE_HEADER_IPV4,
    ROCE_HEADER_IPV6,
    ROCE_HEADER_UDP,
    ROCE_HEADER_TCP,
    ROCE_HEADER_LRH,
    ROCE_HEADER_GRH,
    ROCE_HEADER_BTH,
    ROCE_HEADER_DCETH,  /* Mellanox DC's, in both directions */
    ROCE_HEADER_DCCETH, /* the rest of a DC connect */
    ROCE_HEADER_RDETH,
    ROCE_HEADER_DETH,
    ROCE_HEADER_XRCETH,
    ROCE_HEADER_FETH,
    ROCE_HEADER_RETH,
    ROCE_HEADER_ATOMICETH,
    ROCE_HEADER_AETH,
    ROCE_HEADER_ATOMICACKETH,
    ROCE_HEADER_IMMDT,
    ROCE_HEADER_IETH,
    ROCE_HEADER_MAD,
    ROCE_HEADER_PAUSE,
    ROCE_HEADER_PFC,
    ROCE_HEADER_LLDP,
    ROCE_HEADER_COUNT,
};

enum roce_crc {
    ROCE_CRC_ABSENT, /* this packet has no such checksum */
    ROCE_CRC_OK,
    ROCE_CRC_BAD,
    ROCE_CRC_CUT,       /* the capture does not hold all that it covers */
    ROCE_CRC_UNCHECKED, /* checking is off, or what the checksum covers is not known */
};

enum roce_packet_flag {
    ROCE_PACKET_CUT = 1 << 0,             /* the capture holds less than the packet's own length */
    ROCE_PACKET_HEADERS_CUT = 1 << 1,     /* ...and not all extension headers: roce_has_value() */
    ROCE_PACKET_MALFORMED = 1 << 2,       /* invalid on the wire; `fault` says how */
    ROCE_PACKET_TAGGED = 1 << 3,          /* `pcp` is a VLAN tag's, ERSPAN's CoS or an SL */
    ROCE_PACKET_HAS_CLASS = 1 << 4,       /* `traffic_class` and `hop_limit` are from a header */
    ROCE_PACKET_MIRROR_SEQUENCE = 1 << 5, /* `mirror_session` and `mirror_sequence` are set */
    ROCE_PACKET_ACK_REQUEST = 1 << 6,
    ROCE_PACKET_FECN = 1 << 7,
    ROCE_PACKET_BECN = 1 << 8,
    ROCE_PACKET_SKIP_CRC = 1 << 9,       /* TCP only: the options ask that no MPA CRC be checked */
    ROCE_PACKET_CLEAR_TO_SEND = 1 << 10, /* NCCL's; set from the engine's verdict */
};

/* The values that come from extension headers. A header that is cut may still hold some. */
enum roce_header_value {
    ROCE_VALUE_SOURCE_QP,
    ROCE_VALUE_ADDRESS,
    ROCE_VALUE_RKEY,
    ROCE_VALUE_DMA_LENGTH,
    ROCE_VALUE_SYNDROME,
    ROCE_VALUE_MSN,
};

enum roce_fault {
    ROCE_FAULT_NONE,
    ROCE_FAULT_IP_VERSION,
    ROCE_FAULT_IP_HEADER_LENGTH,
    ROCE_FAULT_IP_LENGTH,
    ROCE_FAULT_UDP_LENGTH,
    ROCE_FAULT_TCP_HEADER_LENGTH,
    ROCE_FAULT_LRH_LENGTH,
    ROCE_FAULT_GRH_LENGTH,
    ROCE_FAULT_NO_BTH,
    ROCE_FAULT_SHORT_FOR_OPCODE,
    ROCE_FAULT_COUNT,
};

enum roce_framing_flag {
    ROCE_FRAMING_IWARP = 1 << 0, /* the segment carries iWARP; without this, all is zero */
    ROCE_FRAMING_SETUP = 1 << 1, /* it opens with a set-up frame */
    ROCE_FRAMING_MARKERS = 1 << 2,
    ROCE_FRAMING_CRC = 1 << 3,
    ROCE_FRAMING_UNFRAMED = 1 << 4, /* nothing is known of the bytes before `start` */
};

/* Where a TCP segment stands in an iWARP stream: all that is needed to decode it by itself. */
struct roce_framing {
    uint32_t start; /* of the first FPDU that begins in its data; the data's length if none does */
    uint16_t phase; /* how far its first byte is past a marker */
    uint8_t flags;
    uint8_t header_rest; /* how many of its first bytes end a header that began earlier */
    uint8_t rest_crc;    /* enum roce_crc, of an FPDU that began earlier and ends here */
};

/* Values are 0 where the packet has none. `offsets` holds only for the bits set in `headers`. */
struct roce_packet {
    struct roce_frame frame;

    struct roce_address source;
    struct roce_address destination;
    /*
     * The network that the addresses belong to: the innermost VNI in bits 24 to 47 (with bit 48
     * set), and the outer and inner VLAN id of the innermost Ethernet frame in bits 12 to 23 and
     * 0 to 11. Tags on a mirror's transport are no part of it.
     */
    uint64_t scope;

    uint64_t virtual_address; /* RETH or AtomicETH */
    uint32_t rkey;
    uint32_t dma_length;
    uint32_t dest_qp;
    uint32_t source_qp; /* DETH or DCETH */
    uint32_t psn;
    uint32_t msn;

    uint32_t headers;        /* one bit for each enum roce_header captured whole */
    uint32_t length;         /* on the wire, of the innermost frame, by its own headers; no FCS */
    uint32_t payload_length; /* on the wire, without pad and ICRC; for TCP, the segment's data */
    uint32_t icrc;           /* as stored, least significant byte first; 0 if not captured */
    uint32_t mirror_session; /* a hash of a GRE mirror's addresses and session id */
    uint32_t mirror_sequence;
    uint32_t icrc_offset;  /* for TRANSPORT, unless it is MALFORMED; may lie beyond a cut */
    uint32_t captured_end; /* where the innermost packet's captured bytes end, before any trailer */
    uint32_t wrappers;
    uint16_t payload_offset;
    uint16_t flags;
    uint16_t other_number; /* see enum roce_other */
    uint16_t source_port;  /* UDP or TCP */
    uint16_t dest_port;
    uint16_t ip_id;
    uint16_t mirrored_offset; /* see roce_mirrored_frame() */
    uint16_t mirrored_link_type;
    uint16_t mirror_id;        /* the outermost mirror's ERSPAN session id, or 0 */
    uint16_t mirror_ip_offset; /* of the IP header that carries that mirror; 0 without one */
    uint32_t mirrored_end;

    uint8_t kind;
    uint8_t other; /* for every kind but TRANSPORT and PAUSE */
    uint8_t carrier;
    uint8_t fault;
    uint8_t icrc_status;
    uint8_t vcrc_status;
    uint8_t opcode;
    uint8_t pad;
    uint8_t syndrome;
    uint8_t traffic_class; /* DSCP and ECN, as they will be when the packet has left its overlays */
    uint8_t outer_ecn;     /* of the overlays around it; never of a mirror's transport */
    uint8_t hop_limit;
    uint8_t pcp; /* of the outer tag, which is the one that switches act on */
    uint8_t tunnel_depth;

    uint16_t offsets[ROCE_HEADER_COUNT];
    struct roce_framing framing; /* only after roce_iwarp_apply() has set the carrier */
};

/* All zeros is the default. */
struct roce_decode_options {
    bool skip_crc;
    uint8_t extra_port_count;
    uint16_t extra_ports[ROCE_MAX_EXTRA_PORTS]; /* RoCEv2 UDP ports beside ROCE_UDP_PORT */
};

/*
 * Always succeeds. The packet points into the frame's bytes and is valid as long as they are.
 * `frame` must not be the packet's own.
 */
void roce_decode(const struct roce_decode_options *options, const struct roce_frame *frame,
                 struct roce_packet *packet);

static inline bool roce_has_header(const struct roce_packet *packet, enum roce_header header)
{
    return packet->headers >> header & 1;
}

static inline const uint8_t *roce_header(const struct roce_packet *packet, enum roce_header header)
{
    return packet->frame.data + packet->offsets[header];
}

/* Whether the packet has this value, and the capture holds all of its bytes. */
bool roce_has_value(const struct roce_packet *packet, enum roce_header_value value);

/* A DC target accepts a connect with the syndrome that on RD is an invalid request. */
static inline bool roce_is_dc_accept(const struct roce_packet *packet)
{
    return roce_has_header(packet, ROCE_HEADER_DCETH) &&
           roce_syndrome_kind(packet->syndrome) == ROCE_SYNDROME_NAK &&
           roce_syndrome_code(packet->syndrome) == ROCE_NAK_INVALID_RD_REQUEST;
}

/* The row of a packet that has a BTH. For DC and MRC that is not roce_opcodes[packet->opcode]. */
const struct roce_opcode *roce_opcode_of(const struct roce_packet *packet);

/* How much of the payload the capture holds, from `payload_offset` on. */
static inline uint32_t roce_captured_payload(const struct roce_packet *packet)
{
    if (packet->captured_end <= packet->payload_offset)
        return 0;
    uint32_t held = packet->captured_end - packet->payload_offset;
    return held < packet->payload_length ? held : packet->payload_length;
}

/*
 * The frame as the mirror saw it: what the innermost ERSPAN, GRE 0x6558, GRE 0x8949 or TZSP tunnel
 * holds, overlays left on. False if the packet came through no mirror.
 */
bool roce_mirrored_frame(const struct roce_packet *packet, struct roce_frame *mirrored);

/* The innermost frame's MAC addresses, or 0 where the link type does not keep them. */
uint64_t roce_source_mac(const struct roce_packet *packet);
uint64_t roce_dest_mac(const struct roce_packet *packet);

const char *roce_other_name(enum roce_other other);       /* "ARP" */
const char *roce_carrier_name(enum roce_carrier carrier); /* "RoCEv2/IPv4" */
const char *roce_wrapper_name(enum roce_wrapper wrapper); /* "ERSPAN II" */
const char *roce_fault_text(unsigned fault);
const char *roce_uet_type_name(unsigned type); /* "ordered request"; NULL if it is undefined */

#endif
