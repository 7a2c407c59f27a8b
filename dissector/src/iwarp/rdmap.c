/* The DDP and RDMAP headers of an FPDU. */
#include "base/bytes.h"
#include "dissector/fpdu.h"
#include "names.h"

#define DDP_TAGGED    0x80
#define DDP_LAST      0x40
#define DDP_VERSION   0x03
#define RDMAP_VERSION 0xC0
#define RDMAP_OPCODE  0x0F

#define TAGGED(text, kind)                                                                         \
    {                                                                                              \
        text, ROCE_VERB_##kind, .tagged = true, .has_data = true                                   \
    }
#define SEND(text, ...)                                                                            \
    {                                                                                              \
        text, ROCE_VERB_SEND, .has_data = true, __VA_ARGS__                                        \
    }
#define RESERVED                                                                                   \
    {                                                                                              \
        NULL, ROCE_VERB_NONE, .has_data = true                                                     \
    }

const struct roce_rdmap_type roce_rdmap_types[ROCE_RDMAP_OPCODES] = {
    [ROCE_RDMAP_WRITE] = TAGGED("Write", WRITE),
    [ROCE_RDMAP_READ_REQUEST] = {"Read Request", ROCE_VERB_READ, .queue = 1, .header_size = 28},
    [ROCE_RDMAP_READ_RESPONSE] = TAGGED("Read Response", READ),
    [ROCE_RDMAP_SEND] = SEND("Send", .invalidates = false),
    [ROCE_RDMAP_SEND_INVALIDATE] = SEND("Send with Invalidate", .invalidates = true),
    [ROCE_RDMAP_SEND_SOLICITED] = SEND("Send with SE", .invalidates = false),
    [ROCE_RDMAP_SEND_SOLICITED_INVALIDATE] =
        SEND("Send with SE and Invalidate", .invalidates = true),
    [ROCE_RDMAP_TERMINATE] = {"Terminate", ROCE_VERB_NONE, .queue = 2, .header_size = 4},
    [ROCE_RDMAP_IMMEDIATE] = {"Immediate Data", ROCE_VERB_SEND, .header_size = 8},
    [ROCE_RDMAP_IMMEDIATE_SOLICITED] = {"Immediate Data with SE", ROCE_VERB_SEND, .header_size = 8},
    [ROCE_RDMAP_ATOMIC_REQUEST] = {"Atomic Request", ROCE_VERB_ATOMIC, .queue = 1,
                                   .header_size = 52},
    [ROCE_RDMAP_ATOMIC_RESPONSE] = {"Atomic Response", ROCE_VERB_ATOMIC, .queue = 3,
                                    .header_size = 12},
    RESERVED,
    RESERVED,
    RESERVED,
    RESERVED,
};

const char *roce_rdmap_name(unsigned opcode)
{
    const char *name = opcode < ROCE_RDMAP_OPCODES ? roce_rdmap_types[opcode].name : NULL;

    return name ? name : "Reserved";
}

static uint32_t ddp_size(const uint8_t *head)
{
    return head[2] & DDP_TAGGED ? ROCE_DDP_TAGGED_SIZE : ROCE_DDP_UNTAGGED_SIZE;
}

/* Version 0 is the RDMA Consortium's, which has the same layout. */
bool roce_fpdu_is_garbage(const struct roce_fpdu_reader *reader)
{
    const uint8_t *head = reader->head;

    if (reader->held < 4)
        return reader->size && roce_be16(head) < ROCE_DDP_TAGGED_SIZE;
    return roce_be16(head) < ddp_size(head) || (head[2] & DDP_VERSION) > 1 ||
           (head[3] & RDMAP_VERSION) >> 6 > 1;
}

static void decode_rdmap(const uint8_t *header, struct roce_fpdu *fpdu)
{
    if (fpdu->opcode == ROCE_RDMAP_READ_REQUEST) {
        fpdu->sink_stag = roce_be32(header);
        fpdu->sink_offset = roce_be64(header + 4);
        fpdu->read_size = roce_be32(header + 12);
        fpdu->source_stag = roce_be32(header + 16);
        fpdu->source_offset = roce_be64(header + 20);
    } else if (fpdu->opcode == ROCE_RDMAP_ATOMIC_REQUEST) {
        fpdu->request_id = roce_be32(header + 4);
        fpdu->source_stag = roce_be32(header + 8);
        fpdu->source_offset = roce_be64(header + 12);
    } else if (fpdu->opcode == ROCE_RDMAP_ATOMIC_RESPONSE) {
        fpdu->request_id = roce_be32(header);
    } else if (fpdu->opcode == ROCE_RDMAP_TERMINATE) {
        fpdu->terminate = (struct roce_terminate){header[0] >> 4, header[0] & 0x0F, header[1]};
    }
}

bool roce_fpdu_decode(const struct roce_fpdu_reader *reader, struct roce_fpdu *fpdu)
{
    const uint8_t *head = reader->head;

    if (reader->held < 4 || reader->held < ROCE_MPA_LENGTH_SIZE + ddp_size(head) ||
        roce_be16(head) < ddp_size(head))
        return false;
    *fpdu = (struct roce_fpdu){
        .opcode = head[3] & RDMAP_OPCODE,
        .tagged = head[2] & DDP_TAGGED,
        .last = head[2] & DDP_LAST,
        .ddp_end = (uint16_t)(ROCE_MPA_LENGTH_SIZE + ddp_size(head)),
        .stag = roce_be32(head + 4),
    };
    if (fpdu->tagged) {
        fpdu->offset = roce_be64(head + 8);
    } else {
        fpdu->queue = roce_be32(head + 8);
        fpdu->msn = roce_be32(head + 12);
        fpdu->offset = roce_be32(head + 16);
    }

    const struct roce_rdmap_type *type = &roce_rdmap_types[fpdu->opcode];
    uint32_t rest = roce_be16(head) - ddp_size(head);
    uint32_t headers =
        type->has_data ? 0 : ROCE_MIN(rest, ROCE_FPDU_HEAD_SIZE - fpdu->ddp_end + 0U);

    fpdu->headers_end = (uint16_t)(fpdu->ddp_end + headers);
    fpdu->data_length = type->has_data ? rest : 0;
    fpdu->has_rdmap_header =
        rest >= type->header_size && reader->held >= fpdu->ddp_end + type->header_size;
    if (fpdu->has_rdmap_header)
        decode_rdmap(head + fpdu->ddp_end, fpdu);
    return true;
}

bool roce_fpdu_is_regular(const struct roce_fpdu_reader *reader, const struct roce_fpdu *fpdu)
{
    const struct roce_rdmap_type *type = &roce_rdmap_types[fpdu->opcode];
    uint32_t rest = roce_be16(reader->head) + ROCE_MPA_LENGTH_SIZE - fpdu->ddp_end;

    if (!roce_fpdu_may_open(reader->head) || !type->name || fpdu->tagged != type->tagged)
        return false;
    if (fpdu->tagged)
        return true;
    if (fpdu->queue != type->queue || (fpdu->stag && !type->invalidates))
        return false;
    return type->has_data || (fpdu->last && !fpdu->offset &&
                              (fpdu->opcode == ROCE_RDMAP_TERMINATE ? rest >= type->header_size
                                                                    : rest == type->header_size));
}
