#include "merge.h"

#include <stdlib.h>

#define LANE_FRAMES 128

/* The frames that were read ahead from one source. They lie in its input's current chunk. */
struct lane {
    struct roce_source *source;
    size_t next, count;
    uint64_t last_number; /* the source's own, of the last frame taken */
    uint64_t held_by;     /* the serial number of the last batch to hold the chunk */
    struct roce_frame frames[LANE_FRAMES];
};

struct roce_merge {
    struct lane *lanes;
    size_t lane_count;
    /* A min-heap of the lanes that have frames; only its top can have run empty. */
    struct lane **heap;
    size_t heap_size;
    uint64_t last_number;
    uint64_t batch_serial;
};

struct roce_merge *roce_merge_new(struct roce_source *sources, size_t count)
{
    struct roce_merge *merge = calloc(1, sizeof *merge);

    if (!merge)
        return NULL;
    merge->lanes = calloc(count, sizeof(struct lane));
    merge->heap = calloc(count, sizeof(struct lane *));
    if (!merge->lanes || !merge->heap) {
        roce_merge_free(merge);
        return NULL;
    }
    merge->lane_count = count;
    for (size_t i = 0; i < count; i++)
        merge->lanes[i].source = &sources[i];
    return merge;
}

void roce_merge_free(struct roce_merge *merge)
{
    if (!merge)
        return;
    free(merge->lanes);
    free(merge->heap);
    free(merge);
}

static bool goes_before(const struct lane *a, const struct lane *b)
{
    int64_t a_time = a->frames[a->next].time_ns;
    int64_t b_time = b->frames[b->next].time_ns;

    return a_time < b_time || (a_time == b_time && a < b);
}

static void sift_down(struct roce_merge *merge, size_t parent)
{
    struct lane **heap = merge->heap;

    for (size_t child = 2 * parent + 1; child < merge->heap_size; child = 2 * parent + 1) {
        if (child + 1 < merge->heap_size && goes_before(heap[child + 1], heap[child]))
            child++;
        if (!goes_before(heap[child], heap[parent]))
            break;
        struct lane *lane = heap[parent];
        heap[parent] = heap[child];
        heap[child] = lane;
        parent = child;
    }
}

static bool refill(struct lane *lane)
{
    lane->next = 0;
    lane->held_by = 0;
    lane->count = roce_source_read(lane->source, lane->frames, LANE_FRAMES);
    if (lane->count == 0)
        roce_input_drop_window(&lane->source->input);
    return lane->count > 0;
}

static void build_heap(struct roce_merge *merge)
{
    for (size_t i = 0; i < merge->lane_count; i++)
        if (refill(&merge->lanes[i]))
            merge->heap[merge->heap_size++] = &merge->lanes[i];
    for (size_t i = merge->heap_size / 2; i-- > 0;)
        sift_down(merge, i);
}

/* The lane with the earliest frame; NULL at the end, or if finding out could mean waiting. */
static struct lane *earliest_lane(struct roce_merge *merge, bool may_wait)
{
    if (merge->heap_size == 0)
        return NULL;
    struct lane *top = merge->heap[0];

    if (top->next == top->count) {
        if (!may_wait && !top->source->input.is_file)
            return NULL;
        if (!refill(top))
            merge->heap[0] = merge->heap[--merge->heap_size];
    }
    sift_down(merge, 0);
    return merge->heap_size ? merge->heap[0] : NULL;
}

size_t roce_merge_read(struct roce_merge *merge, struct roce_batch_storage *storage)
{
    size_t count = 0;
    size_t bytes = 0;

    if (merge->batch_serial++ == 0)
        build_heap(merge);
    while (count < ROCE_BATCH_FRAMES && bytes < ROCE_BATCH_BYTES) {
        struct lane *lane = earliest_lane(merge, count == 0);

        if (!lane)
            break;
        if (lane->held_by != merge->batch_serial) {
            roce_batch_hold(storage, lane->source->input.chunk);
            lane->held_by = merge->batch_serial;
        }
        struct roce_frame *frame = &storage->frames[count++];
        *frame = lane->frames[lane->next++];
        /* The step is more than one where the source skipped a numbered block. */
        merge->last_number += frame->number - lane->last_number;
        lane->last_number = frame->number;
        frame->number = merge->last_number;
        bytes += frame->captured_length;
    }
    return count;
}
