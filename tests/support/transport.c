/* The BTH, its extension headers and the two checksums. */
#include <isa-l/crc.h>
#include <netinet/in.h>

#include "draft.h"

#define ONE_OF(operation, set) (((set) >> (operation)) & 1)
#define OP(name)               (1U << OP_##name)

enum {
    TRANSPORT_BITS = 0xE0,
    UD_BASE = 0x60
};

static const uint32_t responses =
    OP(READ_FIRST) | OP(READ_MIDDLE) | OP(READ_LAST) | OP(READ_ONLY) | OP(ACK) | OP(ATOMIC_ACK);
static const uint32_t with_reth = OP(WRITE_FIRST) | OP(WRITE_ONLY) | OP(WRITE_ONLY_IMM) |
                                  OP(READ_REQUEST) | OP(FLUSH) | OP(ATOMIC_WRITE);
static const uint32_t with_immediate =
    OP(SEND_LAST_IMM) | OP(SEND_ONLY_IMM) | OP(WRITE_LAST_IMM) | OP(WRITE_ONLY_IMM);

static bool has_extensions(uint8_t opcode)
{
    const uint32_t up_to_atomics = OP(RESYNC) - 1;
    const uint32_t connected =
        up_to_atomics | OP(SEND_LAST_INV) | OP(SEND_ONLY_INV) | OP(FLUSH) | OP(ATOMIC_WRITE);
    const uint32_t defined[8] = {
        [0] = connected,
        [OP_UC >> 5] = OP(READ_REQUEST) - 1,
        [OP_RD >> 5] = up_to_atomics | OP(RESYNC) | OP(FLUSH),
        [UD_BASE >> 5] = OP(SEND_ONLY) | OP(SEND_ONLY_IMM),
        [OP_XRC >> 5] = connected,
    };

    return ONE_OF(opcode & ~TRANSPORT_BITS, defined[opcode >> 5]);
}

static void append32(struct draft *draft, uint32_t value)
{
    roce_put_be32(append(draft, 4), value);
}

static void append64(struct draft *draft, uint64_t value)
{
    roce_put_be64(append(draft, 8), value);
}

static void add_dc(struct draft *draft, const struct build_transport *t, bool request)
{
    append32(draft, (request ? 0x11000000 : 0x10000000) | t->source_qp);
    append32(draft, t->context);
    append(draft, 12);
    if (t->opcode == OP_RD + OP_RESYNC) {
        append(draft, 8);
        append64(draft, t->compare);
    }
}

static void add_extensions(struct draft *draft, const struct build_transport *t)
{
    unsigned transport = t->opcode & TRANSPORT_BITS;
    unsigned operation = t->opcode & ~TRANSPORT_BITS;
    bool request = !ONE_OF(operation, responses);
    bool atomic = operation == OP_COMPARE_SWAP || operation == OP_FETCH_ADD;
    bool rd = transport == OP_RD && !t->dc;

    if (t->dc)
        add_dc(draft, t, request);
    if (rd || (transport == OP_XRC && request))
        append32(draft, t->context);
    if (transport == UD_BASE || (rd && request && operation != OP_FLUSH))
        append64(draft, (uint64_t)t->qkey << 32 | t->source_qp);
    if (operation == OP_FLUSH)
        append32(draft, t->flush_mode);
    if (atomic || ONE_OF(operation, with_reth)) {
        append64(draft, t->virtual_address);
        append32(draft, t->rkey);
    }
    if (ONE_OF(operation, with_reth))
        append32(draft, t->dma_length);
    if (!request && operation != OP_READ_MIDDLE)
        append32(draft, (uint32_t)t->syndrome << 24 | (t->msn & 0xFFFFFF));
    if (atomic || operation == OP_ATOMIC_ACK)
        append64(draft, t->swap_add);
    if (atomic)
        append64(draft, t->compare);
    if (ONE_OF(operation, with_immediate))
        append32(draft, t->immediate);
    if (operation == OP_SEND_LAST_INV || operation == OP_SEND_ONLY_INV)
        append32(draft, t->rkey);
}

/* Leaves room for the ICRC. */
static void add_transport(struct draft *draft, const struct build_transport *t)
{
    unsigned pad = -t->payload_length % 4;
    bool cnp = t->opcode == OP_CNP || t->opcode == OP_IB_CNP;
    uint8_t *bth = append(draft, 12);

    bth[0] = t->opcode;
    bth[1] = (uint8_t)(t->solicited << 7 | pad << 4);
    roce_put_be16(bth + 2, 0xFFFF);
    bth[4] = (uint8_t)(t->fecn << 7 | (t->becn || cnp) << 6);
    put_be24(bth + 5, t->dest_qp);
    bth[8] = (uint8_t)(t->ack_request << 7);
    put_be24(bth + 9, t->psn);
    if (has_extensions(t->opcode))
        add_extensions(draft, t);
    if (t->opcode == OP_CNP)
        append(draft, 16);
    draft_payload(draft, t->payload, t->payload_length);
    append(draft, pad + 4);
}

/* The draft starts with the first header that the ICRC covers. */
static void put_icrc(struct draft *draft, const struct build_path *path, const uint8_t *bth,
                     uint32_t error)
{
    enum {
        PREFIX = 8
    };
    uint8_t copy[PREFIX + 40 + UINT8_MAX + 8 + 12];
    uint8_t *masked = copy + PREFIX;
    size_t bth_at = (size_t)(bth - draft->start);
    size_t size = bth_at + 12;
    bool lrh_only = path->carrier == ROCE_CARRIER_INFINIBAND && path->no_grh;

    memset(copy, 0xFF, PREFIX);
    memcpy(masked, draft->start, size);
    masked[bth_at + 4] = 0xFF;
    if (lrh_only) {
        masked[0] |= 0xF0;
    } else if (masked[0] >> 4 == 4) {
        masked[1] = masked[8] = masked[10] = masked[11] = 0xFF;
    } else {
        masked[0] |= 0x0F;
        masked[1] = masked[2] = masked[3] = masked[7] = 0xFF;
    }
    if (path->carrier < ROCE_CARRIER_ROCEV1)
        masked[bth_at - 2] = masked[bth_at - 1] = 0xFF;

    uint32_t crc =
        lrh_only ? crc32_gzip_refl(0, masked, size) : crc32_gzip_refl(0, copy, PREFIX + size);
    crc = crc32_gzip_refl(crc, draft->start + size, draft_size(draft) - size - 4);
    roce_put_le32(draft->end - 4, crc ^ error);
}

static void add_vcrc(struct draft *draft)
{
    unsigned crc = 0xFFFF;

    for (const uint8_t *byte = draft->start; byte < draft->end; byte++) {
        crc ^= *byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xD008 : 0);
    }
    roce_put_le16(append(draft, 2), (uint16_t)~crc);
}

struct roce_frame build_transport(uint8_t *buffer, const struct build_path *path,
                                  const struct build_transport *transport)
{
    struct draft draft = draft_begin(buffer);
    const uint8_t *bth = draft.start;
    bool infiniband = path->carrier == ROCE_CARRIER_INFINIBAND;
    uint16_t type = 0x8915;

    add_transport(&draft, transport);
    if (infiniband && path->no_grh) {
        draft_lrh(&draft, path);
    } else if (infiniband || path->carrier == ROCE_CARRIER_ROCEV1) {
        draft_grh(&draft, path);
    } else {
        draft_udp(&draft, path);
        type = draft_ip(&draft, path, IPPROTO_UDP);
    }
    put_icrc(&draft, path, bth, transport->icrc_error);
    if (infiniband && !path->no_grh)
        draft_lrh(&draft, path);
    if (infiniband)
        add_vcrc(&draft);
    return draft_finish(&draft, path, type);
}
