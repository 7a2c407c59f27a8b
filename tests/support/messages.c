/* CM messages, pause frames and LLDP. */
#include "base/macros.h"
#include "draft.h"

#define MAD_SIZE        256
#define MAD_HEADER_SIZE 24

static void put_req(uint8_t *req, const struct roce_cm *cm)
{
    static const uint8_t types[ROCE_TRANSPORT_COUNT] = {
        [ROCE_TRANSPORT_UC] = 1, [ROCE_TRANSPORT_RD] = 2, [ROCE_TRANSPORT_XRC] = 3};
    unsigned mtu_code = (unsigned)__builtin_ctz(cm->path_mtu ? cm->path_mtu : 1024) - 7;

    put_be24(req + 32, cm->qpn);
    req[43] = (uint8_t)(types[cm->transport] << 1);
    put_be24(req + 44, cm->starting_psn);
    req[47] = cm->retry_count;
    roce_put_be16(req + 48, 0xFFFF);
    req[50] = (uint8_t)(mtu_code << 4 | cm->rnr_retry_count);
    req[51] = cm->transport == ROCE_TRANSPORT_XRC;
    req[95] = (uint8_t)(cm->ack_timeout << 3);
}

/* Returns the offset of the private data. */
static size_t put_message(uint8_t *message, const struct roce_cm *cm)
{
    uint64_t service = cm->has_port && !cm->service_id ? 0x01060000U | cm->port : cm->service_id;

    roce_put_be32(message, cm->local_id);
    roce_put_be32(message + 4, cm->remote_id);
    switch (cm->type) {
    case ROCE_CM_REQ:
        roce_put_be64(message + 8, service);
        put_req(message, cm);
        return 140;
    case ROCE_CM_MRA:
        return 10;
    case ROCE_CM_REJ:
        roce_put_be16(message + 10, cm->reason);
        return 84;
    case ROCE_CM_REP:
        put_be24(message + 12, cm->qpn);
        put_be24(message + 20, cm->starting_psn);
        message[27] = (uint8_t)(cm->rnr_retry_count << 5);
        return 36;
    case ROCE_CM_DREQ:
        put_be24(message + 8, cm->qpn);
        return 12;
    case ROCE_CM_SIDR_REQ:
        roce_put_be64(message + 8, service);
        return 16;
    case ROCE_CM_SIDR_REP:
        message[4] = (uint8_t)cm->reason;
        put_be24(message + 8, cm->qpn);
        roce_put_be64(message + 12, service);
        return 96;
    case ROCE_CM_LAP:
        return 64;
    case ROCE_CM_APR:
        return 84;
    default:
        return 8;
    }
}

static size_t put_addresses(uint8_t *header, const struct roce_cm *cm)
{
    bool ipv4 = roce_be64(cm->source.bytes) == 0;
    size_t unused = ipv4 ? 12 : 0;

    header[1] = ipv4 ? 0x40 : 0x60;
    roce_put_be16(header + 2, cm->source_port);
    memcpy(header + 4 + unused, cm->source.bytes + unused, 16 - unused);
    memcpy(header + 20 + unused, cm->destination.bytes + unused, 16 - unused);
    return 36;
}

struct roce_frame build_cm(uint8_t *buffer, const struct build_path *path, const struct roce_cm *cm)
{
    uint8_t mad[MAD_SIZE] = {1, 0x07, 2, 0x03};
    size_t at = MAD_HEADER_SIZE + put_message(mad + MAD_HEADER_SIZE, cm);

    roce_put_be16(mad + 16, cm->type);
    if (cm->has_addresses)
        at += put_addresses(mad + at, cm);
    if (cm->private_data)
        memcpy(mad + at, cm->private_data, ROCE_MIN(cm->private_length, MAD_SIZE - at));

    struct build_transport datagram = {
        .opcode = OP_UD_SEND,
        .dest_qp = 1,
        .source_qp = 1,
        .qkey = 0x80010000,
        .payload = mad,
        .payload_length = MAD_SIZE,
    };
    return build_transport(buffer, path, &datagram);
}

struct roce_frame build_pause(uint8_t *buffer, const struct build_path *path,
                              const struct roce_pause *pause)
{
    uint8_t control[20] = {0x00, 0x01};

    if (pause->enabled >> ROCE_PRIORITY_ALL) {
        roce_put_be16(control + 2, pause->quanta[ROCE_PRIORITY_ALL]);
    } else {
        roce_put_be32(control, 0x0101U << 16 | pause->enabled);
        for (size_t priority = 0; priority < ROCE_PRIORITIES; priority++)
            roce_put_be16(control + 4 + 2 * priority, pause->quanta[priority]);
    }
    return build_ethernet(buffer, path, 0x8808, control, sizeof control);
}

static uint8_t *add_tlv(struct draft *draft, unsigned type, size_t size)
{
    roce_put_be16(append(draft, 2), (uint16_t)(type << 9 | size));
    return append(draft, size);
}

static uint8_t *add_dcbx_tlv(struct draft *draft, unsigned subtype, size_t size)
{
    uint8_t *value = add_tlv(draft, 127, 4 + size);

    roce_put_be32(value, 0x0080C200 | subtype);
    return value + 4;
}

static void put_classes(uint8_t *tables, const struct roce_dcbx_ets *ets)
{
    for (size_t i = 0; i < ROCE_PRIORITIES; i++) {
        tables[i / 2] |= (uint8_t)(ets->class_of_priority[i] << (i % 2 ? 0 : 4));
        tables[4 + i] = ets->percent_of_class[i];
    }
}

static void add_ets(struct draft *draft, unsigned subtype, const struct roce_dcbx_ets *ets)
{
    if (!ets->present)
        return;

    uint8_t *value = add_dcbx_tlv(draft, subtype, 21);
    value[0] = (uint8_t)(ets->willing << 7);
    put_classes(value + 1, ets);
    memcpy(value + 13, ets->algorithm_of_class, ROCE_PRIORITIES);
}

static void add_ieee(struct draft *draft, const struct roce_dcbx *dcbx)
{
    add_ets(draft, 9, &dcbx->ets);
    add_ets(draft, 10, &dcbx->ets_recommendation);
    if (dcbx->has_pfc) {
        uint8_t *value = add_dcbx_tlv(draft, 11, 2);
        value[0] = (uint8_t)(dcbx->pfc_willing << 7 | dcbx->pfc_capability);
        value[1] = dcbx->pfc_enabled;
    }

    uint8_t *entry = add_dcbx_tlv(draft, 12, 1 + (size_t)3 * dcbx->application_count) + 1;
    for (size_t i = 0; i < dcbx->application_count; i++, entry += 3) {
        const struct roce_dcbx_application *application = &dcbx->applications[i];
        entry[0] = (uint8_t)(application->priority << 5 | application->selector);
        roce_put_be16(entry + 1, application->value);
    }
}

/* Returns the bytes after the feature's versions, flags and subtype. */
static uint8_t *add_cee_feature(struct draft *draft, unsigned type, size_t size, bool willing)
{
    uint8_t *value = add_tlv(draft, type, 4 + size);

    value[2] = (uint8_t)(0x80 | willing << 6);
    return value + 4;
}

static void add_cee(struct draft *draft, const struct roce_dcbx *dcbx)
{
    uint8_t *start = add_tlv(draft, 127, 4);

    roce_put_be32(start, 0x001B2102);
    roce_put_be32(add_tlv(draft, 1, 10) + 2, 1); /* control, with the first sequence number */
    if (dcbx->ets.present)
        put_classes(add_cee_feature(draft, 2, 13, dcbx->ets.willing), &dcbx->ets);
    if (dcbx->has_pfc)
        roce_put_be16(add_cee_feature(draft, 3, 2, dcbx->pfc_willing),
                      (uint16_t)(dcbx->pfc_enabled << 8 | dcbx->pfc_capability));

    uint8_t *entry = add_cee_feature(draft, 4, (size_t)6 * dcbx->application_count, false);
    for (size_t i = 0; i < dcbx->application_count; i++, entry += 6) {
        const struct roce_dcbx_application *application = &dcbx->applications[i];
        uint32_t port = application->selector != ROCE_DCBX_ETHERTYPE;
        roce_put_be16(entry, application->value);
        roce_put_be32(entry + 2, port << 24 | 0x1B2100 | 1U << application->priority);
    }
    roce_put_be16(start - 2, (uint16_t)(127 << 9 | (draft->end - start)));
}

struct roce_frame build_lldp(uint8_t *buffer, const struct build_path *path,
                             const struct roce_dcbx *dcbx)
{
    struct draft draft = draft_begin(buffer);

    /* The chassis and the port, each with a local name, and the time to live. */
    roce_put_be16(add_tlv(&draft, 1, 2), 7 << 8 | 'c');
    roce_put_be16(add_tlv(&draft, 2, 2), 7 << 8 | 'p');
    roce_put_be16(add_tlv(&draft, 3, 2), 120);
    (dcbx->cee ? add_cee : add_ieee)(&draft, dcbx);
    add_tlv(&draft, 0, 0);
    return draft_finish(&draft, path, 0x88CC);
}
