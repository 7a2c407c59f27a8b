/* The lines of a summary, decompressed one at a time. */
#ifndef SUMMARY_LINES_H
#define SUMMARY_LINES_H

#include <stdint.h>
#include <stdio.h>
#include <zstd.h>

#include "problem.h"

struct lines {
    FILE *file;
    ZSTD_DCtx *decompressor;
    bool in_frame;
    uint64_t stored_bytes;
    uint64_t charged_bytes;
    ZSTD_inBuffer in;
    char stored[16 << 10];
    char *text; /* what is unread lies from `start` to `end` */
    size_t start;
    size_t end;
    struct problem problem;
};

/* `lines` is all zeros. Close it also after a failure. */
bool roce_lines_open(struct lines *lines, const char *path);
void roce_lines_close(struct lines *lines);

/* NULL at the end, or after a problem. The line is valid until the next call. */
const char *roce_lines_next(struct lines *lines, size_t *length);

/* Counts memory that the lines gave rise to. False if that is more than so small a file can need.
 */
bool roce_lines_charge(struct lines *lines, size_t bytes);

#endif
