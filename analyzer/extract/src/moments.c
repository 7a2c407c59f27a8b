#include "moments.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/macros.h"

void roce_moments_add(struct roce_array *moments, struct moment moment)
{
    roce_array_add(moments, &moment, sizeof moment);
}

static int by_start(const void *first, const void *second)
{
    const struct moment *a = first;
    const struct moment *b = second;
    return a->subject != b->subject ? ROCE_ORDER(a->subject, b->subject)
                                    : ROCE_ORDER(a->first_ns, b->first_ns);
}

void roce_moments_settle(struct roce_array *moments)
{
    struct moment *all = moments->items;
    size_t kept = 0;

    roce_array_sort(moments, sizeof *all, by_start);
    for (size_t i = 0; i < moments->count; i++) {
        struct moment *last = kept ? &all[kept - 1] : NULL;
        if (last && last->subject == all[i].subject && all[i].first_ns <= last->last_ns)
            last->last_ns = ROCE_MAX(last->last_ns, all[i].last_ns);
        else
            all[kept++] = all[i];
    }
    moments->count = kept;
}

static int by_cover(const void *instant, const void *stretch)
{
    const struct moment *a = instant;
    const struct moment *b = stretch;
    return a->subject != b->subject ? ROCE_ORDER(a->subject, b->subject)
                                    : (a->first_ns > b->last_ns) - (a->first_ns < b->first_ns);
}

bool roce_moments_cover(const struct roce_array *moments, uint64_t subject, int64_t time_ns)
{
    struct moment instant = {subject, time_ns, time_ns};
    return moments->count > 0 &&
           bsearch(&instant, moments->items, moments->count, sizeof instant, by_cover);
}

uint64_t roce_end_subject(const struct roce_address *address, uint64_t number)
{
    return XXH3_64bits_withSeed(address, sizeof *address, number);
}
