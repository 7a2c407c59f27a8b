/* Upper-layer protocols, by their connection requests and by their messages. */
#include "base/bytes.h"
#include "dissector/storage.h"
#include "names.h"

#define RPC_PRIVATE_MAGIC 0xF6AB0E18
#define LUSTRE_MAGIC      0x0BE91B91

#define NVME_PORT           4420
#define NVME_DISCOVERY_PORT 8009
#define NVME_PRIVATE_SIZE   8

const char *roce_protocol_name(enum roce_protocol protocol)
{
    static const char *const names[] = {
        [ROCE_PROTOCOL_NVME] = "NVMe-oF",
        [ROCE_PROTOCOL_NFS] = "NFS",
        [ROCE_PROTOCOL_SMB_DIRECT] = "SMB Direct",
        [ROCE_PROTOCOL_ISER] = "iSER",
        [ROCE_PROTOCOL_LUSTRE] = "Lustre",
        [ROCE_PROTOCOL_IPOIB] = "IPoIB",
        [ROCE_PROTOCOL_NCCL] = "NCCL",
    };

    return NAME_IN(names, protocol, NULL);
}

/* LNet writes its magic number and version in the sender's byte order. */
static bool has_lustre_magic(const uint8_t *bytes, size_t size)
{
    if (size < 6)
        return false;

    unsigned version = roce_le32(bytes) == LUSTRE_MAGIC   ? roce_le16(bytes + 4)
                       : roce_be32(bytes) == LUSTRE_MAGIC ? roce_be16(bytes + 4)
                                                          : 0;

    return version == 0x11 || version == 0x12;
}

struct roce_service roce_service_at(uint16_t port, const uint8_t *private_data, size_t size)
{
    static const struct {
        uint16_t port;
        uint8_t protocol;
    } ports[] = {
        {445, ROCE_PROTOCOL_SMB_DIRECT},
        {5445, ROCE_PROTOCOL_SMB_DIRECT},
        {3260, ROCE_PROTOCOL_ISER},
        {20049, ROCE_PROTOCOL_NFS},
    };

    if (size >= 4 && roce_be32(private_data) == RPC_PRIVATE_MAGIC)
        return (struct roce_service){.protocol = ROCE_PROTOCOL_NFS};
    if (has_lustre_magic(private_data, size))
        return (struct roce_service){.protocol = ROCE_PROTOCOL_LUSTRE};
    /* Format 0, the queue ID, and the sizes of the host's two queues. */
    if ((port == NVME_PORT || port == NVME_DISCOVERY_PORT) && size >= NVME_PRIVATE_SIZE &&
        !roce_le16(private_data) && roce_le16(private_data + 4) && roce_le16(private_data + 6))
        return (struct roce_service){ROCE_PROTOCOL_NVME, true, roce_le16(private_data + 2)};
    for (size_t i = 0; i < ROCE_COUNT(ports); i++) {
        if (ports[i].port == port)
            return (struct roce_service){.protocol = ports[i].protocol};
    }
    return (struct roce_service){0};
}

struct roce_service roce_service_of(const struct roce_cm *request)
{
    /* IPoIB's service ID is a prefix and a QP number. Linux's prefix is not the RFC's. */
    uint64_t prefix = request->service_id >> 24;

    if (prefix == UINT64_C(0x1000000000) || prefix == UINT64_C(0x0100000000))
        return (struct roce_service){.protocol = ROCE_PROTOCOL_IPOIB};
    return roce_service_at(request->port, request->private_data, request->private_length);
}

static bool is_rpc(const struct roce_message *message)
{
    return roce_rpc_decode(message, ROCE_STORAGE_NEITHER).certain;
}

static bool is_smb_direct(const struct roce_message *message)
{
    return roce_smb_decode(message, &(uint32_t){0}).certain;
}

/* A control header, then an iSCSI command, login or response whose lengths fit the message. */
static bool is_iser(const struct roce_message *message)
{
    enum {
        ISER_SIZE = 28,
        HEADERS_SIZE = ISER_SIZE + 48,
        FINAL = 0x80
    };

    if (message->captured < ISER_SIZE + 8 || (roce_be32(message->bytes) & 0xF3FFFFFF) != 0x10000000)
        return false;

    const uint8_t *iscsi = message->bytes + ISER_SIZE;
    unsigned opcode = iscsi[0] & 0xBF;
    uint32_t size = HEADERS_SIZE + 4U * iscsi[4] + roce_be24(iscsi + 5);
    bool known = opcode == 0x01 || opcode == 0x03 || opcode == 0x23 ||
                 (opcode == 0x21 && (iscsi[1] & FINAL));

    return known && (message->whole ? message->length - size < 4 : message->length < size);
}

static bool is_lustre(const struct roce_message *message)
{
    return has_lustre_magic(message->bytes, message->captured);
}

/* An EtherType and two reserved bytes, then a packet of that type and of the right length. */
static bool is_ipoib(const struct roce_message *message)
{
    enum {
        HEADER_SIZE = 4,
        ARP_INFINIBAND = 32,
        ADDRESS_SIZE = 20,
        IPV6_HEADER = 40
    };

    if (message->captured < HEADER_SIZE + 6 || roce_be16(message->bytes + 2))
        return false;

    const uint8_t *packet = message->bytes + HEADER_SIZE;
    unsigned type = roce_be16(message->bytes);
    uint32_t size = HEADER_SIZE;

    if (type == 0x0806)
        return roce_be16(packet) == ARP_INFINIBAND && packet[4] == ADDRESS_SIZE;
    if (type == 0x0800 && packet[0] == 0x45)
        size += roce_be16(packet + 2);
    else if (type == 0x86DD && packet[0] >> 4 == 6)
        size += IPV6_HEADER + roce_be16(packet + 4);
    return message->whole ? message->length == size : message->length < size;
}

enum roce_protocol roce_protocol_of(const struct roce_message *message)
{
    static bool (*const tests[ROCE_PROTOCOL_COUNT])(const struct roce_message *) = {
        [ROCE_PROTOCOL_NFS] = is_rpc,     [ROCE_PROTOCOL_SMB_DIRECT] = is_smb_direct,
        [ROCE_PROTOCOL_ISER] = is_iser,   [ROCE_PROTOCOL_LUSTRE] = is_lustre,
        [ROCE_PROTOCOL_IPOIB] = is_ipoib,
    };

    for (unsigned protocol = 0; protocol < ROCE_PROTOCOL_COUNT; protocol++) {
        if (tests[protocol] && tests[protocol](message))
            return protocol;
    }
    return ROCE_PROTOCOL_UNKNOWN;
}
