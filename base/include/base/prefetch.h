#ifndef ROCE_BASE_PREFETCH_H
#define ROCE_BASE_PREFETCH_H

#include <stddef.h>

#define ROCE_CACHE_LINE 64

/* GCC takes a function that only prefetches for one without effects, and drops the call. */
static inline void roce_prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

static inline void roce_prefetch_range(const void *start, size_t size)
{
#pragma GCC unroll 16
    for (size_t offset = 0; offset < size; offset += ROCE_CACHE_LINE)
        roce_prefetch((const char *)start + offset);
}

/* For plain x86-64, compilers turn the built-in into a prefetch that leaves the line shared. */
static inline void roce_prefetch_for_writing(const void *address)
{
#ifdef __x86_64__
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

#endif
