/* The kinds of line in a summary. All that follow a point belong to it. */
#ifndef SUMMARY_RECORDS_H
#define SUMMARY_RECORDS_H

#include "shapes.h"

enum record_kind {
    RECORD_HEADING,
    RECORD_POINT,
    RECORD_INPUTS,
    RECORD_SNAPSHOT,
    RECORD_FILE,
    RECORD_INTERFACE,
    RECORD_PAUSE,
    RECORD_DCBX,
    RECORD_PORT,
    RECORD_CROSSING,
    RECORD_CONNECTION,
    RECORD_TRAIL, /* two follow each connection, one for each end */
    RECORD_QUEUE,
    RECORD_CHANNEL,
    RECORD_BURST, /* those of all channels, in their order */
    RECORD_DIGEST,
    RECORD_FINDING,
    RECORD_KIND_COUNT,
};

struct record_type {
    const char *key;
    const struct shape *shape;
    size_t size;
};

extern const struct record_type roce_record_types[RECORD_KIND_COUNT];

#endif
