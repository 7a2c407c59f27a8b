#include "sorter.h"

#include "base/macros.h"

/* Each pile costs a reading of the files, and a reader's memory. */
#define MAX_PILES 64

/* As the reader's batches, which stay in a core's cache. */
#define BATCH_BYTES ((size_t)256 << 10)

/* Deals each frame to the first pile that it can follow. */
struct dealer {
    size_t piles;
    int64_t tops_ns[MAX_PILES];
};

struct pile {
    struct reading reading;
    struct dealer dealer;
    size_t next;          /* in the batch */
    uint64_t position;    /* of its frame among all that are read, from 1 */
    uint64_t last_number; /* of the last frame that it read */
    uint64_t numbers;     /* that its frame takes, with those that a filter took out before it */
    bool is_kept;         /* its batch, by the one that is being filled */
    const struct roce_frame *frame; /* NULL at its end */
};

struct sorter {
    struct roce_interface interfaces[ROCE_MAX_INTERFACES];
    size_t untold_interfaces;
    uint64_t last_number;
    uint64_t last_position;
    size_t pile_count;
    struct pile piles[MAX_PILES];
};

bool reading_open(struct reading *reading, const struct roce_timekeeper_options *files,
                  const struct offsets *offsets)
{
    struct roce_capture_error error;

    *reading = (struct reading){
        .reader = roce_reader_open(files->paths, roce_reader_source_count(files->reader),
                                   files->filter, &error),
        .batch = roce_batch_new(),
        .offsets = offsets,
        .decode = files->decode,
    };
    if (!reading->reader || !reading->batch)
        return false;
    if (!offsets || offsets->largest_ns)
        return true;
    reading->mender = mender_new(
        &(struct roce_timekeeper_options){.reader = reading->reader, .decode = files->decode});
    return reading->mender != NULL;
}

void reading_close(struct reading *reading)
{
    roce_batch_free(reading->batch);
    mender_free(reading->mender);
    roce_reader_close(reading->reader);
}

bool reading_next_batch(struct reading *reading)
{
    struct roce_pipeline_source source =
        reading->mender ? mender_source(reading->mender) : roce_files_source(reading->reader);

    if (!source.take(source.context, reading->batch))
        return false;
    source.complete(source.context, reading->batch);

    struct roce_frame *frames = roce_batch_frames(reading->batch);

    for (size_t i = 0; reading->offsets && !reading->mender && i < reading->batch->count; i++)
        frames[i].time_ns = ROCE_MIN(
            frames[i].time_ns + offset_of_frame(reading->offsets, &reading->decode, &frames[i]),
            ROCE_TIME_MAX);
    return true;
}

/* MAX_PILES if there is none. */
static size_t deal(struct dealer *dealer, int64_t time_ns)
{
    size_t pile = 0;

    while (pile < MAX_PILES && dealer->tops_ns[pile] > time_ns)
        pile++;
    if (pile < MAX_PILES)
        dealer->tops_ns[pile] = time_ns;
    dealer->piles = ROCE_MAX(dealer->piles, pile + 1);
    return pile;
}

size_t count_piles(const struct roce_timekeeper_options *files, const struct offsets *offsets)
{
    struct dealer dealer = {0};
    struct reading reading;
    bool opened = reading_open(&reading, files, offsets);

    while (opened && dealer.piles <= MAX_PILES && reading_next_batch(&reading)) {
        for (size_t i = 0; i < reading.batch->count; i++)
            deal(&dealer, reading.batch->frames[i].time_ns);
    }
    reading_close(&reading);
    return dealer.piles <= MAX_PILES ? dealer.piles : 0;
}

static void advance(struct pile *pile, size_t own)
{
    const struct roce_batch *batch = pile->reading.batch;

    for (pile->frame = NULL; !pile->frame;) {
        for (; pile->next >= batch->count; pile->next = 0) {
            pile->is_kept = false;
            if (!reading_next_batch(&pile->reading))
                return;
        }
        const struct roce_frame *frame = &batch->frames[pile->next++];

        pile->position++;
        pile->numbers = frame->number - pile->last_number;
        pile->last_number = frame->number;
        if (deal(&pile->dealer, frame->time_ns) == own)
            pile->frame = frame;
    }
}

struct sorter *sorter_new(const struct roce_timekeeper_options *files,
                          const struct offsets *offsets, size_t piles)
{
    struct sorter *sorter = calloc(1, sizeof *sorter);

    if (!sorter)
        return NULL;
    sorter->untold_interfaces = roce_reader_interface_count(files->reader);
    for (size_t i = 0; i < sorter->untold_interfaces; i++)
        sorter->interfaces[i] = *roce_reader_interface(files->reader, i);
    for (size_t i = 0; i < piles; i++) {
        if (!reading_open(&sorter->piles[sorter->pile_count++].reading, files, offsets)) {
            sorter_free(sorter);
            return NULL;
        }
        advance(&sorter->piles[i], i);
    }
    return sorter;
}

void sorter_free(struct sorter *sorter)
{
    for (size_t i = 0; sorter && i < sorter->pile_count; i++)
        reading_close(&sorter->piles[i].reading);
    free(sorter);
}

/* A part may begin just when another ends, so on a tie the one under way goes on. */
static bool goes_before(const struct sorter *sorter, const struct pile *a, const struct pile *b)
{
    if (a->frame->time_ns != b->frame->time_ns)
        return a->frame->time_ns < b->frame->time_ns;
    return a->position - sorter->last_position < b->position - sorter->last_position;
}

static struct pile *earliest_pile(struct sorter *sorter)
{
    struct pile *earliest = NULL;

    for (struct pile *pile = sorter->piles; pile < sorter->piles + sorter->pile_count; pile++) {
        if (pile->frame && (!earliest || goes_before(sorter, pile, earliest)))
            earliest = pile;
    }
    return earliest;
}

bool sorter_take(void *context, struct roce_batch *batch)
{
    struct sorter *sorter = context;
    struct pile *pile;
    size_t bytes = 0;

    roce_batch_release(batch);
    struct roce_frame *frames = roce_batch_frames(batch);

    batch->changed_interfaces = sorter->interfaces;
    batch->changed_interface_count = sorter->untold_interfaces;
    sorter->untold_interfaces = 0;
    for (size_t i = 0; i < sorter->pile_count; i++)
        sorter->piles[i].is_kept = false;
    while (batch->count < ROCE_BATCH_FRAMES && bytes < BATCH_BYTES &&
           (pile = earliest_pile(sorter))) {
        if (!pile->is_kept && !roce_batch_keep(batch, pile->reading.batch))
            break;
        pile->is_kept = true;
        frames[batch->count] = *pile->frame;
        frames[batch->count++].number = sorter->last_number += pile->numbers;
        bytes += pile->frame->captured_length;
        batch->progress = pile->reading.batch->progress;
        sorter->last_position = pile->position;
        advance(pile, (size_t)(pile - sorter->piles));
    }
    return batch->count > 0;
}
