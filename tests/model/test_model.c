/*
 * Runs the engine on the captures of thousands of seeded runs of the model.
 *
 * Each property must hold in every run, but for the failures in its series' list. Those must
 * still fail, so that the list shrinks as the engine improves.
 *
 *   ROCE_MODEL_RUNS=N      tries the seeds from 1 to N, and a third as many of the second series;
 *                          the lists cover N = 30,000
 *   ROCE_MODEL_SEED=N      tries only this seed, and writes its capture to model-N.pcap
 *   ROCE_MODEL_LIST=1      prints one line for every failure, known or not
 *   ROCE_MODEL_WRITE=DIR   writes the failures of this run there, in the form of the lists
 */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "properties.h"

#define DEFAULT_RUNS   4000
#define LISTED_RUNS    30000
#define FAILURES_SHOWN 3
#define LEAST_JUDGED   40 /* of the default runs, or a property would hold for want of cases */

#define PROPERTY(name) #name, name

static const struct {
    const char *name;
    property *holds;
} properties[] = {
    {PROPERTY(every_requester_is_listed)},
    {PROPERTY(no_pair_is_wrong)},
    {PROPERTY(distinct_qps_are_paired)},
    {PROPERTY(completed_work_is_exact)},
    {PROPERTY(work_is_never_invented)},
    {PROPERTY(naks_and_cnps_are_counted)},
    {PROPERTY(time_adds_up)},
    {PROPERTY(healthy_runs_draw_no_warning)},
    {PROPERTY(the_capture_is_not_the_network)},
    {PROPERTY(a_whole_capture_is_not_blamed)},
    {PROPERTY(no_rule_is_broken)},
    {PROPERTY(no_strict_rule_is_broken)},
    {PROPERTY(loss_is_found)},
    {PROPERTY(rnr_is_found)},
    {PROPERTY(batches_change_nothing)},
    {PROPERTY(resends_are_counted)},
    {PROPERTY(timeouts_are_counted)},
    {PROPERTY(duplicates_are_counted)},
    {PROPERTY(findings_have_a_cause)},
    {PROPERTY(loss_is_on_the_right_side)},
    {PROPERTY(a_dead_path_is_found)},
    {PROPERTY(a_recovered_path_is_not_dead)},
    {PROPERTY(the_ending_is_right)},
};

/* Each has its own list, so that new styles leave the earlier seeds and their list as they are. */
struct series {
    uint64_t first_seed;
    unsigned run_divisor; /* it has this part of the runs */
    const char *list;
};

struct tally {
    bool is_listed[LISTED_RUNS]; /* from the series' first seed on */
    unsigned judged;
    unsigned failed;
    unsigned unlisted; /* of those that failed */
    unsigned mended;   /* listed, but passed */
    /* The unlisted failures with the shortest captures, which are the easiest to read. */
    struct failure {
        uint64_t seed; /* 0 in an empty place */
        size_t packets;
        char complaint[COMPLAINT_SIZE];
    } shortest[FAILURES_SHOWN];
};

static uint64_t number_from_environment(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    if (!text)
        return otherwise;
    char *end;
    long long value = strtoll(text, &end, 10);
    cr_assert(!*end && value > 0, "%s must be a number above 0, not '%s'", name, text);
    return value;
}

static FILE *open_list(const struct series *series, const char *folder, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, series->list);
    FILE *list = fopen(path, mode);
    cr_assert(list, "cannot open %s", path);
    return list;
}

static void read_known_failures(const struct series *series, struct tally *tallies)
{
    FILE *list = open_list(series, MODEL_FOLDER, "r");
    for (char line[128]; fgets(line, sizeof line, list);) {
        char *name;
        uint64_t run = strtoul(line, &name, 10) - series->first_seed;
        name += strspn(name, " ");
        name[strcspn(name, "\n")] = '\0';
        size_t i = 0;
        while (i < ROCE_COUNT(properties) && strcmp(properties[i].name, name) != 0)
            i++;
        cr_assert(run < LISTED_RUNS && i < ROCE_COUNT(properties),
                  "expected a seed and a property, not '%s'", line);
        tallies[i].is_listed[run] = true;
    }
    fclose(list);
}

static void note_unlisted(struct tally *tally, const struct trial *trial)
{
    struct failure failure = {.seed = trial->scenario->seed,
                              .packets = trial->model->captured.count};
    snprintf(failure.complaint, sizeof failure.complaint, "%s", trial->complaint);
    tally->unlisted++;
    for (size_t i = 0; i < FAILURES_SHOWN && failure.seed; i++) {
        if (!tally->shortest[i].seed || failure.packets < tally->shortest[i].packets) {
            struct failure longer = tally->shortest[i];
            tally->shortest[i] = failure;
            failure = longer;
        }
    }
}

static void check_property(size_t index, struct trial *trial, uint64_t run, struct tally *tally,
                           FILE *new_list)
{
    const struct scenario *scenario = trial->scenario;
    const char *name = properties[index].name;
    bool is_listed = run < LISTED_RUNS && tally->is_listed[run];

    trial->complaint[0] = '\0';
    tally->judged += properties[index].holds(trial);
    if (!trial->complaint[0]) {
        tally->mended += is_listed;
        if (is_listed)
            fprintf(stderr, "now passes: %" PRIu64 " %s\n", scenario->seed, name);
        return;
    }
    tally->failed++;
    if (!is_listed)
        note_unlisted(tally, trial);
    if (new_list)
        fprintf(new_list, "%" PRIu64 " %s\n", scenario->seed, name);
    if (getenv("ROCE_MODEL_LIST"))
        fprintf(stderr, "%s\t%" PRIu64 "\t%s\t%zu\t%s\t%s\t%s\n", name, scenario->seed,
                is_listed ? "known" : "new", trial->model->captured.count, scenario->style->name,
                scenario->fault->name, trial->complaint);
}

static void try_seed(const struct series *series, uint64_t seed, const char *pcap_path,
                     struct tally *tallies, FILE *new_list)
{
    struct scenario scenario = scenario_from_seed(seed);
    struct trial trial;
    trial_run(&trial, &scenario, pcap_path);
    for (size_t i = 0; i < ROCE_COUNT(properties); i++)
        check_property(i, &trial, seed - series->first_seed, &tallies[i], new_list);
    trial_free(&trial);
}

static void print_failures(const char *name, const struct tally *tally)
{
    fprintf(stderr, "%s fails in %u of %u runs, %u of them not listed\n", name, tally->failed,
            tally->judged, tally->unlisted);
    for (size_t i = 0; i < FAILURES_SHOWN && tally->shortest[i].seed; i++) {
        const struct failure *failure = &tally->shortest[i];
        struct scenario scenario = scenario_from_seed(failure->seed);
        fprintf(stderr, "  ROCE_MODEL_SEED=%" PRIu64 " (%zu packets): %s\n", failure->seed,
                failure->packets, failure->complaint);
        scenario_print(&scenario, stderr);
    }
}

static void try_series(const struct series *series)
{
    static struct tally tallies[ROCE_COUNT(properties)];
    uint64_t only_seed = number_from_environment("ROCE_MODEL_SEED", 0);
    uint64_t runs = only_seed ? 0 : number_from_environment("ROCE_MODEL_RUNS", DEFAULT_RUNS);
    const char *new_path = getenv("ROCE_MODEL_WRITE");

    read_known_failures(series, tallies);
    FILE *new_list = new_path ? open_list(series, new_path, "w") : NULL;
    if (only_seed >= series->first_seed && only_seed - series->first_seed < SERIES_SEEDS) {
        char path[64];
        snprintf(path, sizeof path, "model-%" PRIu64 ".pcap", only_seed);
        try_seed(series, only_seed, path, tallies, new_list);
    }
    for (uint64_t run = 0; run < runs / series->run_divisor; run++)
        try_seed(series, series->first_seed + run, NULL, tallies, new_list);
    cr_assert(!new_list || fclose(new_list) == 0, "cannot write %s", new_path);

    for (size_t i = 0; i < ROCE_COUNT(properties); i++) {
        const char *name = properties[i].name;
        const struct tally *tally = &tallies[i];
        if (tally->unlisted || (tally->failed && (new_path || getenv("ROCE_MODEL_LIST"))))
            print_failures(name, tally);
        cr_expect(!tally->unlisted, "%s does not hold", name);
        cr_expect(!tally->mended, "%s now holds for %u listed seeds; take them out of %s", name,
                  tally->mended, series->list);
        cr_expect(runs < DEFAULT_RUNS || tally->judged >= LEAST_JUDGED,
                  "%s applies to only %u runs", name, tally->judged);
    }
}

Test(model, the_engine_agrees_with_the_endpoints)
{
    try_series(&(struct series){1, 1, "known_failures.txt"});
}

Test(model, also_where_they_adapt_and_pace)
{
    try_series(&(struct series){SERIES_SEEDS + 1, 3, "known_failures_adaptive.txt"});
}
