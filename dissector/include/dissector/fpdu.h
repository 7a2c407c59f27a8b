/* One FPDU of an iWARP stream: its MPA framing, and its DDP and RDMAP headers. */
#ifndef ROCE_DISSECTOR_FPDU_H
#define ROCE_DISSECTOR_FPDU_H

#include <stddef.h>

#include "dissector/packet.h"

#define ROCE_MPA_LENGTH_SIZE     2
#define ROCE_MPA_CRC_SIZE        4
#define ROCE_MPA_MARKER_SIZE     4
#define ROCE_MPA_MARKER_INTERVAL 512
#define ROCE_DDP_TAGGED_SIZE     14
#define ROCE_DDP_UNTAGGED_SIZE   18

/* The longest headers, or a Send's header and enough of its data to tell what it carries. */
#define ROCE_FPDU_HEAD_SIZE (ROCE_MPA_LENGTH_SIZE + ROCE_DDP_UNTAGGED_SIZE + 96)

/* Takes an FPDU in pieces of any size, and keeps only its head. */
struct roce_fpdu_reader {
    uint32_t size;   /* without markers; 0 until the length has been read */
    uint32_t taken;  /* without markers */
    uint32_t walked; /* with markers, from the length field on */
    uint32_t sum;
    uint16_t phase; /* the next byte's place in the stream, modulo the marker interval */
    bool has_markers;
    bool sums;
    bool opened_by_marker;
    bool marker_agrees;
    bool marker_disagrees;
    bool has_unseen; /* some bytes were not captured */
    uint8_t held;    /* of `head` */
    uint8_t marker[ROCE_MPA_MARKER_SIZE];
    uint8_t crc[ROCE_MPA_CRC_SIZE];
    uint8_t head[ROCE_FPDU_HEAD_SIZE];
};

void roce_fpdu_begin(struct roce_fpdu_reader *reader, bool has_markers, uint32_t phase, bool sums);

/*
 * Returns how many bytes belong to the FPDU. `bytes` is NULL for bytes that were not captured,
 * and then it stops short if the length is among them.
 */
uint32_t roce_fpdu_read(struct roce_fpdu_reader *reader, const uint8_t *bytes, uint32_t size);

static inline bool roce_fpdu_is_whole(const struct roce_fpdu_reader *reader)
{
    return reader->size && reader->taken == reader->size;
}

/* The stream bytes still to come, markers included; 0 if the length is not yet known. */
uint32_t roce_fpdu_remaining(const struct roce_fpdu_reader *reader);

/* Of a whole FPDU. */
enum roce_crc roce_fpdu_crc_status(const struct roce_fpdu_reader *reader);

static inline uint32_t roce_fpdu_expected_crc(const struct roce_fpdu_reader *reader)
{
    return ~reader->sum;
}

/* True if what has been read so far cannot be the start of an FPDU. */
bool roce_fpdu_is_garbage(const struct roce_fpdu_reader *reader);

/* Whether four bytes could be a length and the control bytes of version 1. */
static inline bool roce_fpdu_may_open(const uint8_t *bytes)
{
    return (bytes[2] & 0x3F) == 0x01 && (bytes[3] & 0xF0) == 0x40;
}

enum roce_rdmap_opcode {
    ROCE_RDMAP_WRITE,
    ROCE_RDMAP_READ_REQUEST,
    ROCE_RDMAP_READ_RESPONSE,
    ROCE_RDMAP_SEND,
    ROCE_RDMAP_SEND_INVALIDATE,
    ROCE_RDMAP_SEND_SOLICITED,
    ROCE_RDMAP_SEND_SOLICITED_INVALIDATE,
    ROCE_RDMAP_TERMINATE,
    ROCE_RDMAP_IMMEDIATE,
    ROCE_RDMAP_IMMEDIATE_SOLICITED,
    ROCE_RDMAP_ATOMIC_REQUEST,
    ROCE_RDMAP_ATOMIC_RESPONSE,
    ROCE_RDMAP_OPCODES = 16,
};

struct roce_rdmap_type {
    const char *name; /* NULL if reserved */
    uint8_t verb;
    uint8_t queue;
    uint8_t header_size; /* after DDP's; for Terminate, the fixed part */
    bool tagged;
    bool has_data;
    bool invalidates;
};

extern const struct roce_rdmap_type roce_rdmap_types[ROCE_RDMAP_OPCODES];

const char *roce_rdmap_name(unsigned opcode); /* never NULL */

struct roce_terminate {
    uint8_t layer;
    uint8_t type;
    uint8_t code;
};

/* Each is NULL for a value that has no name. */
const char *roce_terminate_layer_name(unsigned layer);
const char *roce_terminate_type_name(const struct roce_terminate *terminate);
const char *roce_terminate_code_name(const struct roce_terminate *terminate);

/* Values are 0 where the FPDU has none. */
struct roce_fpdu {
    uint8_t opcode;
    bool tagged;
    bool last;
    bool has_rdmap_header; /* the header after DDP's was captured, or the opcode has none */
    uint16_t ddp_end;      /* these two count from the length field, without markers */
    uint16_t headers_end;
    uint32_t data_length;

    uint32_t stag;   /* the buffer's, or the one to invalidate */
    uint64_t offset; /* in the buffer if tagged, else in the message */
    uint32_t queue;
    uint32_t msn;

    uint32_t request_id; /* atomics */
    uint32_t read_size;
    uint32_t sink_stag;
    uint64_t sink_offset;
    uint32_t source_stag; /* READ and atomic requests */
    uint64_t source_offset;
    struct roce_terminate terminate;
};

/* False unless the reader holds the DDP header. */
bool roce_fpdu_decode(const struct roce_fpdu_reader *reader, struct roce_fpdu *fpdu);

/* Whether every rule for its opcode holds, as is asked of an FPDU that was found by searching. */
bool roce_fpdu_is_regular(const struct roce_fpdu_reader *reader, const struct roce_fpdu *fpdu);

#endif
