/* The steps of routing that touch every frame. */
#include "labels.h"

#include "dissector/fast.h"

#define INDEX_SLOTS (2 * ROCE_STREAM_CHANNELS)

uint32_t roce_session_of(const struct roce_decode_options *decode, const struct roce_frame *frame)
{
    const uint8_t *ip = frame->data + ROCE_FAST_ETHERNET;
    struct roce_packet packet;

    if (frame->link_type == ROCE_LINK_ETHERNET && frame->captured_length >= ROCE_FAST_ERSPAN) {
        if (roce_fast_is_erspan(ip))
            return roce_fast_mirror_session(frame);
        ip += roce_be16(ip - 2) == 0x8100 ? ROCE_FAST_TAG : 0;
        if (roce_be16(ip - 2) == 0x0800 ? ip[9] != IPPROTO_GRE
                                        : roce_be16(ip - 2) == 0x86DD && ip[6] == IPPROTO_UDP)
            return 0;
    }
    roce_decode(decode, frame, &packet);
    return packet.mirror_session;
}

/* `index` holds the strands' places, from 1. */
static uint16_t find_strand(struct roce_routing *labels, uint16_t *index, struct roce_strand wanted)
{
    uint32_t slot = (wanted.session + wanted.interface * UINT32_C(0x9E3779B1)) % INDEX_SLOTS;

    for (; index[slot]; slot = (slot + 1) % INDEX_SLOTS) {
        const struct roce_strand *strand = &labels->strands[index[slot] - 1];

        if (strand->session == wanted.session && strand->interface == wanted.interface)
            return index[slot] - 1;
    }
    if (labels->strand_count < ROCE_STREAM_CHANNELS) {
        labels->strands[labels->strand_count++] = wanted;
        index[slot] = (uint16_t)labels->strand_count;
    }
    return (uint16_t)(labels->strand_count - 1);
}

void roce_routing_label(struct roce_routing *labels, const struct roce_decode_options *decode,
                        const struct roce_batch *batch)
{
    uint16_t index[INDEX_SLOTS] = {0};

    labels->strand_count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct roce_frame *frame = &batch->frames[i];
        const uint16_t strand =
            find_strand(labels, index,
                        (struct roce_strand){roce_session_of(decode, frame), frame->interface,
                                             .first = (uint16_t)i});

        labels->strand_of[i] = strand;
        labels->strands[strand].last = (uint16_t)i;
    }
}

static size_t point_of(const struct roce_routing *labels, const struct roce_batch *batch, size_t i)
{
    const struct roce_strand *strand = &labels->strands[labels->strand_of[i]];

    return batch->frames[i].number >= strand->from_frame ? strand->point : 0;
}

void roce_routing_sort(struct roce_routing *labels, const struct roce_batch *batch)
{
    size_t next[ROCE_STREAM_POINTS] = {0};

    labels->starts[0] = 0;
    labels->starts[1] = batch->count;
    labels->frames = batch->frames;
    if (labels->point_count == 1)
        return;
    for (size_t i = 0; i < batch->count; i++)
        next[point_of(labels, batch, i)]++;
    for (size_t point = 0; point < labels->point_count; point++) {
        labels->starts[point + 1] = labels->starts[point] + next[point];
        next[point] = labels->starts[point];
    }
    for (size_t i = 0; i < batch->count; i++)
        labels->sorted[next[point_of(labels, batch, i)]++] = batch->frames[i];
    labels->frames = labels->sorted;
}
