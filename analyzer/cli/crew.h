/* Independent jobs, shared among threads. */
#ifndef ROCE_CLI_CREW_H
#define ROCE_CLI_CREW_H

#include <stdbool.h>
#include <stddef.h>

/* So many threads can each have a file or a rotated set open, by --threads and `ulimit -n`. */
unsigned crew_size(unsigned threads_given);

/*
 * Begins the jobs in their order. `thread` is below `threads`. Once a job has
 * returned false no further one begins, and the result is false.
 */
bool crew_run(unsigned threads, size_t count,
              bool (*job)(void *context, size_t index, unsigned thread), void *context);

#endif
