/* The stages, and the verdict. */
#include "work.h"

/* New QPs take new paths, which helps some pairs and hurts others. A change has a clear lead. */
#define CLEAR_LEAD 3

/* How many things changed each way. */
struct votes {
    size_t of[ROCE_CHANGE_COUNT];
};

/* Round trips grow with the load, so they speak only where nothing else does. */
static void count_row(struct votes *results, struct votes *round_trips,
                      const struct roce_diff_row *row)
{
    FOR_EACH_MEASURE(it)
        (is_round_trip(it) ? round_trips : results)->of[row->figures[it].change]++;
}

/* Returns whether they settle it. A gate in CI must not miss what got worse. */
static bool decide(struct roce_diff *diff, const struct votes *votes)
{
    const bool better = votes->of[ROCE_CHANGE_BETTER] > 0;
    const bool worse = votes->of[ROCE_CHANGE_WORSE] > 0;

    diff->verdict = worse ? ROCE_CHANGE_WORSE : better ? ROCE_CHANGE_BETTER : ROCE_CHANGE_UNCLEAR;
    diff->is_mixed = better && worse;
    return better || worse;
}

static void decide_by_pairs(struct roce_diff *diff)
{
    size_t better = 0;
    size_t worse = 0;

    for (size_t i = 0; i < diff->pair_count; i++) {
        better += roce_row_has(&diff->pairs[i].row, ROCE_CHANGE_BETTER);
        worse += roce_row_has(&diff->pairs[i].row, ROCE_CHANGE_WORSE);
    }
    if (worse && worse >= CLEAR_LEAD * better)
        diff->verdict = ROCE_CHANGE_WORSE;
    else if (better && better >= CLEAR_LEAD * worse)
        diff->verdict = ROCE_CHANGE_BETTER;
}

static void give_verdict(struct work *work)
{
    struct roce_diff *diff = work->diff;
    struct votes results = {0};
    struct votes round_trips = {0};

    for (size_t i = 0; i < diff->trouble_count; i++)
        results.of[diff->troubles[i].change]++;
    count_row(&results, &round_trips, &diff->all);
    for (size_t i = 0; i < diff->job_count; i++)
        count_row(&results, &round_trips, &diff->jobs[i].row);
    for (size_t i = 0; i < diff->target_count; i++)
        count_row(&results, &round_trips, &diff->targets[i].row);
    if (!decide(diff, &results) && !decide(diff, &round_trips))
        decide_by_pairs(diff);
}

static int rank_of(const struct roce_diff_row *row)
{
    if (roce_row_has(row, ROCE_CHANGE_WORSE))
        return 0;
    return roce_row_has(row, ROCE_CHANGE_BETTER) ? 1 : is_shared(row) ? 2 : 3;
}

static int by_interest(const void *left, const void *right)
{
    const struct roce_diff_pair *a = left;
    const struct roce_diff_pair *b = right;
    const int order = rank_of(&a->row) - rank_of(&b->row);

    if (order || a->row.bytes != b->row.bytes)
        return order ? order : ROCE_ORDER(b->row.bytes, a->row.bytes);
    return by_address(&a->source, &b->source) ? by_address(&a->source, &b->source)
                                              : by_address(&a->destination, &b->destination);
}

static void sort_pairs(struct work *work)
{
    qsort(work->diff->pairs, work->diff->pair_count, sizeof *work->diff->pairs, by_interest);
}

struct roce_diff *roce_diff_new(const struct roce_fabric *before, const struct roce_fabric *after,
                                double tolerance)
{
    static void (*const stages[])(struct work * work) = {
        compare_pairs,    compare_all,  compare_jobs, compare_targets,
        compare_troubles, give_verdict, sort_pairs,
    };
    struct work work = {calloc(1, sizeof *work.diff), .tolerance = tolerance};

    if (!work.diff)
        return NULL;
    work.diff->runs[ROCE_BEFORE] = before;
    work.diff->runs[ROCE_AFTER] = after;
    for (size_t i = 0; i < ROCE_COUNT(stages) && !work.out_of_memory; i++)
        stages[i](&work);
    free(work.pair_tallies);
    if (!work.out_of_memory)
        return work.diff;
    roce_diff_free(work.diff);
    return NULL;
}

void roce_diff_free(struct roce_diff *diff)
{
    if (!diff)
        return;
    free(diff->jobs);
    free(diff->targets);
    free(diff->pairs);
    free(diff->troubles);
    free(diff);
}
