/* The bytes of the model's packets. */
#ifndef ROCE_MODEL_FRAMES_H
#define ROCE_MODEL_FRAMES_H

#include "model.h"
#include "support/builder.h"

/* Host 0 is 192.0.2.1, and host 1 is 192.0.2.2. */
struct roce_address host_address(unsigned host);

size_t frame_count(const struct model *model);

/* Builds a frame of the capture in a buffer of BUILD_BUFFER_SIZE bytes. */
struct roce_frame captured_frame(const struct model *model, size_t index, uint8_t *buffer);

/* Ends the program if the file cannot be written. */
void write_capture(const struct model *model, const char *path);

#endif
