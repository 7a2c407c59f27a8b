#include "crew.h"

#include <stdatomic.h>
#include <sys/resource.h>

#include "base/macros.h"
#include "pipeline/threads.h"

/* Rotated sets may keep half of all descriptors, and a job that sorts opens its files again. */
#define DESCRIPTORS_PER_THREAD 16

struct crew {
    size_t count;
    bool (*job)(void *context, size_t index, unsigned thread);
    void *context;
    atomic_size_t next;
    atomic_uint members;
    atomic_bool failed;
};

unsigned crew_size(unsigned threads_given)
{
    const unsigned threads = threads_given ? threads_given : roce_default_threads();
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return threads;
    return (unsigned)ROCE_MAX(ROCE_MIN(limit.rlim_cur / DESCRIPTORS_PER_THREAD, threads), 1);
}

static void *work(void *argument)
{
    struct crew *crew = argument;
    const unsigned thread = crew->members++;

    for (size_t index; !crew->failed && (index = crew->next++) < crew->count;)
        if (!crew->job(crew->context, index, thread))
            crew->failed = true;
    return NULL;
}

bool crew_run(unsigned threads, size_t count,
              bool (*job)(void *context, size_t index, unsigned thread), void *context)
{
    struct crew crew = {count, job, .context = context};
    pthread_t helpers[ROCE_MAX_THREADS];
    size_t started = 0;

    while (started + 1 < ROCE_MIN(threads, count) &&
           roce_thread_start(&helpers[started], work, &crew) == 0)
        started++;
    work(&crew);
    while (started)
        pthread_join(helpers[--started], NULL);
    return !crew.failed;
}
