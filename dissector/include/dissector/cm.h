/* Connection management messages. */
#ifndef ROCE_DISSECTOR_CM_H
#define ROCE_DISSECTOR_CM_H

#include "dissector/packet.h"

enum roce_cm_type {
    ROCE_CM_REQ = 0x10,
    ROCE_CM_MRA,
    ROCE_CM_REJ,
    ROCE_CM_REP,
    ROCE_CM_RTU,
    ROCE_CM_DREQ,
    ROCE_CM_DREP,
    ROCE_CM_SIDR_REQ,
    ROCE_CM_SIDR_REP,
    ROCE_CM_LAP,
    ROCE_CM_APR,
};

/* Values are 0 where the message has none, or the capture cut them off. */
struct roce_cm {
    enum roce_cm_type type;
    uint32_t local_id; /* the sender's; in SIDR, the request id */
    uint32_t remote_id;
    uint64_t service_id;
    uint32_t qpn; /* REQ, REP, SIDR_REP: the sender's. DREQ: the receiver's */
    bool has_psn;
    uint32_t starting_psn; /* the first that the sender expects to receive */
    uint16_t reason;       /* REJ, or a SIDR_REP's status */

    bool has_parameters; /* the next four, of a REQ; of a REP, rnr_retry_count alone */
    enum roce_transport transport;
    uint16_t path_mtu; /* bytes */
    uint8_t retry_count;
    uint8_t rnr_retry_count;
    bool has_ack_timeout;
    uint8_t ack_timeout; /* 4.096 us times two to this power; 0 is none */

    bool has_port; /* the service id is RDMA-CM's */
    uint16_t port;
    bool has_addresses; /* from RDMA-CM's private data */
    uint16_t source_port;
    struct roce_address source;
    struct roce_address destination;

    const uint8_t *private_data; /* the application's part, as far as it was captured */
    uint16_t private_length;
};

/* False if the packet is no CM message, or is cut before the end of its communication ids. */
bool roce_cm_decode(const struct roce_packet *packet, struct roce_cm *cm);

const char *roce_cm_type_name(enum roce_cm_type type); /* "REQ" */
const char *roce_cm_reject_text(unsigned reason);      /* never NULL */
const char *roce_cm_sidr_status_text(unsigned status); /* never NULL */

#endif
