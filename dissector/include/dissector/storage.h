/* What storage protocols have in common: commands, and the replies that end them. */
#ifndef ROCE_DISSECTOR_STORAGE_H
#define ROCE_DISSECTOR_STORAGE_H

#include "dissector/upper.h"

enum roce_command_kind {
    ROCE_COMMAND_READ,
    ROCE_COMMAND_WRITE,
    ROCE_COMMAND_ADMIN, /* NVMe's, and its Fabrics commands on any queue */
    ROCE_COMMAND_OTHER, /* such as a Flush, or all that a file protocol does besides I/O */
    ROCE_COMMAND_KINDS,
};

/* "read", "write", "admin" or "other". */
const char *roce_command_kind_name(enum roce_command_kind kind);

/* What a command asks for. */
struct roce_command_type {
    uint8_t protocol;
    uint8_t code;
    uint8_t variant; /* a Fabrics command's type; or NFS's version, and 0 if that is not known */
    bool admin;      /* NVMe numbers its admin commands apart */
};

/* Both are NULL for what has no name. */
const char *roce_operation_name(struct roce_command_type operation);
const char *roce_status_name(struct roce_command_type operation, uint32_t status);

/* The host's memory that a command lets the target READ or WRITE. */
struct roce_buffer {
    uint64_t address;
    uint32_t key;
    uint32_t length; /* 0 if there is none */
};

#define ROCE_COMMAND_BUFFERS 2

struct roce_command {
    uint64_t id;
    struct roce_buffer buffers[ROCE_COMMAND_BUFFERS]; /* the first few */
    uint32_t length;                                  /* of its data; 0 if not known */
    struct roce_command_type operation;
    uint8_t kind;
    bool waits; /* for an event, by design */
};

struct roce_reply {
    uint64_t id;
    uint32_t status;
    uint32_t length; /* of the data that was moved, if `has_length` */
    bool has_length;
    bool failed;
};

enum roce_storage_role {
    ROCE_STORAGE_NEITHER,
    ROCE_STORAGE_COMMAND,
    ROCE_STORAGE_REPLY,
};

struct roce_storage_message {
    enum roce_storage_role role;
    bool certain; /* no other protocol's message would look like this */
    union {
        struct roce_command command;
        struct roce_reply reply;
    };
};

/* RPC-over-RDMA version 1. `usual` is what its sender sends, for a message that does not say. */
struct roce_storage_message roce_rpc_decode(const struct roce_message *message,
                                            enum roce_storage_role usual);
/*
 * SMB2 in SMB Direct. A compound is one command, which goes by the first in it. `to_come` is what
 * the sender's last fragment left to come, and is brought up to date.
 */
struct roce_storage_message roce_smb_decode(const struct roce_message *message, uint32_t *to_come);

#endif
