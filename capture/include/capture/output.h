/*
 * An output file that appears whole or not at all. Until the commit, whatever had the name keeps
 * it. Standard output ("-"), devices and FIFOs cannot be replaced and are written directly.
 */
#ifndef ROCE_CAPTURE_OUTPUT_H
#define ROCE_CAPTURE_OUTPUT_H

#include "capture/reader.h"

#include <stdio.h>

struct roce_output;

/* Returns NULL and fills `error` if the path cannot be written. */
struct roce_output *roce_output_open(const char *path, struct roce_capture_error *error);

/*
 * Writes need no checking, since the commit reports the first that failed. The stream has no
 * descriptor for fileno(), and is not the caller's to close.
 */
FILE *roce_output_stream(const struct roce_output *output);
bool roce_output_is_terminal(const struct roce_output *output);

/* Both free the output. A failed commit fills `error`, sets errno and leaves no file behind. */
bool roce_output_commit(struct roce_output *output, struct roce_capture_error *error);
void roce_output_discard(struct roce_output *output);

#endif
