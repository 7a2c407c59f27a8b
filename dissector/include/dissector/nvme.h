/* NVMe over Fabrics: as much of its capsules as matching commands with completions takes. */
#ifndef ROCE_DISSECTOR_NVME_H
#define ROCE_DISSECTOR_NVME_H

#include "dissector/upper.h"

enum roce_nvme_opcode {
    ROCE_NVME_OP_FLUSH = 0x00,
    ROCE_NVME_OP_WRITE = 0x01,
    ROCE_NVME_OP_READ = 0x02,        /* on an admin queue, Get Log Page */
    ROCE_NVME_OP_ASYNC_EVENT = 0x0C, /* on an admin queue */
    ROCE_NVME_OP_FABRICS = 0x7F,
};

enum roce_nvme_role {
    ROCE_NVME_EITHER,
    ROCE_NVME_ADMIN_QUEUE,
    ROCE_NVME_IO_QUEUE,
};

struct roce_nvme_command {
    uint64_t address; /* of the host's buffer, if `keyed` */
    uint32_t key;
    uint32_t length; /* of its data */
    uint16_t id;
    uint16_t queue; /* that a Connect opens */
    uint8_t opcode;
    uint8_t fabrics_type;
    uint8_t role;  /* of the queue, as far as this command shows it */
    bool keyed;    /* the target moves the data, by READ or WRITE */
    bool connects; /* `queue` is set */
    bool regular;  /* it keeps every rule, as little else would by chance */
};

struct roce_nvme_completion {
    uint16_t id;
    uint16_t queue;  /* some targets leave this at 0 */
    uint16_t status; /* the type in bits 8 to 10, and the code; 0 is success */
    bool do_not_retry;
};

/* Both return false if the message cannot be such a capsule, or too little was captured. */
bool roce_nvme_command_decode(const struct roce_message *message,
                              struct roce_nvme_command *command);
bool roce_nvme_completion_decode(const struct roce_message *message,
                                 struct roce_nvme_completion *completion);

/* Both are NULL for what has no name. A status may mean different things for different opcodes. */
const char *roce_nvme_command_name(uint8_t opcode, uint8_t fabrics_type, bool admin);
const char *roce_nvme_status_name(uint16_t status, uint8_t opcode);

#endif
