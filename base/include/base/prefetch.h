#ifndef ROCE_BASE_PREFETCH_H
#define ROCE_BASE_PREFETCH_H

#define ROCE_CACHE_LINE 64

/* GCC takes a function that only prefetches for one without effects, and drops the call. */
static inline void roce_prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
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
