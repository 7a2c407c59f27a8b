/*
 * Preloaded, this makes allocations fail: those numbered from FAIL_FIRST to FAIL_LAST, counting
 * from 1. At exit it writes how many there were to the file COUNT_FILE, if that is set.
 */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* glibc's own allocator, under the second names that it has for this purpose. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

static atomic_ulong allocations;
static unsigned long first, last;

static unsigned long setting(const char *name)
{
    const char *text = getenv(name);

    return text ? strtoul(text, NULL, 10) : 0;
}

/* Runs after the constructors of the program's libraries, whose allocations do not count. */
__attribute__((constructor)) static void start(void)
{
    allocations = 0;
    first = setting("FAIL_FIRST");
    last = setting("FAIL_LAST");
}

__attribute__((destructor)) static void finish(void)
{
    unsigned long count = allocations;
    const char *path = getenv("COUNT_FILE");
    FILE *file = path ? fopen(path, "w") : NULL;

    if (file) {
        fprintf(file, "%lu\n", count);
        fclose(file);
    }
}

static bool must_fail(void)
{
    unsigned long number = ++allocations;

    if (number < first || number > last)
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return must_fail() ? NULL : real_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return must_fail() ? NULL : real_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return must_fail() ? NULL : real_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return must_fail() ? NULL : real_memalign(alignment, size);
}
