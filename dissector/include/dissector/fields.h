/*
 * The field table, and a walk over the fields of a packet. Whatever shows packets field by field
 * is built on these two, and needs to know nothing of the protocols.
 */
#ifndef ROCE_DISSECTOR_FIELDS_H
#define ROCE_DISSECTOR_FIELDS_H

#include <stddef.h>

#include "dissector/packet.h"

enum roce_field_type {
    ROCE_FIELD_DECIMAL, /* the first four are in `number` */
    ROCE_FIELD_HEX,
    ROCE_FIELD_FLAG,
    ROCE_FIELD_MAC,
    ROCE_FIELD_IPV4, /* the next three are in `bytes` */
    ROCE_FIELD_IPV6, /* also a GID */
    ROCE_FIELD_BYTES,
    ROCE_FIELD_TEXT, /* in `name`; written by the library, never taken from the packet */
};

struct roce_value;

struct roce_field {
    const char *name; /* "roce.bth.psn"; no two fields or groups share one */
    const char *label;
    uint16_t bit_offset; /* from the top bit of its group's first byte */
    uint16_t bit_width;  /* 0 for TEXT, and for BYTES whose length varies */
    uint8_t type;
    bool generated; /* worked out, not read from `bit_offset` */
    /* NULL, or names values of at most 16 bits, giving NULL for one without a name. */
    const char *(*name_of)(unsigned value);
    /* For the walk: NULL, or completes the value and says whether the packet has the field. */
    bool (*resolve)(const struct roce_packet *packet, struct roce_value *value);
};

/* A header, or another set of fields that is shown as one. Groups do not nest. */
struct roce_group {
    const char *name; /* "roce.bth" */
    const char *label;
    const struct roce_field *fields;
    size_t field_count;
    bool repeats; /* a packet may have it several times; it has any other at most once */
    bool generic; /* Ethernet, IP and the like, which other dissectors show too */
};

extern const struct roce_group roce_groups[];
extern const size_t roce_group_count;

/* `offset` and `length` are in the frame, and lie within its captured bytes. */
struct roce_group_span {
    const struct roce_group *group;
    uint32_t offset;
    uint32_t length;
};

struct roce_value {
    const struct roce_group *group;
    const struct roce_field *field; /* points into group->fields */
    uint64_t number;
    const char *name;     /* the number's name, or the text; lives for ever; may be NULL */
    const uint8_t *bytes; /* `length` bytes of the frame, at `offset` */
    uint32_t offset;
    uint32_t length; /* 0 if no bytes stand behind the value */
};

/* Either callback may be NULL. What they are given is valid only during the call. */
struct roce_field_visitor {
    void (*group)(void *context, const struct roce_group_span *span);
    void (*field)(void *context, const struct roce_value *value);
    void *context;
};

/*
 * Visits each group of the packet in wire order, and after each group its fields. Takes any
 * packet. Fields that the capture cut off are left out. iWARP shows after roce_iwarp_apply(),
 * and a clear-to-send with ROCE_PACKET_CLEAR_TO_SEND.
 */
void roce_walk_fields(const struct roce_packet *packet, const struct roce_field_visitor *visitor);

/* NULL if there is no such field. */
const struct roce_field *roce_field_find(const char *name);

const char *roce_field_type_name(enum roce_field_type type); /* "decimal" */

/* Printable ASCII, returned by value as struct roce_text is. */
struct roce_value_text {
    char text[128];
};

/* For people: "1024", "0x000011", "RC Acknowledge (0x11)", "yes". Long BYTES end in "...". */
struct roce_value_text roce_value_text(const struct roce_value *value);

/* The same without the number's name: "0x11". */
struct roce_value_text roce_value_bare_text(const struct roce_value *value);

#endif
