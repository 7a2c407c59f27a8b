/* Wireshark's frame as the decoder takes it. */
#ifndef ROCE_PLUGIN_FRAME_H
#define ROCE_PLUGIN_FRAME_H

#include "base/frame.h"
#include "compat.h"

/* False if the record is no packet. The bytes are the tvb's. */
bool frame_from_wireshark(tvbuff_t *tvb, const packet_info *pinfo, struct roce_frame *frame);

nstime_t nstime_from_ns(int64_t ns);

#endif
