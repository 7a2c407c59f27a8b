/*
 * How the structs of a result are named in a summary. The same tables serve writing and reading.
 *
 * Stored summaries depend on every key, name and default here. A new member gets a new row, whose
 * default is what older summaries read as. A member that is renamed keeps its key, by RENAMED().
 */
#ifndef SUMMARY_SHAPES_H
#define SUMMARY_SHAPES_H

#include "summary/summary.h"

enum form {
    FORM_NUMBER,
    FORM_FLAG,
    FORM_BITS, /* all 64, which a JSON number does not hold */
    FORM_NAME, /* of an enum's member */
    FORM_NAME_SET,
    FORM_FINDING,
    FORM_FINDING_SET,
    FORM_ADDRESS,
    FORM_TEXT,
    FORM_RECORD,
    FORM_METRICS, /* a record, with ROCE_METRICS beside its fields */
    FORM_COUNT,
};

struct shape {
    enum form form;
    int64_t least;
    int64_t most; /* or less, if the member is too narrow */
    int64_t absent;
    size_t count; /* of the names or the fields */
    const char *const *names;
    const struct field *fields;
};

enum layout {
    LAYOUT_ONE,
    LAYOUT_ARRAY,   /* of a fixed length; defaults at its end are left off */
    LAYOUT_LIST,    /* an array and its count */
    LAYOUT_KEYED,   /* an array that an enum indexes */
    LAYOUT_SAMPLES, /* a trail's, as one array for each field, of the steps between its values */
    LAYOUT_FACTS,   /* an occurrence's, in the shape that its kind has */
    LAYOUT_COUNT,
};

struct field {
    const char *key;
    const struct shape *shape;
    enum layout layout;
    size_t offset;
    size_t size; /* of one item */
    size_t room;
    size_t count_offset;
    size_t count_size;
    const struct shape *keys;
};

#define SIZE_OF(type, member) sizeof(((struct type *)0)->member)

#define RENAMED(type, member, stored, item)                                                        \
    {                                                                                              \
        .key = (stored), .shape = &(item), .offset = offsetof(struct type, member),                \
        .size = SIZE_OF(type, member)                                                              \
    }
#define FIELD(type, member, item) RENAMED(type, member, #member, item)

#define ITEM_SIZE_OF(type, member) sizeof(*((struct type *)0)->member)
#define ITEMS_OF(type, member, item)                                                               \
    .key = #member, .shape = &(item), .offset = offsetof(struct type, member),                     \
    .size = ITEM_SIZE_OF(type, member), .room = ROCE_COUNT(((struct type *)0)->member)
#define ARRAY(type, member, item)                                                                  \
    {                                                                                              \
        ITEMS_OF(type, member, item), .layout = LAYOUT_ARRAY                                       \
    }
#define LIST(type, member, item, counter)                                                          \
    {                                                                                              \
        ITEMS_OF(type, member, item), .layout = LAYOUT_LIST,                                       \
                                      .count_offset = offsetof(struct type, counter),              \
                                      .count_size = SIZE_OF(type, counter)                         \
    }
#define KEYED(type, member, item, index)                                                           \
    {                                                                                              \
        ITEMS_OF(type, member, item), .layout = LAYOUT_KEYED, .keys = &(index)                     \
    }

#define FIELDS(kind, ...)                                                                          \
    {                                                                                              \
        .form = (kind), .fields = (const struct field[]){__VA_ARGS__},                             \
        .count = sizeof((const struct field[]){__VA_ARGS__}) / sizeof(struct field)                \
    }
#define RECORD(...) FIELDS(FORM_RECORD, __VA_ARGS__)

#define NAMED(kind, list)                                                                          \
    {                                                                                              \
        .form = (kind), .names = (list), .count = ROCE_COUNT(list)                                 \
    }
#define NAMES(list)    NAMED(FORM_NAME, list)
#define NAME_SET(list) NAMED(FORM_NAME_SET, list)

#define RANGE(from, to, otherwise)                                                                 \
    {                                                                                              \
        .form = FORM_NUMBER, .least = (from), .most = (to), .absent = (otherwise)                  \
    }

/*
 * A "known" one is for a signed member, and is ROCE_UNKNOWN by default. A wait is too, and is
 * short enough to multiply.
 */
extern const struct shape as_number, as_known, as_time, as_known_time, as_wait, as_rate, as_psn,
    as_known_psn, as_known_port, as_known_priority, as_mac, as_pause_priority, as_flag, as_bits,
    as_address, as_text, as_finding_kind, as_finding_set, as_severity;

extern const struct shape as_first_copy, as_cut, as_counters, as_carrier, as_timed_command;

/* The records. */
extern const struct shape as_heading, as_point, as_inputs, as_file, as_interface, as_snapshot,
    as_pause_row, as_dcbx_row, as_port_row, as_crossing, as_connection, as_trail, as_storage_queue,
    as_channel, as_burst, as_digest, as_finding;

struct heading {
    uint32_t version;
    const char *written_by;
};

const struct shape *roce_facts_shape(enum roce_finding_kind kind);

/* Numbers, flags and enums of any width. */
int64_t roce_shape_load(const struct shape *shape, const void *value, size_t size);
void roce_shape_store(void *value, size_t size, int64_t number);
int64_t roce_shape_most(const struct shape *shape, size_t size);

#endif
