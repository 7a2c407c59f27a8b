/*
 * Runs the engine on the captures of thousands of seeded runs of the model.
 *
 *   ROCE_MODEL_RUNS=N     tries the seeds from 1 to N
 *   ROCE_MODEL_LIST=1     prints one line for every failure, beside the shortest few
 *   ROCE_MODEL_SEED=N     tries only this seed, and writes its capture to model-N.pcap
 */
#include <criterion/criterion.h>
#include <inttypes.h>
#include <stdlib.h>

#include "properties.h"

#define DEFAULT_RUNS   4000
#define FAILURES_SHOWN 3
#define LEAST_JUDGED   40 /* of the default runs, or a property would hold for want of cases */

/*
 * What was completed, who is paired with whom, and that health draws no alarm must hold in every
 * run. Why a packet was sent again is inferred from timing where recoveries overlap or IPv4 IDs
 * are constant, and docs/analysis.md states this bound on how often that is wrong.
 */
#define EXACT    0
#define INFERRED 1 /* percent of the runs that the property applies to */

#define PROPERTY(name, tolerance)                                                                  \
    {                                                                                              \
#name, name, tolerance                                                                     \
    }

static const struct {
    const char *name;
    property *holds;
    unsigned percent_wrong;
} properties[] = {
    PROPERTY(every_requester_is_listed, EXACT),
    PROPERTY(no_pair_is_wrong, EXACT),
    PROPERTY(distinct_qps_are_paired, EXACT),
    PROPERTY(completed_work_is_exact, EXACT),
    PROPERTY(work_is_never_invented, EXACT),
    PROPERTY(naks_and_cnps_are_counted, EXACT),
    PROPERTY(time_adds_up, EXACT),
    PROPERTY(healthy_runs_draw_no_warning, EXACT),
    PROPERTY(the_capture_is_not_the_network, EXACT),
    PROPERTY(a_whole_capture_is_not_blamed, EXACT),
    PROPERTY(no_rule_is_broken, EXACT),
    PROPERTY(loss_is_found, EXACT),
    PROPERTY(rnr_is_found, EXACT),
    PROPERTY(batches_change_nothing, EXACT),
    PROPERTY(resends_are_counted, INFERRED),
    PROPERTY(timeouts_are_counted, INFERRED),
    PROPERTY(duplicates_are_counted, INFERRED),
    PROPERTY(findings_have_a_cause, INFERRED),
    PROPERTY(loss_is_on_the_right_side, INFERRED),
    PROPERTY(a_dead_path_is_found, INFERRED),
    PROPERTY(a_recovered_path_is_not_dead, INFERRED),
};

/* The failures with the shortest captures, which are the easiest to read. */
struct tally {
    unsigned judged;
    unsigned failed;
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

static void note_failure(struct tally *tally, const struct trial *trial)
{
    struct failure failure = {.seed = trial->scenario->seed,
                              .packets = trial->model->captured.count};
    snprintf(failure.complaint, sizeof failure.complaint, "%s", trial->complaint);
    tally->failed++;
    for (size_t i = 0; i < FAILURES_SHOWN && failure.seed; i++) {
        if (!tally->shortest[i].seed || failure.packets < tally->shortest[i].packets) {
            struct failure longer = tally->shortest[i];
            tally->shortest[i] = failure;
            failure = longer;
        }
    }
}

static void try_seed(uint64_t seed, const char *pcap_path, struct tally *tallies)
{
    struct scenario scenario = scenario_from_seed(seed);
    struct trial trial;
    trial_run(&trial, &scenario, pcap_path);
    for (size_t i = 0; i < ROCE_COUNT(properties); i++) {
        trial.complaint[0] = '\0';
        tallies[i].judged += properties[i].holds(&trial);
        if (!trial.complaint[0])
            continue;
        note_failure(&tallies[i], &trial);
        if (getenv("ROCE_MODEL_LIST"))
            fprintf(stderr, "%s\t%" PRIu64 "\t%zu\t%s\t%s\t%s\n", properties[i].name, seed,
                    trial.model->captured.count, scenario.style->name, scenario.fault->name,
                    trial.complaint);
    }
    trial_free(&trial);
}

static void print_failures(const char *name, const struct tally *tally)
{
    fprintf(stderr, "%s fails in %u of %u runs\n", name, tally->failed, tally->judged);
    for (size_t i = 0; i < FAILURES_SHOWN && tally->shortest[i].seed; i++) {
        const struct failure *failure = &tally->shortest[i];
        struct scenario scenario = scenario_from_seed(failure->seed);
        fprintf(stderr, "  ROCE_MODEL_SEED=%" PRIu64 " (%zu packets): %s\n", failure->seed,
                failure->packets, failure->complaint);
        scenario_print(&scenario, stderr);
    }
}

Test(model, the_engine_agrees_with_the_endpoints)
{
    struct tally tallies[ROCE_COUNT(properties)] = {0};
    uint64_t only_seed = number_from_environment("ROCE_MODEL_SEED", 0);
    uint64_t runs = only_seed ? 0 : number_from_environment("ROCE_MODEL_RUNS", DEFAULT_RUNS);

    if (only_seed) {
        char path[64];
        snprintf(path, sizeof path, "model-%" PRIu64 ".pcap", only_seed);
        try_seed(only_seed, path, tallies);
    }
    for (uint64_t seed = 1; seed <= runs; seed++)
        try_seed(seed, NULL, tallies);

    for (size_t i = 0; i < ROCE_COUNT(properties); i++) {
        bool holds = tallies[i].failed * 100 <= tallies[i].judged * properties[i].percent_wrong;
        if (!holds || (tallies[i].failed && getenv("ROCE_MODEL_LIST")))
            print_failures(properties[i].name, &tallies[i]);
        cr_expect(holds, "%s does not hold", properties[i].name);
        cr_expect(runs < DEFAULT_RUNS || tallies[i].judged >= LEAST_JUDGED,
                  "%s applies to only %u runs", properties[i].name, tallies[i].judged);
    }
}
