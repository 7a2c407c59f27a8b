/*
 * The most recent frames, in fixed memory. On a fast link they last for milliseconds, while the
 * engine may take seconds to conclude an episode. So the frames around trouble are also pinned:
 * copied to a second ring, which is made to turn slowly.
 */
#ifndef ROCE_LIVE_RECENT_H
#define ROCE_LIVE_RECENT_H

#include "live/session.h"

struct record {
    uint64_t previous; /* the position of the record before */
    struct roce_recorded_frame recorded;
    uint8_t bytes[];
};

/* Positions count up for ever. 0 is none. */
struct ring {
    uint8_t *memory;
    size_t size;
    uint64_t newest;
    uint64_t end;
};

struct recent {
    struct ring all;
    struct ring pinned;
    uint32_t snap_length;
    unsigned still_to_pin; /* of the frames after trouble */
    uint64_t last_pinned;  /* a frame number */
    int64_t period;        /* the second in which the pinned ring last took a frame */
    uint64_t period_start; /* where that ring ended as the second began */
};

bool roce_recent_init(struct recent *recent, const struct roce_session_options *options);
void roce_recent_destroy(struct recent *recent);
void roce_recent_clear(struct recent *recent);
void roce_recent_add(struct recent *recent, const struct roce_frame *frame,
                     const struct roce_verdict *verdict);

/* NULL once it has been overwritten. */
static inline const struct record *ring_at(const struct ring *ring, uint64_t position)
{
    if (position == 0 || ring->end - position > ring->size)
        return NULL;
    return (const struct record *)(ring->memory + position % ring->size);
}

static inline size_t record_size(uint32_t captured_length)
{
    size_t alignment = _Alignof(struct record);
    return sizeof(struct record) + (captured_length + alignment - 1) / alignment * alignment;
}

#endif
