/*
 * Builds frames for tests. Every member that is left at 0 has a sensible default:
 *
 *     uint8_t buffer[BUILD_BUFFER_SIZE];
 *     struct build_path path = {.vlan = 100, .tunnels = {BUILD_ERSPAN2}};
 *     struct roce_frame frame = build_transport(
 *         buffer, &path, &(struct build_transport){.opcode = OP_WRITE_ONLY, .psn = 7});
 *
 * Frames point into the buffer, not necessarily at its start. The builder shares the decoder's
 * types, but none of its tables or logic, so that each checks the other.
 */
#ifndef ROCE_SUPPORT_BUILDER_H
#define ROCE_SUPPORT_BUILDER_H

#include <stddef.h>

#include "dissector/cm.h"
#include "dissector/dcbx.h"

#define BUILD_MAX_PAYLOAD 9000
#define BUILD_MAX_TUNNELS 10
#define BUILD_BUFFER_SIZE 11264

/* RC's opcodes. Add OP_UC, OP_RD or OP_XRC for the other transports'. */
enum build_opcode {
    OP_SEND_FIRST,
    OP_SEND_MIDDLE,
    OP_SEND_LAST,
    OP_SEND_LAST_IMM,
    OP_SEND_ONLY,
    OP_SEND_ONLY_IMM,
    OP_WRITE_FIRST,
    OP_WRITE_MIDDLE,
    OP_WRITE_LAST,
    OP_WRITE_LAST_IMM,
    OP_WRITE_ONLY,
    OP_WRITE_ONLY_IMM,
    OP_READ_REQUEST,
    OP_READ_FIRST,
    OP_READ_MIDDLE,
    OP_READ_LAST,
    OP_READ_ONLY,
    OP_ACK,
    OP_ATOMIC_ACK,
    OP_COMPARE_SWAP,
    OP_FETCH_ADD,
    OP_RESYNC,
    OP_SEND_LAST_INV,
    OP_SEND_ONLY_INV,
    OP_FLUSH = 0x1C,
    OP_ATOMIC_WRITE,
    OP_UC = 0x20,
    OP_RD = 0x40,
    OP_UD_SEND = 0x64,
    OP_UD_SEND_IMM,
    OP_IB_CNP = 0x80,
    OP_CNP,
    OP_XRC = 0xA0,
};

#define SYNDROME_ACK        0x1F
#define SYNDROME_RNR(timer) (0x20 | (timer))
#define SYNDROME_NAK(code)  (0x60 | (code))

enum build_tunnel_kind {
    BUILD_NO_TUNNEL,
    BUILD_ERSPAN1,
    BUILD_ERSPAN2,
    BUILD_ERSPAN3,
    BUILD_ERSPAN3_SUBHEADER,
    BUILD_ERSPAN3_IP, /* holds the packet from its IP header on; only as the innermost tunnel */
    BUILD_GRE,
    BUILD_GRE_8949,
    BUILD_TZSP,
    BUILD_VXLAN, /* from here on overlays, of which the first five have a VNI */
    BUILD_GENEVE,
    BUILD_VXLAN_8472,
    BUILD_VXLAN_GPE,
    BUILD_PBB,
    BUILD_PSEUDOWIRE, /* Ethernet after two MPLS labels */
    BUILD_PSEUDOWIRE_CONTROL_WORD,
    BUILD_SRV6_ETHERNET,
    BUILD_IP_IN_IP, /* from here on, they hold the packet from its IP header on */
    BUILD_SRV6,
    BUILD_GRE_IN_UDP,
    BUILD_MPLS_IN_UDP,
    BUILD_MPLS_IN_GRE,
    BUILD_MPLS_IN_IP,
    BUILD_TUNNEL_KINDS,
};

/* What stands between the innermost frame's MAC addresses and its VLAN tags. */
enum build_shim {
    BUILD_NO_SHIM,
    BUILD_VN_TAG,
    BUILD_E_TAG,
    BUILD_CISCO_METADATA,
    BUILD_MACSEC,
    BUILD_MACSEC_SCI,
    BUILD_SHIMS,
};

/* Where a frame goes, and how it is captured. */
struct build_path {
    int64_t time_ns;
    uint64_t number;

    enum roce_carrier carrier;       /* RoCEv2 over IPv4 */
    struct roce_address source;      /* host 1: 192.0.2.1, or 2001:db8::1 over IPv6 */
    struct roce_address destination; /* host 2. MACs and LIDs end as the addresses do */
    uint16_t source_port;            /* 49152 */
    uint16_t dest_port;              /* 4791 */
    uint16_t ip_id;
    uint8_t dscp;
    uint8_t ecn;
    uint8_t hop_limit;    /* 64 */
    uint8_t options_size; /* of IPv4 options or an IPv6 extension header; a multiple of 8 */

    uint16_t vlan;       /* the frame is tagged if this or `pcp` is set */
    uint16_t outer_vlan; /* QinQ */
    uint8_t pcp;         /* in every tag, or InfiniBand's service level */
    bool arista;         /* a timestamp header in the innermost frame */
    enum build_shim shim;
    uint8_t labels; /* of MPLS, in front of the IP header */
    bool no_grh;    /* InfiniBand */

    enum build_tunnel_kind tunnels[BUILD_MAX_TUNNELS]; /* innermost first */
    uint32_t vni;
    uint32_t mirror_sequence;
    uint16_t mirror_session;
    uint16_t tunnel_vlan;
    uint8_t tunnel_ecn[BUILD_MAX_TUNNELS];
    bool tunnel_ipv6;

    uint8_t trailer_size; /* bytes after the frame, as an FCS is */
    uint16_t link_type;   /* Ethernet, or ROCE_LINK_INFINIBAND for that carrier */
    uint32_t snap_length; /* none */
    uint16_t interface;   /* copied into the frame, as the first two are */
};

/* The opcode decides which of the extension headers' values are used. */
struct build_transport {
    uint8_t opcode;
    uint32_t dest_qp;
    uint32_t psn;
    bool ack_request;
    bool solicited;
    bool fecn;
    bool becn; /* always set in a CNP */

    uint64_t virtual_address;
    uint32_t rkey; /* also the IETH's */
    uint32_t dma_length;
    uint8_t syndrome;
    uint32_t msn;
    uint32_t source_qp;
    uint32_t qkey;
    uint32_t context; /* the RDETH's end-to-end context, or the XRCETH's queue */
    bool dc; /* with one of RD's opcodes: `context` is the target, and `compare` a connect's key */
    uint32_t immediate;
    uint8_t flush_mode;
    uint64_t swap_add; /* also an Atomic Acknowledge's original value */
    uint64_t compare;

    uint32_t payload_length; /* the pad follows from it */
    const uint8_t *payload;  /* zeros */
    uint32_t icrc_error;     /* XORed into the right ICRC */
};

/* 192.0.2.1 is host 1, and the numbers count on from there. */
struct roce_address build_host(uint32_t number);
struct roce_address build_host6(uint32_t number);

/* The same path with its two ends swapped. */
struct build_path build_reverse(const struct build_path *path);

/* Each takes a buffer of BUILD_BUFFER_SIZE bytes. */
struct roce_frame build_transport(uint8_t *buffer, const struct build_path *path,
                                  const struct build_transport *transport);

/* The inverse of roce_cm_decode(); of the `has_` members it heeds has_port and has_addresses. */
struct roce_frame build_cm(uint8_t *buffer, const struct build_path *path,
                           const struct roce_cm *cm);

/* An 802.3x frame if ROCE_PRIORITY_ALL is enabled, else PFC. */
struct roce_frame build_pause(uint8_t *buffer, const struct build_path *path,
                              const struct roce_pause *pause);

/* If `cee` is set, in that dialect, which has no recommendation and only EtherTypes and ports. */
struct roce_frame build_lldp(uint8_t *buffer, const struct build_path *path,
                             const struct roce_dcbx *dcbx);

struct roce_frame build_tcp(uint8_t *buffer, const struct build_path *path, uint32_t sequence,
                            const uint8_t *payload, size_t size);

/* Any other traffic: an IP packet of this protocol, or an Ethernet frame of this type. */
struct roce_frame build_ip(uint8_t *buffer, const struct build_path *path, uint8_t protocol,
                           const uint8_t *payload, size_t size);
struct roce_frame build_ethernet(uint8_t *buffer, const struct build_path *path, uint16_t type,
                                 const uint8_t *payload, size_t size);

#endif
