#include "read_ahead.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

#include "base/macros.h"
#include "base/prefetch.h"

#define USEFUL_THREADS 6
/* Enough that a worker which has slept is back before the engine runs dry. */
#define SPARE_BATCHES 10
#define MAX_BATCHES   (MAX_THREADS + SPARE_BATCHES)

struct read_ahead {
    struct roce_reader *reader;
    const struct roce_decode_options *options;
    struct roce_engine *engine;
    pthread_t workers[MAX_THREADS];
    unsigned worker_count;

    pthread_mutex_t reader_lock;
    uint64_t batches_read;
    bool reader_done;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t has_free;
    pthread_cond_t has_ready;
    struct decoded_batch *free[MAX_BATCHES];
    unsigned free_count;
    unsigned batch_count;
    struct decoded_batch *ready[MAX_BATCHES]; /* by their order in the file */
    struct decoded_batch *current;
    uint64_t next; /* the order of the batch to hand out next */
    uint64_t end;  /* once the reader is done, how many it gave */
    bool stopping;
};

unsigned default_thread_count(void)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return (unsigned)ROCE_MIN(CPU_COUNT(&cores), USEFUL_THREADS);
}

static void decode(const struct read_ahead *ahead, struct decoded_batch *batch)
{
    const struct roce_batch *source = batch->source;

    batch->bulk = (struct roce_bulk){ahead->options, source->frames, batch->packets,
                                     batch->prepared, source->count};
    if (ahead->engine) {
        roce_engine_prepare_frames(ahead->engine, &batch->bulk);
        roce_engine_map_ahead(ahead->engine);
        return;
    }
    for (size_t i = 0; i < source->count; i++)
        roce_decode(ahead->options, &source->frames[i], &batch->packets[i]);
}

static bool read_and_decode(struct read_ahead *ahead, struct decoded_batch *batch, uint64_t *order)
{
    struct roce_batch *source = batch->source;

    roce_batch_release(source);
    pthread_mutex_lock(&ahead->reader_lock);
    ahead->reader_done = ahead->reader_done || !roce_reader_read(ahead->reader, source);

    bool filled = !ahead->reader_done;

    *order = ahead->batches_read;
    ahead->batches_read += filled;
    pthread_mutex_unlock(&ahead->reader_lock);
    if (!filled)
        return false;
    decode(ahead, batch);
    return true;
}

static bool can_fill(const struct read_ahead *ahead)
{
    return ahead->free_count && ahead->end == UINT64_MAX;
}

/* The one that has waited longest, because a batch keeps its part of the file mapped until reuse.
 */
static struct decoded_batch *take_free(struct read_ahead *ahead)
{
    struct decoded_batch *batch = ahead->free[0];

    ahead->free_count--;
    for (unsigned i = 0; i < ahead->free_count; i++)
        ahead->free[i] = ahead->free[i + 1];
    return batch;
}

/* Takes a free batch and makes it ready. The lock is held on entry and on return. */
static void fill_one(struct read_ahead *ahead)
{
    struct decoded_batch *batch = take_free(ahead);
    uint64_t order;

    pthread_mutex_unlock(&ahead->lock);

    bool filled = read_and_decode(ahead, batch, &order);

    pthread_mutex_lock(&ahead->lock);
    if (filled) {
        ahead->ready[order % MAX_BATCHES] = batch;
    } else {
        ahead->free[ahead->free_count++] = batch;
        ahead->end = order;
    }
    pthread_cond_signal(&ahead->has_ready);
}

static void *work(void *argument)
{
    struct read_ahead *ahead = argument;

    pthread_mutex_lock(&ahead->lock);
    while (!ahead->stopping) {
        if (can_fill(ahead))
            fill_one(ahead);
        else
            pthread_cond_wait(&ahead->has_free, &ahead->lock);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

static void give_back_current(struct read_ahead *ahead)
{
    if (!ahead->current)
        return;
    ahead->free[ahead->free_count++] = ahead->current;
    ahead->current = NULL;
    /* Waking a thread is a system call on the engine's time, so it is done for several batches. */
    if (ahead->free_count >= SPARE_BATCHES / 2)
        pthread_cond_broadcast(&ahead->has_free);
}

const struct decoded_batch *read_ahead_next(struct read_ahead *ahead)
{
    pthread_mutex_lock(&ahead->lock);
    give_back_current(ahead);

    struct decoded_batch **next = &ahead->ready[ahead->next % MAX_BATCHES];

    /* Rather than wait for a worker, the engine's thread decodes a later batch itself. */
    while (!*next && ahead->next != ahead->end) {
        if (can_fill(ahead))
            fill_one(ahead);
        else
            pthread_cond_wait(&ahead->has_ready, &ahead->lock);
    }
    ahead->current = *next;
    ahead->next += *next != NULL;
    *next = NULL;
    pthread_mutex_unlock(&ahead->lock);
    return ahead->current;
}

static void free_batch(struct decoded_batch *batch)
{
    if (batch)
        roce_batch_free(batch->source);
    free(batch);
}

static bool add_batch(struct read_ahead *ahead)
{
    struct decoded_batch *batch = aligned_alloc(ROCE_CACHE_LINE, sizeof *batch);

    if (batch)
        batch->source = roce_batch_new();
    if (!batch || !batch->source) {
        free_batch(batch);
        return false;
    }
    ahead->free[ahead->free_count++] = batch;
    ahead->batch_count++;
    return true;
}

/* Interrupts stay with the caller's thread. A fault must reach the thread that caused it. */
static void start_workers(struct read_ahead *ahead, unsigned count)
{
    sigset_t interrupts;
    sigset_t previous;

    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &interrupts, &previous);
    while (ahead->worker_count < count &&
           pthread_create(&ahead->workers[ahead->worker_count], NULL, work, ahead) == 0)
        ahead->worker_count++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

struct read_ahead *read_ahead_start(struct roce_reader *reader,
                                    const struct roce_decode_options *options,
                                    struct roce_engine *engine, unsigned threads)
{
    struct read_ahead *ahead = malloc(sizeof *ahead);
    unsigned workers = ROCE_MIN(threads, MAX_THREADS) - 1;

    if (!ahead)
        return NULL;
    *ahead = (struct read_ahead){
        .reader = reader,
        .options = options,
        .engine = engine,
        .reader_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .has_free = PTHREAD_COND_INITIALIZER,
        .has_ready = PTHREAD_COND_INITIALIZER,
        .end = UINT64_MAX,
    };
    while (ahead->batch_count < (workers ? workers + SPARE_BATCHES : 1) && add_batch(ahead))
        continue;
    if (!ahead->batch_count) {
        free(ahead);
        return NULL;
    }
    start_workers(ahead, workers);
    return ahead;
}

void read_ahead_stop(struct read_ahead *ahead)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->stopping = true;
    pthread_cond_broadcast(&ahead->has_free);
    pthread_mutex_unlock(&ahead->lock);
    for (unsigned i = 0; i < ahead->worker_count; i++)
        pthread_join(ahead->workers[i], NULL);
    for (unsigned i = 0; i < MAX_BATCHES; i++) {
        free_batch(ahead->ready[i]);
        free_batch(i < ahead->free_count ? ahead->free[i] : NULL);
    }
    free_batch(ahead->current);
    free(ahead);
}
