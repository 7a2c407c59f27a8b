#include "dissector/cm.h"

#include "cm_message.h"
#include "layers.h"
#include "names.h"

#define CM_SIZE 232

/* Offsets of the fields that several messages have; 0 where one has none. */
static const struct cm_layout {
    const char *name;
    uint8_t remote_id;
    uint8_t service_id;
    uint8_t qpn;
    uint8_t starting_psn;
    uint8_t private_data;
} layouts[] = {
    [ROCE_CM_REQ] = {"REQ", 0, 8, 32, 44, 140},
    [ROCE_CM_MRA] = {"MRA", 4, 0, 0, 0, 10},
    [ROCE_CM_REJ] = {"REJ", 4, 0, 0, 0, 84},
    [ROCE_CM_REP] = {"REP", 4, 0, 12, 20, 36},
    [ROCE_CM_RTU] = {"RTU", 4, 0, 0, 0, 8},
    [ROCE_CM_DREQ] = {"DREQ", 4, 0, 8, 0, 12},
    [ROCE_CM_DREP] = {"DREP", 4, 0, 0, 0, 8},
    [ROCE_CM_SIDR_REQ] = {"SIDR_REQ", 0, 8, 0, 0, 16},
    [ROCE_CM_SIDR_REP] = {"SIDR_REP", 0, 12, 8, 0, 96},
    [ROCE_CM_LAP] = {"LAP", 4, 0, 0, 0, 64},
    [ROCE_CM_APR] = {"APR", 4, 0, 0, 0, 84},
};

static bool holds(const struct cm_message *message, uint32_t at, uint32_t size)
{
    return at != 0 && at + size <= message->size;
}

/* A big-endian number, or 0 if the message has none there or is cut before its end. */
static uint64_t number_at(const struct cm_message *message, uint32_t at, uint32_t size)
{
    uint64_t value = 0;

    if (!holds(message, at, size))
        return 0;
    for (uint32_t i = 0; i < size; i++)
        value = value << 8 | message->bytes[at + i];
    return value;
}

const char *roce_name_port_space(unsigned value)
{
    switch (value) {
    case 0x0002:
        return "IPoIB";
    case 0x0106:
        return "TCP";
    case 0x0111:
        return "UDP";
    case 0x013F:
        return "IB";
    default:
        return NULL;
    }
}

/* Applications that address by GID have a port too, but no addresses in their private data. */
static bool starts_with_addresses(const struct cm_message *message)
{
    bool is_request = message->type == ROCE_CM_REQ || message->type == ROCE_CM_SIDR_REQ;

    if (!is_request || !message->has_port || !holds(message, message->private_at, RDMA_CM_IP_SIZE))
        return false;

    const uint8_t *header = message->bytes + message->private_at;
    return header[0] == 0 && (header[1] >> 4 == 4 || header[1] >> 4 == 6);
}

bool roce_cm_locate(const struct roce_packet *packet, struct cm_message *message)
{
    if (!roce_has_header(packet, ROCE_HEADER_MAD))
        return false;

    const uint8_t *mad = roce_header(packet, ROCE_HEADER_MAD);
    unsigned attribute = roce_be16(mad + 16);
    if (mad[1] != MAD_CLASS_CM || attribute < ROCE_CM_REQ || attribute > ROCE_CM_APR)
        return false;

    *message = (struct cm_message){
        .type = attribute,
        .bytes = mad + MAD_SIZE,
        .size = ROCE_MIN(roce_captured_payload(packet) - MAD_SIZE, CM_SIZE),
        .has_remote_id = layouts[attribute].remote_id != 0,
        .service_at = layouts[attribute].service_id,
        .private_at = layouts[attribute].private_data,
    };

    uint64_t port_space = number_at(message, message->service_at, 8) >> 16;
    message->has_port = port_space <= UINT16_MAX && roce_name_port_space((unsigned)port_space);
    if (starts_with_addresses(message)) {
        message->ip_at = message->private_at;
        message->private_at += RDMA_CM_IP_SIZE;
    }
    return true;
}

static enum roce_transport requested_transport(const uint8_t *req)
{
    static const uint8_t transports[] = {ROCE_TRANSPORT_RC, ROCE_TRANSPORT_UC, ROCE_TRANSPORT_RD};
    unsigned type = req[43] >> 1 & 3;

    if (type < ROCE_COUNT(transports))
        return transports[type];
    return (req[51] & 7) == 1 ? ROCE_TRANSPORT_XRC : ROCE_TRANSPORT_NONE;
}

static void read_req(const struct cm_message *message, struct roce_cm *cm)
{
    const uint8_t *req = message->bytes;

    if (holds(message, 51, 1)) {
        unsigned mtu_code = req[50] >> 4;

        cm->has_parameters = true;
        cm->transport = requested_transport(req);
        cm->path_mtu = mtu_code >= 1 && mtu_code <= 5 ? (uint16_t)(128 << mtu_code) : 0;
        cm->retry_count = req[47] & 7;
        cm->rnr_retry_count = req[50] & 7;
    }
    cm->has_ack_timeout = holds(message, 95, 1);
    cm->ack_timeout = (uint8_t)(number_at(message, 95, 1) >> 3);
}

static void read_addresses(const uint8_t *header, struct roce_cm *cm)
{
    cm->has_addresses = true;
    cm->source_port = roce_be16(header + 2);
    if (header[1] >> 4 == 4) {
        set_ipv4_address(&cm->source, header + 16);
        set_ipv4_address(&cm->destination, header + 32);
    } else {
        memcpy(&cm->source, header + 4, sizeof cm->source);
        memcpy(&cm->destination, header + 20, sizeof cm->destination);
    }
}

bool roce_cm_decode(const struct roce_packet *packet, struct roce_cm *cm)
{
    struct cm_message message;

    if (!roce_cm_locate(packet, &message))
        return false;

    const struct cm_layout *layout = &layouts[message.type];
    if (message.size < layout->remote_id + 4U)
        return false;

    *cm = (struct roce_cm){
        .type = message.type,
        .local_id = roce_be32(message.bytes),
        .remote_id = (uint32_t)number_at(&message, layout->remote_id, 4),
        .service_id = number_at(&message, layout->service_id, 8),
        .qpn = (uint32_t)number_at(&message, layout->qpn, 3),
        .has_psn = holds(&message, layout->starting_psn, 3),
        .starting_psn = (uint32_t)number_at(&message, layout->starting_psn, 3),
        .has_port = message.has_port,
    };
    if (cm->has_port)
        cm->port = (uint16_t)cm->service_id;
    if (message.ip_at)
        read_addresses(message.bytes + message.ip_at, cm);
    if (message.size > message.private_at) {
        cm->private_data = message.bytes + message.private_at;
        cm->private_length = (uint16_t)(message.size - message.private_at);
    }

    if (cm->type == ROCE_CM_REQ) {
        read_req(&message, cm);
    } else if (cm->type == ROCE_CM_REP) {
        cm->has_parameters = holds(&message, 27, 1);
        cm->rnr_retry_count = (uint8_t)(number_at(&message, 27, 1) >> 5);
    } else if (cm->type == ROCE_CM_REJ) {
        cm->reason = (uint16_t)number_at(&message, 10, 2);
    } else if (cm->type == ROCE_CM_SIDR_REP) {
        cm->reason = (uint16_t)number_at(&message, 4, 1);
    }
    return true;
}

const char *roce_cm_type_name(enum roce_cm_type type)
{
    return type >= ROCE_CM_REQ && type <= ROCE_CM_APR ? layouts[type].name : "unknown";
}

const char *roce_name_reject(unsigned value)
{
    static const char *const reasons[] = {
        [1] = "no QP available",
        [2] = "no EE context available",
        [3] = "no resources available",
        [4] = "timeout",
        [5] = "unsupported request",
        [6] = "invalid communication ID",
        [7] = "invalid communication instance",
        [8] = "invalid service ID (nobody listens)",
        [9] = "invalid transport type",
        [10] = "stale connection",
        [11] = "RDC does not exist",
        [12] = "invalid GID",
        [13] = "invalid LID",
        [14] = "invalid service level",
        [15] = "invalid traffic class",
        [16] = "invalid hop limit",
        [17] = "invalid packet rate",
        [18] = "invalid alternate GID",
        [19] = "invalid alternate LID",
        [20] = "invalid alternate service level",
        [21] = "invalid alternate traffic class",
        [22] = "invalid alternate hop limit",
        [23] = "invalid alternate packet rate",
        [24] = "port and CM redirect",
        [25] = "port redirect",
        [26] = "invalid path MTU",
        [27] = "too few responder resources",
        [28] = "refused by the application",
        [29] = "invalid RNR retry count",
        [30] = "duplicate local communication ID",
        [31] = "invalid class version",
        [32] = "invalid flow label",
        [33] = "invalid alternate flow label",
        [35] = "vendor option not supported",
    };

    return NAME_IN(reasons, value, NULL);
}

const char *roce_name_sidr_status(unsigned value)
{
    static const char *const statuses[] = {
        "success",  "service ID not supported", "rejected by the application", "no QP available",
        "redirect", "invalid class version",
    };

    return NAME_IN(statuses, value, NULL);
}

const char *roce_cm_reject_text(unsigned reason)
{
    const char *name = roce_name_reject(reason);

    return name ? name : "unknown reason";
}

const char *roce_cm_sidr_status_text(unsigned status)
{
    const char *name = roce_name_sidr_status(status);

    return name ? name : "unknown status";
}
