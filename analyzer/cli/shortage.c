#include "shortage.h"

#include <errno.h>
#include <malloc.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define STACK_BYTES     ((size_t)1 << 20) /* over twice what the deepest command uses */
#define RESERVE_BYTES   ((size_t)8 << 20)
#define HEAP_STEP_BYTES (64 << 20) /* the whole of a thread's heap */

/* Counts against the limit, but takes no real memory. */
static void *claim(size_t size)
{
    void *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return block == MAP_FAILED ? NULL : block;
}

static rlim_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

ROCE_NOINLINE static void grow_stack(void)
{
    volatile char depth[STACK_BYTES];
    depth[0] = 0;
    (void)depth;
}

/* Else glibc grows a thread's heap by a system call for each page, which stalls all threads. */
static void spend_address_space(void)
{
#ifdef M_TOP_PAD
    mallopt(M_TOP_PAD, HEAP_STEP_BYTES);
#endif
}

bool prepare_for_shortage(void)
{
    if (limit_of(RLIMIT_AS) == RLIM_INFINITY) {
        spend_address_space();
        return true;
    }

#ifdef M_ARENA_MAX
    /* Else each thread sets 64 MiB aside, or, failing that, maps a page for each allocation. */
    mallopt(M_ARENA_MAX, 1);
#endif
    /* The stack grows on demand, and once the heap has taken all room, that is a SIGSEGV. */
    void *room = claim(2 * STACK_BYTES);
    if (!room)
        return false;
    munmap(room, 2 * STACK_BYTES);
    if (limit_of(RLIMIT_STACK) >= 2 * STACK_BYTES)
        grow_stack();
    return true;
}

void return_freed_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void *hold_reserve(void)
{
    return claim(RESERVE_BYTES);
}

void release_reserve(void *reserve)
{
    if (reserve)
        munmap(reserve, RESERVE_BYTES);
}

/* Other threads may be in the engine, so it is asked only when an allocation has failed here. */
bool has_run_short(const struct roce_engine *engine)
{
    return errno == ENOMEM && roce_engine_out_of_memory(engine);
}
