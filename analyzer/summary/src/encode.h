/* A struct as one line of JSON. */
#ifndef SUMMARY_ENCODE_H
#define SUMMARY_ENCODE_H

#include "shapes.h"

/* Appends {"KEY":{...}} and a newline to an array of char, which notes a shortage of memory. */
void roce_encode_record(struct roce_array *text, const char *key, const struct shape *shape,
                        const void *record);

#endif
