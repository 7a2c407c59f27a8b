/* Huge pages, which save a large table most of its page faults and TLB misses. */
#ifndef ENGINE_PAGES_H
#define ENGINE_PAGES_H

#include <stdint.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* For those that lie wholly within the memory. The kernel is free to decline. */
static inline void prefer_huge_pages(void *memory, size_t size)
{
    size_t before = -(uintptr_t)memory % HUGE_PAGE;

    if (size >= before + HUGE_PAGE)
        madvise((char *)memory + before, (size - before) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

#endif
