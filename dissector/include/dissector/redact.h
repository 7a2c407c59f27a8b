/* Removing applications' data from a frame. Whatever is not known to be a header counts as data. */
#ifndef ROCE_DISSECTOR_REDACT_H
#define ROCE_DISSECTOR_REDACT_H

#include "dissector/packet.h"

/*
 * Copies the start of the packet's frame, with zeros for data that lies among the headers, and
 * returns its length. `to` has room for the whole frame.
 */
uint32_t roce_redact(const struct roce_packet *packet, uint8_t *to);

#endif
