/* Writes pcapng with nanosecond times. Calls that return false have set errno. */
#ifndef ROCE_CAPTURE_WRITER_H
#define ROCE_CAPTURE_WRITER_H

#include "capture/reader.h"

#include <stdio.h>

struct roce_writer;

/*
 * Starts a section on `file`, which stays the caller's. `application` and `comment` describe the
 * file and may be NULL. Returns NULL if memory runs out.
 */
struct roce_writer *roce_writer_new(FILE *file, const char *application, const char *comment);

/*
 * Gives the name and speed of the interface `interface->index`, before its first frame; call it
 * again at any time to update the drop count. Only interfaces that get a frame reach the file, and
 * one that was never described is written without name and speed.
 */
void roce_writer_describe(struct roce_writer *writer, const struct roce_interface *interface);

/* `comment` is UTF-8 or NULL, and is cut to the format's limit of 65,535 bytes. */
bool roce_writer_write(struct roce_writer *writer, const struct roce_frame *frame,
                       const char *comment);

/* Writes the drop counts, flushes and frees the writer. Returns false if any write has failed. */
bool roce_writer_finish(struct roce_writer *writer);

#endif
