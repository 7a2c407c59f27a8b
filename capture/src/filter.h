/* A pcap-filter(7) expression, compiled once for each link type that it meets. */
#ifndef ROCE_CAPTURE_FILTER_H
#define ROCE_CAPTURE_FILTER_H

#include "capture/reader.h"

struct roce_filter;

struct roce_filter *roce_filter_new(const char *expression);
void roce_filter_free(struct roce_filter *filter);

/* Must succeed for an interface before its frames are filtered. */
bool roce_filter_add_interface(struct roce_filter *filter, const struct roce_interface *interface,
                               struct roce_capture_error *error);

/* Moves the frames that match to the front, and returns their number. */
size_t roce_filter_apply(const struct roce_filter *filter, struct roce_frame *frames, size_t count);

#endif
