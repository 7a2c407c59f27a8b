/* The two ends of a frame's connection, named as in the report. */
#ifndef ROCE_PLUGIN_ENDS_H
#define ROCE_PLUGIN_ENDS_H

#include "dissect.h"

struct end {
    struct roce_address address;
    int32_t qpn;    /* or ROCE_UNKNOWN */
    int32_t number; /* the same, but on iWARP the TCP port */
    roce_flow flow; /* what it sends, or 0 */
    uint32_t id;    /* of that flow, from 1; unlike a connection's number, it never changes */
    char name[sizeof(struct roce_text) + sizeof "/16777215"]; /* "192.0.2.1/20" */
};

struct ends {
    struct end at[2]; /* at[0] sent the first packet */
};

void ends_register(void);

/* As they stand, until the next frame is fed. NULL for a frame of no connection. */
const struct ends *ends_of(const struct record *record);

/* Which of the two sent the packet. */
unsigned ends_sender(const struct ends *ends, const struct visit *visit);

/* Or ROCE_UNKNOWN. */
int32_t ends_source_qp(const struct record *record);

/* A name as one of Wireshark's addresses, which points to it. */
static inline address text_address(const char *name)
{
    return (address)ADDRESS_INIT(AT_STRINGZ, (int)strlen(name) + 1, name);
}

#endif
