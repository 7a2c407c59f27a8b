/* Where a CM message and its parts lie. */
#ifndef ROCE_DISSECTOR_CM_MESSAGE_H
#define ROCE_DISSECTOR_CM_MESSAGE_H

#include "dissector/cm.h"

#define MAD_CLASS_CM    0x07
#define RDMA_CM_IP_SIZE 36

/* Offsets count from the end of the MAD header. */
struct cm_message {
    enum roce_cm_type type;
    const uint8_t *bytes;
    uint32_t size; /* as far as it was captured */
    bool has_remote_id;
    uint32_t service_at; /* 0 if it has no service id */
    bool has_port;       /* the service id was captured and is RDMA-CM's */
    uint32_t ip_at;      /* RDMA-CM's addresses, if they were captured whole; else 0 */
    uint32_t private_at; /* the application's private data */
};

bool roce_cm_locate(const struct roce_packet *packet, struct cm_message *message);

/* NULL for a value without a name. */
const char *roce_name_port_space(unsigned value);
const char *roce_name_reject(unsigned value);
const char *roce_name_sidr_status(unsigned value);

#endif
