/* Reading one capture through the pipeline: all at once, or at the pace of the matching. */
#ifndef COMPARE_READING_H
#define COMPARE_READING_H

#include <semaphore.h>

#include "pipeline/pipeline.h"
#include "pipeline/threads.h"
#include "state.h"

/* NULL if memory is short, which the comparer then knows. */
struct roce_engine *roce_compare_new_engine(struct comparer *comparer);

/* Opens the capture anew, and completes `options` for it. NULL ends the comparison. */
struct roce_pipeline *roce_compare_open(struct comparer *comparer, enum roce_side tap,
                                        struct roce_pipeline_options options);

/*
 * A pipeline sets its own pace, so it runs on a thread that takes turns with the matching: it hands
 * over one batch and waits. Its other threads work ahead meanwhile.
 */
struct paced_reading {
    struct comparer *comparer;
    enum roce_side tap;
    struct roce_engine *engine;
    struct roce_pipeline *pipeline;
    pthread_t thread;
    sem_t wanted;
    sem_t ready;
    struct roce_array arrivals;
    bool stopping;
    bool ended;
};

/* False ends the comparison, and needs no stop. */
bool roce_paced_start(struct paced_reading *reading, struct comparer *comparer, enum roce_side tap);

/* The next packets, which last until the next call. False at the end. */
bool roce_paced_next(struct paced_reading *reading, const struct arrival **arrivals, size_t *count);
void roce_paced_stop(struct paced_reading *reading);

#endif
