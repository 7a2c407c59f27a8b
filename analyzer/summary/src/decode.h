/* A struct from JSON that cannot be trusted. Each value is held to its shape. */
#ifndef SUMMARY_DECODE_H
#define SUMMARY_DECODE_H

#include <jansson.h>

#include "problem.h"
#include "shapes.h"

struct decoder {
    struct problem *problem;
    struct roce_array *texts; /* takes over the strings */
    size_t allocated;         /* bytes, so far */
    const char *key;          /* of the field at hand */
};

/* Sets the members that the shape names. The caller frees a trail's samples, even on failure. */
bool roce_decode_record(struct decoder *decoder, const char *key, const struct shape *shape,
                        const json_t *json, void *record);

#endif
