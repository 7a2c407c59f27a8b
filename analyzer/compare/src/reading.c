#include "reading.h"

#include <errno.h>

struct roce_engine *roce_compare_new_engine(struct comparer *comparer)
{
    struct roce_engine_options options;

    roce_engine_default_options(&options);
    options.hash_seed = comparer->options.hash_seed;

    struct roce_engine *engine = roce_engine_create(&options);

    has_memory(comparer, engine);
    return engine;
}

struct roce_pipeline *roce_compare_open(struct comparer *comparer, enum roce_side tap,
                                        struct roce_pipeline_options options)
{
    if (comparer->status != ROCE_COMPARE_DONE)
        return NULL;

    if (!comparer->io->open(comparer->io->context, tap, &options.source)) {
        comparer->status = ROCE_COMPARE_STOPPED;
        return NULL;
    }
    options.threads = comparer->options.threads;

    struct roce_pipeline *pipeline = roce_pipeline_new(&options);

    has_memory(comparer, pipeline);
    return pipeline;
}

static void wait_for(sem_t *turn)
{
    while (sem_wait(turn) != 0 && errno == EINTR)
        continue;
}

static void on_packet(void *context, const struct roce_packet *packet,
                      const struct roce_verdict *verdict)
{
    struct paced_reading *reading = context;
    struct arrival arrival = {*packet, verdict->flags};

    if (!reading->stopping)
        has_memory(reading->comparer, roce_array_add(&reading->arrivals, &arrival, sizeof arrival));
}

static bool on_batch(void *context, const struct roce_batch *batch)
{
    struct paced_reading *reading = context;
    const struct roce_compare_io *io = reading->comparer->io;

    if (reading->stopping)
        return false;
    io->progress(io->context, reading->tap, batch);
    sem_post(&reading->ready);
    wait_for(&reading->wanted);
    return !reading->stopping;
}

static void *run(void *context)
{
    struct paced_reading *reading = context;

    wait_for(&reading->wanted);
    if (!reading->stopping)
        roce_pipeline_run(reading->pipeline);
    reading->ended = true;
    sem_post(&reading->ready);
    return NULL;
}

static void destroy(struct paced_reading *reading)
{
    if (reading->pipeline)
        roce_pipeline_free(reading->pipeline);
    if (reading->engine)
        roce_engine_destroy(reading->engine);
    sem_destroy(&reading->wanted);
    sem_destroy(&reading->ready);
    free(reading->arrivals.items);
}

bool roce_paced_start(struct paced_reading *reading, struct comparer *comparer, enum roce_side tap)
{
    *reading = (struct paced_reading){comparer, tap, .engine = roce_compare_new_engine(comparer)};
    sem_init(&reading->wanted, 0, 0);
    sem_init(&reading->ready, 0, 0);
    reading->pipeline =
        roce_compare_open(comparer, tap,
                          (struct roce_pipeline_options){.engine = reading->engine,
                                                         .decode = comparer->options.decode,
                                                         .hooks = {reading, on_packet, on_batch}});
    if (reading->pipeline &&
        has_memory(comparer, roce_thread_start(&reading->thread, run, reading) == 0))
        return true;
    destroy(reading);
    return false;
}

bool roce_paced_next(struct paced_reading *reading, const struct arrival **arrivals, size_t *count)
{
    reading->arrivals.count = 0;
    sem_post(&reading->wanted);
    wait_for(&reading->ready);
    *arrivals = reading->arrivals.items;
    *count = reading->arrivals.count;
    return !reading->ended;
}

void roce_paced_stop(struct paced_reading *reading)
{
    if (!reading->ended) {
        reading->stopping = true;
        sem_post(&reading->wanted);
    }
    pthread_join(reading->thread, NULL);
    has_memory(reading->comparer, !roce_engine_out_of_memory(reading->engine));
    destroy(reading);
}
