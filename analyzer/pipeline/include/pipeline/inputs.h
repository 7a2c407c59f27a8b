/* What a capture says of itself, in the form that reports want. */
#ifndef ROCE_PIPELINE_INPUTS_H
#define ROCE_PIPELINE_INPUTS_H

#include "base/macros.h"
#include "capture/reader.h"
#include "engine/engine.h"
#include "points/grouping.h"

/* Strings may hold any bytes. All but the name may be NULL. */
struct roce_input_file {
    const char *name;
    const char *format;
    const char *compression;
    const char *problem; /* why it was not read to its end */
    /* Among those of the inputs: the points, one after another, that its frames went to. */
    uint32_t first_point;
    uint32_t point_count;
};

struct roce_input_point {
    const char *name;
    unsigned formation; /* bits of enum roce_formation */
    size_t file_count;
};

/* A file in a folder that is no capture. */
struct roce_skipped_file {
    const char *name;
    const char *reason; /* what it was taken for */
};

struct roce_input_interface {
    const char *name;     /* or NULL */
    uint64_t speed;       /* bits a second, or 0 */
    int64_t drops;        /* or ROCE_UNKNOWN */
    uint32_t snap_length; /* or 0 */
    uint16_t link_type;
};

/* Where the packets came from, and how they were analysed. All zeros is a valid description. */
struct roce_inputs {
    size_t file_count;
    struct roce_input_file *files;
    size_t interface_count;
    struct roce_input_interface *interfaces;
    size_t point_count;              /* 0 where the input was not divided into points */
    struct roce_input_point *points; /* in the order of the fabric's */
    size_t skipped_count;
    struct roce_skipped_file *skipped;
    const char *filter;
    uint64_t link_speed; /* as the user gave it, or 0 */
    roce_finding_set ignored;
    bool icrc_skipped;
    bool strict;
    bool interrupted;
    bool out_of_memory;
};

/* A file may state any number, but reports hold signed ones. */
static inline uint64_t roce_add_within_range(uint64_t sum, uint64_t more)
{
    return sum + ROCE_MIN(more, INT64_MAX - sum);
}

/* The results point into what they describe. */
struct roce_input_file roce_describe_source(const struct roce_source_info *source);
struct roce_input_interface roce_describe_interface(const struct roce_interface *interface);

/* Why one of the files is no capture at all, or NULL. */
const char *roce_unusable_source(const struct roce_reader *reader);

/*
 * Fills the files and interfaces of `inputs`, which point into the reader. The caller frees both
 * arrays, also when memory was short and the result is false.
 */
bool roce_describe_reader(const struct roce_reader *reader, struct roce_inputs *inputs);

#endif
