/* The engine's quick structures, each against the plain way to the same answer. */
#include <criterion/criterion.h>
#include <string.h>

#include "base/array.h"
#include "seeded/random.h"
#include "statistics.h"
#include "store/samples.h"
#include "window.h"

#define SEEDS 200

enum {
    PSNS = 3000,
    FIRST_PSN = -700
};

static int64_t psn_or_none(const struct sent *sent)
{
    return sent ? sent->psn : INT64_MAX;
}

static void assert_searches(const struct window *window, const bool present[PSNS])
{
    int64_t before = INT64_MAX;
    int64_t after = INT64_MAX;
    bool agrees = true;

    for (int64_t psn = FIRST_PSN; psn < FIRST_PSN + PSNS; psn++) {
        int64_t here = present[psn - FIRST_PSN] ? psn : INT64_MAX;

        before = here == psn ? psn : before;
        agrees &= psn_or_none(window_at_or_before(window, psn)) == before &&
                  psn_or_none(window_find(window, psn)) == here;
    }
    for (int64_t psn = FIRST_PSN + PSNS - 1; psn >= FIRST_PSN; psn--) {
        agrees &= psn_or_none(window_after(window, psn)) == after;
        after = present[psn - FIRST_PSN] ? psn : after;
        agrees &= psn_or_none(window_from(window, psn)) == after;
    }
    cr_assert(agrees, "with %u packets", window->count);
}

Test(structures, a_window_finds_its_packets_among_any_holes)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = seed;
        struct pool pool = {0};
        struct page_source source = {&pool, &(uint32_t){0}};
        struct window window = {0};
        bool present[PSNS] = {0};

        for (uint32_t left = 1 + random_below(&random, 2u << seed % 11); left; left--) {
            uint32_t at = random_below(&random, PSNS);

            if (!present[at])
                *window_put(&window, source, FIRST_PSN + (int64_t)at) =
                    (struct sent){.psn = FIRST_PSN + (int64_t)at, .span = 1};
            present[at] = true;
        }
        assert_searches(&window, present);
        window_release(&window, source);
        pool_destroy(&pool);
    }
}

Test(structures, samples_widen_to_the_histogram_that_has_every_bucket)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = seed;
        struct samples samples = {0};
        struct roce_histogram plain = {0};
        struct roce_histogram widened;

        /* They spread out from a microsecond, to no time at all and to beyond the last bucket. */
        for (uint32_t i = 0; i < SAMPLES_FEW + seed; i++) {
            uint32_t reach = random_below(&random, 1 + i / 5);
            int64_t ns = 1000 + (int64_t)random_below(&random, 1000);

            ns = i % 2 ? ns >> reach : ns << reach;
            cr_assert(samples_add(&samples, ns));
            roce_histogram_add(&plain, ns);
        }
        struct roce_latency summaries[] = {samples_summary(&samples),
                                           roce_histogram_summary(&plain)};

        samples_histogram(&samples, &widened);
        cr_assert(!memcmp(&widened, &plain, sizeof plain));
        cr_assert(!memcmp(summaries, summaries + 1, sizeof *summaries));
        samples_destroy(&samples);
    }
}

static int by_value(const void *left, const void *right)
{
    return ROCE_ORDER(*(const double *)left, *(const double *)right);
}

Test(structures, selection_gives_what_sorting_does)
{
    for (uint64_t count = 1; count <= SEEDS; count++) {
        uint64_t random = count;
        double values[SEEDS];
        double sorted[SEEDS];
        bool agrees = true;

        for (size_t i = 0; i < count; i++)
            sorted[i] = values[i] = random_below(&random, count % 2 ? 3 : 1000);
        qsort(sorted, count, sizeof *sorted, by_value);
        for (size_t i = 0; i < count; i++) {
            size_t rank = random_below(&random, (uint32_t)count);

            agrees &= ranked(values, count, rank) == sorted[rank];
        }
        cr_assert(agrees, "among %zu values", (size_t)count);
    }
}
