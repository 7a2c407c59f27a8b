/* How many threads to use, and starting one. */
#ifndef ROCE_PIPELINE_THREADS_H
#define ROCE_PIPELINE_THREADS_H

#include <pthread.h>

#define ROCE_MAX_THREADS 64

/* The cores that the process may run on, or fewer if its container has a quota of CPU time. */
unsigned roce_usable_cores(void);

/* One for each of those, up to the number that the engine's shards can keep busy. */
unsigned roce_default_threads(void);

/* The thread takes no signals but those that it causes itself. Returns 0 or an error number. */
int roce_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
