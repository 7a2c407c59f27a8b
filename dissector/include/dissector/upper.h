/* Naming what runs on top of RDMA. Decoding it in full is left to Wireshark. */
#ifndef ROCE_DISSECTOR_UPPER_H
#define ROCE_DISSECTOR_UPPER_H

#include "dissector/cm.h"

enum roce_protocol {
    ROCE_PROTOCOL_UNKNOWN,
    ROCE_PROTOCOL_NVME,
    ROCE_PROTOCOL_NFS,
    ROCE_PROTOCOL_SMB_DIRECT,
    ROCE_PROTOCOL_ISER,
    ROCE_PROTOCOL_LUSTRE,
    ROCE_PROTOCOL_IPOIB,
    ROCE_PROTOCOL_NCCL,
    ROCE_PROTOCOL_COUNT,
};

/* "NVMe-oF"; NULL for ROCE_PROTOCOL_UNKNOWN. */
const char *roce_protocol_name(enum roce_protocol protocol);

/* The start of a SEND or a WRITE. */
struct roce_message {
    const uint8_t *bytes;
    uint32_t captured; /* in `bytes` */
    uint32_t length;   /* of the message so far */
    bool whole;        /* it ends there */
};

/* What a connection request asks for. */
struct roce_service {
    uint8_t protocol;
    bool has_queue;
    uint16_t queue; /* NVMe's queue ID */
};

/* For RDMA-CM and MPA alike: the server's port, and the application's private data. */
struct roce_service roce_service_at(uint16_t port, const uint8_t *private_data, size_t size);
struct roce_service roce_service_of(const struct roce_cm *request);

/* Of a SEND. For NVMe-oF and NCCL one message is too little; see nvme.h and nccl.h. */
enum roce_protocol roce_protocol_of(const struct roce_message *message);

#endif
