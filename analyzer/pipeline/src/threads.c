#include "pipeline/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"
#include "engine/batch.h"

/* Reading and decoding take about as long as the shards do. */
#define USEFUL_THREADS (2 * ROCE_SHARDS)

/* The default of 8 MiB for each thread would count against a cap on address space. */
#define STACK_BYTES ((size_t)1 << 20)

/* The file reads "max 100000" without a quota, and "150000 100000" for one and a half cores. */
static unsigned long quota_in_cores(void)
{
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    char line[64] = "";

    if (!file)
        return 0;
    char *rest = fgets(line, sizeof line, file);
    unsigned long quota = strtoul(line, &rest, 10);
    unsigned long period = strtoul(rest, NULL, 10);

    fclose(file);
    return period ? (quota + period - 1) / period : 0;
}

unsigned roce_usable_cores(void)
{
    cpu_set_t set;
    unsigned long cores = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : 1;
    unsigned long quota = quota_in_cores();

    return (unsigned)(quota ? ROCE_MIN(cores, quota) : cores);
}

unsigned roce_default_threads(void)
{
    unsigned cores = roce_usable_cores();

    return ROCE_MIN(cores, USEFUL_THREADS);
}

int roce_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    static const int self_inflicted[] = {SIGBUS,  SIGFPE,  SIGILL,  SIGSEGV,
                                         SIGPIPE, SIGTTIN, SIGTTOU, SIGXFSZ};
    pthread_attr_t attributes;
    sigset_t blocked;
    sigset_t previous;

    sigfillset(&blocked);
    for (size_t i = 0; i < ROCE_COUNT(self_inflicted); i++)
        sigdelset(&blocked, self_inflicted[i]);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    int failure = pthread_create(thread, &attributes, run, argument);

    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return failure;
}
