#include "extract/rewrite.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "dissector/redact.h"

#define NS_PER_SECOND      UINT64_C(1000000000)
#define ERF_SIZE           16
#define ERF_INFINIBAND     21
#define ERF_VARYING_LENGTH 0x04

/* The buffer holds a frame from ERF_SIZE on, so that a header fits in front. */
static bool reserve(struct roce_rewriter *rewriter, size_t frame_size)
{
    if (ERF_SIZE + frame_size <= rewriter->capacity)
        return true;
    free(rewriter->buffer);
    rewriter->buffer = malloc(ERF_SIZE + frame_size);
    rewriter->capacity = rewriter->buffer ? ERF_SIZE + frame_size : 0;
    return rewriter->buffer != NULL;
}

/* Seconds with 32 binary places, rounded up so that they convert back to the same nanosecond. */
static uint64_t erf_time(uint64_t ns)
{
    uint64_t fraction = ((ns % NS_PER_SECOND << 32) + NS_PER_SECOND - 1) / NS_PER_SECOND;
    return (ns / NS_PER_SECOND << 32) + fraction;
}

static void wrap_in_erf(uint8_t *header, struct roce_frame *frame)
{
    uint32_t captured = ROCE_MIN(frame->captured_length, UINT16_MAX - ERF_SIZE);
    uint32_t on_wire = ROCE_MIN(ROCE_MAX(frame->wire_length, captured), UINT16_MAX);

    memmove(header + ERF_SIZE, frame->data, captured);
    roce_put_le64(header, erf_time((uint64_t)frame->time_ns));
    header[8] = ERF_INFINIBAND;
    header[9] = ERF_VARYING_LENGTH;
    roce_put_be16(header + 10, (uint16_t)(ERF_SIZE + captured));
    roce_put_be16(header + 12, 0); /* records lost */
    roce_put_be16(header + 14, (uint16_t)on_wire);
    frame->data = header;
    frame->captured_length = ERF_SIZE + captured;
    frame->wire_length = ERF_SIZE + on_wire;
    frame->link_type = ROCE_LINK_ERF;
}

bool roce_rewrite(struct roce_rewriter *rewriter, const struct roce_packet *packet,
                  struct roce_frame *frame)
{
    if (!reserve(rewriter, packet->frame.captured_length))
        return false;
    if (!rewriter->unwrap || !roce_mirrored_frame(packet, frame))
        *frame = packet->frame;
    if (rewriter->headers_only) {
        uint8_t *copy = rewriter->buffer + ERF_SIZE;
        uint32_t start = (uint32_t)(frame->data - packet->frame.data);
        uint32_t end = roce_redact(packet, copy);

        frame->data = copy + start;
        frame->wire_length = ROCE_MAX(frame->wire_length, frame->captured_length);
        frame->captured_length = ROCE_MIN(frame->captured_length, end - start);
    }
    if (frame->link_type == ROCE_LINK_INFINIBAND)
        wrap_in_erf(rewriter->buffer, frame);
    return true;
}

void roce_rewriter_free(struct roce_rewriter *rewriter)
{
    free(rewriter->buffer);
}
