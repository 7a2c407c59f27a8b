#include "merge.h"

#include <errno.h>
#include <stdlib.h>

#define QUEUE_FRAMES 128

/* The frames that were read ahead from one source. */
struct queue {
    struct roce_source *source;
    struct roce_chunk *chunk;  /* in which they lie */
    struct roce_frame *frames; /* `first`, until the source is read further */
    struct roce_frame first;
    size_t next, count;
    uint64_t last_number; /* the source's own, of the last frame taken */
    uint64_t held_by;     /* the serial number of the last batch to hold the chunk */
};

struct roce_merge {
    struct queue *queues;
    size_t queue_count;
    /* A min-heap of the queues that have frames; only its top can have run empty. */
    struct queue **heap;
    size_t heap_size;
    uint64_t last_number;
    uint64_t batch_serial;
};

static void clear(struct queue *queue)
{
    if (queue->frames != &queue->first)
        free(queue->frames);
    roce_chunk_drop(queue->chunk);
    queue->frames = NULL;
    queue->chunk = NULL;
    queue->next = queue->count = 0;
    roce_input_suspend(&queue->source->input);
}

struct roce_merge *roce_merge_new(struct roce_source *sources, size_t count)
{
    struct roce_merge *merge = calloc(1, sizeof *merge);

    if (!merge)
        return NULL;
    merge->queues = calloc(count, sizeof(struct queue));
    merge->heap = calloc(count, sizeof(struct queue *));
    if (!merge->queues || !merge->heap) {
        roce_merge_free(merge);
        return NULL;
    }
    merge->queue_count = count;
    for (size_t i = 0; i < count; i++)
        merge->queues[i].source = &sources[i];
    return merge;
}

void roce_merge_free(struct roce_merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->queue_count; i++)
        clear(&merge->queues[i]);
    free(merge->queues);
    free(merge->heap);
    free(merge);
}

void roce_merge_park(struct roce_merge *merge, size_t index)
{
    struct queue *queue = &merge->queues[index];
    struct roce_source *source = queue->source;
    struct roce_frame *first = &queue->first;

    if (!source->input.seekable)
        return;
    if (roce_source_read_on(source, first, 1)) {
        queue->chunk = roce_chunk_allocate(first->captured_length);
        if (queue->chunk) {
            first->data = memcpy(queue->chunk->data, first->data, first->captured_length);
            queue->frames = first;
            queue->count = 1;
        } else {
            roce_source_damaged(source, "%s", strerror(ENOMEM));
        }
    }
    roce_input_suspend(&source->input);
}

/* A rotated file may begin at the very time at which the one before it ends. */
static bool goes_before(const struct queue *a, const struct queue *b)
{
    int64_t a_time = a->frames[a->next].time_ns;
    int64_t b_time = b->frames[b->next].time_ns;

    if (a_time != b_time)
        return a_time < b_time;
    if ((a->last_number > 0) != (b->last_number > 0))
        return a->last_number > 0;
    return a < b;
}

static void sift_down(struct roce_merge *merge, size_t parent)
{
    struct queue **heap = merge->heap;

    for (size_t child = 2 * parent + 1; child < merge->heap_size; child = 2 * parent + 1) {
        if (child + 1 < merge->heap_size && goes_before(heap[child + 1], heap[child]))
            child++;
        if (!goes_before(heap[child], heap[parent]))
            break;
        struct queue *queue = heap[parent];
        heap[parent] = heap[child];
        heap[child] = queue;
        parent = child;
    }
}

static bool refill(struct queue *queue)
{
    struct roce_source *source = queue->source;

    if (!queue->frames || queue->frames == &queue->first)
        queue->frames = malloc(QUEUE_FRAMES * sizeof *queue->frames);
    if (!queue->frames && source->info.state == ROCE_SOURCE_READING)
        roce_source_damaged(source, "%s", strerror(ENOMEM));
    roce_chunk_drop(queue->chunk);
    queue->chunk = NULL;
    queue->next = 0;
    queue->held_by = 0;
    queue->count = roce_source_read_on(source, queue->frames, QUEUE_FRAMES);
    if (queue->count)
        queue->chunk = roce_chunk_hold(source->input.chunk);
    else
        clear(queue);
    return queue->count > 0;
}

static void build_heap(struct roce_merge *merge)
{
    for (size_t i = 0; i < merge->queue_count; i++)
        if (merge->queues[i].count || refill(&merge->queues[i]))
            merge->heap[merge->heap_size++] = &merge->queues[i];
    for (size_t i = merge->heap_size / 2; i-- > 0;)
        sift_down(merge, i);
}

/* The queue with the earliest frame; NULL at the end, or if finding out could mean waiting. */
static struct queue *earliest_queue(struct roce_merge *merge, bool may_wait)
{
    if (merge->heap_size == 0)
        return NULL;
    struct queue *top = merge->heap[0];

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
        struct queue *queue = earliest_queue(merge, count == 0);

        if (!queue)
            break;
        if (queue->held_by != merge->batch_serial) {
            roce_batch_hold(storage, queue->chunk);
            queue->held_by = merge->batch_serial;
        }
        struct roce_frame *frame = &storage->frames[count++];
        *frame = queue->frames[queue->next++];
        /* The step is more than one where the source skipped a numbered block. */
        merge->last_number += frame->number - queue->last_number;
        queue->last_number = frame->number;
        frame->number = merge->last_number;
        bytes += frame->captured_length;
    }
    return count;
}
