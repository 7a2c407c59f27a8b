/* Summing pairs, for all traffic, a job or a storage target. */
#include <math.h>

#include "work.h"

static bool has_host(const struct group *group, enum roce_run run, const struct roce_address *host)
{
    return bsearch(host, group->hosts[run], group->counts[run], sizeof *host, by_address) != NULL;
}

static bool has_pair(const struct group *group, enum roce_run run,
                     const struct roce_diff_pair *pair)
{
    if (!pair->row.is_in[run] || !group->hosts[run])
        return pair->row.is_in[run];
    return has_host(group, run, &pair->source) + has_host(group, run, &pair->destination) >=
           (group->needs_one ? 1 : 2);
}

static bool shares_pair(const struct group *group, const struct roce_diff_pair *pair)
{
    return has_pair(group, ROCE_BEFORE, pair) && has_pair(group, ROCE_AFTER, pair);
}

static void add_sum(union sum *to, const union sum *more, enum roce_measure measure)
{
    if (measure < FIRST_SHARE) {
        if (more->mean.weight > 0)
            mean_add(&to->mean, mean_estimate(&more->mean), more->mean.weight);
        return;
    }
    to->share.amount += more->share.amount;
    to->share.whole += more->share.whole;
    /* One full queue marks or pauses many pairs at once, while losses strike them one by one. */
    to->share.events = measure == ROCE_MEASURE_RESENDS ? to->share.events + more->share.events
                       : measure == ROCE_MEASURE_MARKS ? independent(to->share.amount)
                                                       : fmax(to->share.events, more->share.events);
}

/* Pairs differ in both runs alike, so it is their changes whose scatter counts, not their values.
 */
static void forget_spread(struct mean *mean)
{
    mean->squares = 0;
}

/* The sum of the group's shared pairs, and the mean of their changes. */
struct paired {
    size_t count;
    union sum sums[ROCE_RUNS];
    struct mean changes;
    enum roce_doubt doubt;
};

static void add_paired(struct paired *to, const struct tallies *pair, enum roce_measure measure,
                       enum roce_doubt doubt)
{
    to->count++;
    to->doubt = ROCE_MAX(to->doubt, doubt);
    FOR_EACH_RUN(run)
        add_sum(&to->sums[run], &pair->of[run].sums[measure], measure);
    if (measure < FIRST_SHARE && !doubt)
        mean_add(&to->changes, (struct estimate){.value = log_change(pair, measure)},
                 pair->of[ROCE_BEFORE].sums[measure].mean.weight +
                     pair->of[ROCE_AFTER].sums[measure].mean.weight);
}

/* Takes the pairs that can be compared, or failing those the rest. False if none is shared. */
static bool sum_shared(const struct work *work, const struct group *group, struct tallies *tallies,
                       struct roce_diff_row *row)
{
    struct paired sound[ROCE_MEASURE_COUNT] = {0};
    struct paired doubted[ROCE_MEASURE_COUNT] = {0};
    bool has_any = false;

    for (size_t i = 0; i < work->diff->pair_count; i++) {
        const struct roce_diff_pair *pair = &work->diff->pairs[i];

        if (!shares_pair(group, pair))
            continue;
        has_any = true;
        row->bytes += pair->row.bytes;
        FOR_EACH_MEASURE(it) {
            const struct tallies *own = &work->pair_tallies[i];
            /* Pairs that have too few samples each may have enough together. */
            const enum roce_doubt doubt = pair->row.figures[it].doubt == ROCE_DOUBT_FEW
                                              ? ROCE_DOUBT_NONE
                                              : pair->row.figures[it].doubt;

            add_paired(doubt ? &doubted[it] : &sound[it], own, it, doubt);
        }
    }
    for (enum roce_measure it = ROCE_MEASURE_GOODPUT; has_any && it < ROCE_MEASURE_COUNT; it++) {
        const struct paired *taken = sound[it].count ? &sound[it] : &doubted[it];

        tallies->doubts[it] = taken->doubt;
        tallies->scatter[it] = mean_scatter(&taken->changes);
        FOR_EACH_RUN(run) {
            tallies->of[run].sums[it] = taken->sums[run];
            if (it < FIRST_SHARE)
                forget_spread(&tallies->of[run].sums[it].mean);
        }
    }
    return has_any;
}

/* For runs on different hosts, or a group that only one has. */
static void sum_apart(const struct work *work, const struct group *group, struct tallies *tallies,
                      struct roce_diff_row *row)
{
    for (size_t i = 0; i < work->diff->pair_count; i++) {
        const struct tallies *own = &work->pair_tallies[i];

        FOR_EACH_RUN(run) {
            const struct tally *more = &own->of[run];
            struct tally *to = &tallies->of[run];

            if (!has_pair(group, run, &work->diff->pairs[i]))
                continue;
            row->bytes += work->diff->pairs[i].row.bytes;
            to->connections += more->connections;
            if (more->message_size.weight > 0)
                mean_add(&to->message_size, mean_estimate(&more->message_size),
                         more->message_size.weight);
            for (enum roce_measure it = ROCE_MEASURE_GOODPUT; it < ROCE_MEASURE_COUNT; it++) {
                add_sum(&to->sums[it], &more->sums[it], it);
                tallies->doubts[it] = ROCE_MAX(tallies->doubts[it], own->doubts[it]);
            }
        }
    }
    doubt_workload(tallies);
}

void sum_group(const struct work *work, const struct group *group, struct tallies *tallies,
               struct roce_diff_row *row)
{
    if (!sum_shared(work, group, tallies, row))
        sum_apart(work, group, tallies, row);
}

void compare_all(struct work *work)
{
    struct roce_diff_row *row = &work->diff->all;
    struct tallies tallies = {0};

    row->is_in[ROCE_BEFORE] = row->is_in[ROCE_AFTER] = true;
    sum_group(work, &(struct group){0}, &tallies, row);
    judge_row(work, row, &tallies, 1);
}
