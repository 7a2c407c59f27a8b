#include "recent.h"

#include <stdlib.h>

#include "base/time.h"

#define PINNED_CONTEXT 128 /* frames on either side of trouble */
#define PINNED_SECONDS 8   /* the least that a turn of the pinned ring takes */

/* All but what a healthy fabric, or its mirror, may show all the time. */
#define TROUBLE                                                                                    \
    (~(uint32_t)(ROCE_VERDICT_CE | ROCE_VERDICT_CNP | ROCE_VERDICT_DUPLICATE |                     \
                 ROCE_VERDICT_REPEATED_RESPONSE | ROCE_VERDICT_NEW_CONNECTION))

static bool ring_init(struct ring *ring, size_t size)
{
    ring->size = size - size % _Alignof(struct record);
    ring->end = ring->size;
    ring->memory = ring->size ? malloc(ring->size) : NULL;
    return ring->memory || !ring->size;
}

static void ring_add(struct ring *ring, const struct roce_frame *frame,
                     const struct roce_verdict *verdict, uint32_t length)
{
    size_t size = record_size(length);
    if (size > ring->size)
        return;
    size_t offset = ring->end % ring->size;
    if (size > ring->size - offset) {
        ring->end += ring->size - offset;
        offset = 0;
    }
    struct record *record = (struct record *)(ring->memory + offset);
    *record = (struct record){ring->newest, {*frame, *verdict}};
    record->recorded.frame.data = memcpy(record->bytes, frame->data, length);
    record->recorded.frame.captured_length = length;
    ring->newest = ring->end;
    ring->end += size;
}

bool roce_recent_init(struct recent *recent, const struct roce_session_options *options)
{
    recent->snap_length = options->recent_snap_length ? options->recent_snap_length : UINT32_MAX;
    return ring_init(&recent->all, options->recent_bytes) &&
           ring_init(&recent->pinned, options->pinned_bytes);
}

void roce_recent_destroy(struct recent *recent)
{
    free(recent->all.memory);
    free(recent->pinned.memory);
}

void roce_recent_clear(struct recent *recent)
{
    recent->all.newest = recent->pinned.newest = 0;
    recent->still_to_pin = 0;
}

/* Context gets half of a second's allowance, which leaves the rest to the troubled frames. */
static void pin(struct recent *recent, const struct roce_frame *frame,
                const struct roce_verdict *verdict, uint32_t length)
{
    size_t allowance = recent->pinned.size / PINNED_SECONDS / (verdict->flags & TROUBLE ? 1 : 2);
    if (recent->pinned.end - recent->period_start < allowance)
        ring_add(&recent->pinned, frame, verdict, length);
    recent->last_pinned = frame->number;
}

/* The nearest frames matter most, so these stop at a quarter of the allowance. */
static void pin_what_led_here(struct recent *recent)
{
    const struct record *records[PINNED_CONTEXT];
    size_t count = 0;
    size_t room = recent->pinned.size / PINNED_SECONDS / 4;

    for (uint64_t position = recent->all.newest; count < PINNED_CONTEXT;) {
        const struct record *record = ring_at(&recent->all, position);
        if (!record || record->recorded.frame.number <= recent->last_pinned)
            break;
        size_t size = record_size(record->recorded.frame.captured_length);
        if (size > room)
            break;
        room -= size;
        records[count++] = record;
        position = record->previous;
    }
    while (count > 0) {
        const struct roce_recorded_frame *earlier = &records[--count]->recorded;
        pin(recent, &earlier->frame, &earlier->verdict, earlier->frame.captured_length);
    }
}

void roce_recent_add(struct recent *recent, const struct roce_frame *frame,
                     const struct roce_verdict *verdict)
{
    bool troubled = verdict->flags & TROUBLE;
    uint32_t length =
        troubled ? frame->captured_length : ROCE_MIN(frame->captured_length, recent->snap_length);

    if (ROCE_UNLIKELY(troubled && recent->pinned.size)) {
        if (recent->period != frame->time_ns / ROCE_SECOND) {
            recent->period = frame->time_ns / ROCE_SECOND;
            recent->period_start = recent->pinned.end;
        }
        pin_what_led_here(recent);
        recent->still_to_pin = 1 + PINNED_CONTEXT;
    }
    if (ROCE_UNLIKELY(recent->still_to_pin)) {
        recent->still_to_pin--;
        pin(recent, frame, verdict, length);
    }
    ring_add(&recent->all, frame, verdict, length);
}
