/*
 * iWARP: RDMAP over DDP over MPA over TCP. Only someone who follows the stream knows where its
 * FPDUs begin, so roce_decode() sees plain TCP until it is given the engine's framing.
 */
#ifndef ROCE_DISSECTOR_IWARP_H
#define ROCE_DISSECTOR_IWARP_H

#include "dissector/fpdu.h"

#define ROCE_MPA_KEY_SIZE      16
#define ROCE_MPA_SETUP_SIZE    20
#define ROCE_MPA_ENHANCED_SIZE 4
#define ROCE_MPA_MAX_PRIVATE   512

/* Makes a TCP segment an iWARP one, if its verdict's `framing` says so. Takes any packet. */
static inline void roce_iwarp_apply(struct roce_packet *packet, const struct roce_framing *framing)
{
    if (packet->kind != ROCE_KIND_TCP || !(framing->flags & ROCE_FRAMING_IWARP))
        return;
    packet->carrier = ROCE_CARRIER_IWARP;
    packet->framing = *framing;
}

static inline bool roce_is_iwarp(const struct roce_packet *packet)
{
    return packet->carrier == ROCE_CARRIER_IWARP;
}

/* The frame that each end sends first. */
struct roce_mpa_setup {
    bool is_reply;
    bool wants_markers; /* in what is sent to it */
    bool wants_crc;
    bool rejects;
    bool enhanced;     /* the private data opens with the read depths */
    bool peer_to_peer; /* the initiator's first message is empty, and only says that it is ready */
    uint8_t revision;
    uint16_t private_length; /* with the read depths */
};

/* Whether the bytes open with the text of a request or a reply. */
bool roce_mpa_has_key(const uint8_t *bytes, size_t size);

/* False if the bytes do not hold the fixed part of a set-up frame. */
bool roce_mpa_setup_decode(const uint8_t *bytes, size_t size, struct roce_mpa_setup *setup);

/* The set-up frame that begins in an iWARP segment, if one does. */
bool roce_iwarp_setup(const struct roce_packet *packet, struct roce_mpa_setup *setup);

/* An FPDU that begins in a segment. Offsets are in the frame. */
struct roce_segment_fpdu {
    struct roce_fpdu_reader reader; /* as it stands at `end` */
    struct roce_fpdu header;
    bool has_header; /* false if the DDP header is cut, or goes on in the next segment */
    uint16_t phase;  /* of `offset` */
    uint32_t offset;
    uint32_t end; /* within the captured bytes */
};

/* Steps through the FPDUs that begin in an iWARP segment. Start with `end` at 0. */
bool roce_iwarp_next(const struct roce_packet *packet, struct roce_segment_fpdu *fpdu);

/* Where an FPDU's byte is in the frame, if markers are not counted in `index`. */
uint32_t roce_iwarp_offset(const struct roce_segment_fpdu *fpdu, uint32_t index);

/*
 * For keeping headers only. A segment may hold several FPDUs, so data can lie before its last
 * header: the first gives the frame offset at which to cut, and the second zeroes the data before
 * that in `copy`, a copy of at least that much of the frame, and mends the CRCs that were good.
 */
uint32_t roce_iwarp_headers_end(const struct roce_packet *packet);
void roce_iwarp_blank_data(const struct roce_packet *packet, uint8_t *copy);

enum roce_evidence {
    ROCE_EVIDENCE_NONE,
    ROCE_EVIDENCE_HEADER, /* it opens like an FPDU, as one random segment in 16,000 does */
    ROCE_EVIDENCE_PROOF,
};

/* A first test that is cheap enough for every TCP segment. It needs 8 bytes. */
static inline bool roce_iwarp_may_open(const uint8_t *bytes)
{
    return roce_fpdu_may_open(bytes) ||
           (!(bytes[0] | bytes[1] | bytes[2] | bytes[3]) && roce_fpdu_may_open(bytes + 4));
}

/*
 * Whether a TCP segment opens with an FPDU, going by its own bytes alone. `fpdu` is then that
 * one, and its reader tells whether there are markers and a CRC.
 */
enum roce_evidence roce_iwarp_probe(const struct roce_packet *packet,
                                    struct roce_segment_fpdu *fpdu);

#endif
