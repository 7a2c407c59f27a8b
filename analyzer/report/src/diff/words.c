#include "words.h"

#include <math.h>

#include "base/end.h"
#include "internal.h"
#include "wording/sentences.h"

#define MILLION 1e6
#define BILLION UINT64_C(1000000000)
#define LARGEST 1e18

static struct roce_text time_text(double ns)
{
    return roce_duration_text(llround(fmin(ns, LARGEST)));
}

static struct roce_text rate_text(double bits_per_second)
{
    return roce_rate_text(llround(fmin(bits_per_second, LARGEST)));
}

static struct roce_text per_million_text(double share)
{
    if (share > 0 && share * MILLION < 1)
        return (struct roce_text){"<1"};
    return roce_count_text((uint64_t)llround(fmin(share, 1) * MILLION));
}

static struct roce_text share_text(double share)
{
    return roce_share_text((uint64_t)ceil(fmin(share, 1) * (double)BILLION), BILLION);
}

const struct measure_words roce_measure_words[ROCE_MEASURE_COUNT] = {
    [ROCE_MEASURE_OPERATION] = {"operation_ns", "operation time", NULL, 1, time_text},
    [ROCE_MEASURE_READ] = {"read_p50_ns", "read latency", NULL, 1, time_text},
    [ROCE_MEASURE_READ_TAIL] = {"read_p99_ns", "read p99", NULL, 1, time_text},
    [ROCE_MEASURE_WRITE] = {"write_p50_ns", "write latency", NULL, 1, time_text},
    [ROCE_MEASURE_WRITE_TAIL] = {"write_p99_ns", "write p99", NULL, 1, time_text},
    [ROCE_MEASURE_GOODPUT] = {"goodput_bps", "goodput of a busy QP", "Goodput", 1, rate_text},
    [ROCE_MEASURE_LATENCY] = {"latency_p50_ns", "round trip", "Round trip", 1, time_text},
    [ROCE_MEASURE_LATENCY_TAIL] = {"latency_p99_ns", "round trip p99", "p99", 1, time_text},
    [ROCE_MEASURE_RESENDS] = {"resends_per_million", "resends per million", "Resent/M", MILLION,
                              per_million_text},
    [ROCE_MEASURE_MARKS] = {"ce_share", "CE share", "CE", 1, share_text},
    [ROCE_MEASURE_PAUSES] = {"pause_share", "pause share", "Paused", 1, share_text},
};

const struct doubt_words roce_doubt_words[ROCE_DOUBT_COUNT] = {
    [ROCE_DOUBT_ABSENT] = {"absent", "neither capture shows any"},
    [ROCE_DOUBT_ONE_RUN] = {"one-run", "only one run has it"},
    [ROCE_DOUBT_FEW] = {"too-few", "too few to tell"},
    [ROCE_DOUBT_WORKLOAD] = {"workload", "the workloads differ"},
    [ROCE_DOUBT_VANTAGE] = {"vantage", "captured in different places"},
    [ROCE_DOUBT_CAPTURE] = {"capture", "a capture lacks packets"},
};

const char *const roce_change_names[ROCE_CHANGE_COUNT] = {
    [ROCE_CHANGE_UNCLEAR] = "no-clear-difference",
    [ROCE_CHANGE_BETTER] = "better",
    [ROCE_CHANGE_WORSE] = "worse",
    [ROCE_CHANGE_HIGHER] = "higher",
    [ROCE_CHANGE_LOWER] = "lower",
};

const char *const roce_run_names[ROCE_RUNS] = {"before", "after"};

bool roce_shows_measure(const struct roce_diff_row *row, enum roce_measure measure)
{
    return measure >= ROCE_MEASURE_GOODPUT || row->figures[measure].doubt != ROCE_DOUBT_ABSENT;
}

struct roce_text roce_figure_text(const struct roce_diff_row *row, enum roce_measure measure,
                                  enum roce_run run)
{
    const double value = row->figures[measure].values[run];

    return value < 0 ? (struct roce_text){"-"} : roce_measure_words[measure].text(value);
}

struct roce_sentence roce_trouble_title(const struct roce_diff *diff,
                                        const struct roce_trouble *trouble)
{
    const struct roce_fabric *fabric = diff->runs[trouble->run];
    const struct roce_cause *cause = trouble->cause;
    struct roce_sentence title = {""};

    if (!cause) {
        roce_say(&title, "%s [%s]", roce_finding_heading(trouble->finding).text,
                 roce_finding_name(trouble->finding->kind).text);
        return title;
    }
    const struct roce_sentence place = roce_cause_place(fabric, cause);

    roce_say(&title, "%s%s%s [%s]", roce_cause_title(fabric, cause).text, *place.text ? " " : "",
             place.text,
             cause->kind == ROCE_CAUSE_FINDING ? roce_finding_name(cause->finding).text
                                               : roce_cause_id(cause));
    return title;
}

struct roce_phrase roce_diff_job_name(const struct roce_diff *diff, const struct roce_diff_job *job)
{
    return diff->job_count > 1 ? roce_phrase("job %td", job - diff->jobs + 1)
                               : roce_phrase("the job");
}

struct roce_phrase roce_diff_target_name(const struct roce_diff_target *target)
{
    return roce_phrase("target %s", roce_address_text(&target->address).text);
}

/* Says nothing unless the row has a figure with this change, and nothing is said yet. */
static void say_figure(struct roce_sentence *reason, const struct roce_diff_row *row,
                       enum roce_change change, struct roce_phrase whose)
{
    for (enum roce_measure it = 0; it < ROCE_MEASURE_COUNT && !*reason->text; it++)
        if (row->figures[it].change == change)
            roce_say(reason, "%s, %s went from %s to %s", whose.text, roce_measure_words[it].noun,
                     roce_figure_text(row, it, ROCE_BEFORE).text,
                     roce_figure_text(row, it, ROCE_AFTER).text);
}

static void say_trouble(struct roce_sentence *reason, const struct roce_diff *diff,
                        const struct roce_trouble *trouble)
{
    static const char *const endings[] = {
        [ROCE_TROUBLE_NEW] = "is new", [ROCE_TROUBLE_GONE] = "is gone"};

    roce_say(reason, "%s %s", roce_trouble_title(diff, trouble).text,
             trouble->state != ROCE_TROUBLE_STAYS   ? endings[trouble->state]
             : trouble->change == ROCE_CHANGE_WORSE ? "has become an error"
                                                    : "is no longer an error");
}

static struct roce_sentence first_reason(const struct roce_diff *diff, enum roce_change change)
{
    struct roce_sentence reason = {""};

    for (size_t i = 0; i < diff->trouble_count && !*reason.text; i++)
        if (diff->troubles[i].change == change)
            say_trouble(&reason, diff, &diff->troubles[i]);
    for (size_t i = 0; i < diff->job_count; i++)
        say_figure(&reason, &diff->jobs[i].row, change,
                   roce_phrase("in %s", roce_diff_job_name(diff, &diff->jobs[i]).text));
    for (size_t i = 0; i < diff->target_count; i++)
        say_figure(&reason, &diff->targets[i].row, change,
                   roce_phrase("at %s", roce_diff_target_name(&diff->targets[i]).text));
    say_figure(&reason, &diff->all, change, roce_phrase("over all traffic"));
    for (size_t i = 0; i < diff->pair_count && !*reason.text; i++)
        if (roce_row_has(&diff->pairs[i].row, change))
            say_figure(&reason, &diff->pairs[i].row, change,
                       roce_phrase("for %s -> %s", roce_address_text(&diff->pairs[i].source).text,
                                   roce_address_text(&diff->pairs[i].destination).text));
    return reason;
}

/* The first reason why a rate or a time that both runs have was set aside. */
static enum roce_doubt chief_doubt(const struct roce_diff_row *row)
{
    for (enum roce_measure it = ROCE_MEASURE_GOODPUT; it <= ROCE_MEASURE_LATENCY; it++)
        if (row->figures[it].doubt > ROCE_DOUBT_ONE_RUN)
            return row->figures[it].doubt;
    return ROCE_DOUBT_NONE;
}

static bool lacks_times(const struct roce_diff_row *row)
{
    const double *round_trips = row->figures[ROCE_MEASURE_LATENCY].values;
    const double *rates = row->figures[ROCE_MEASURE_GOODPUT].values;

    return fmax(fmin(round_trips[ROCE_BEFORE], round_trips[ROCE_AFTER]),
                fmin(rates[ROCE_BEFORE], rates[ROCE_AFTER])) < 0;
}

/* A warning that came or went, with too few episodes to count; or NULL. */
static const struct roce_trouble *first_near_miss(const struct roce_diff *diff)
{
    for (const struct roce_trouble *it = diff->troubles;
         it < ROCE_END(diff->troubles, diff->trouble_count); it++)
        if (it->doubt == ROCE_DOUBT_FEW && it->severities[it->run] >= ROCE_SEVERITY_WARNING)
            return it;
    return NULL;
}

struct roce_sentence roce_diff_summary(const struct roce_diff *diff)
{
    const struct roce_sentence better = first_reason(diff, ROCE_CHANGE_BETTER);
    const struct roce_sentence worse = first_reason(diff, ROCE_CHANGE_WORSE);
    const enum roce_doubt doubt = chief_doubt(&diff->all);
    const struct roce_trouble *near_miss = first_near_miss(diff);
    struct roce_sentence summary = {""};

    if (diff->is_mixed)
        roce_say(&summary, "Worse in part: %s. On the other hand: %s.", worse.text, better.text);
    else if (diff->verdict == ROCE_CHANGE_WORSE)
        roce_say(&summary, "Worse: %s.", worse.text);
    else if (diff->verdict == ROCE_CHANGE_BETTER)
        roce_say(&summary, "Better: %s.", better.text);
    else if (*worse.text)
        roce_say(&summary, "No clear difference: some host pairs did better, and others worse.");
    else if (near_miss)
        roce_say(&summary,
                 "No clear difference. %s is %s, but longer runs must show whether that is chance.",
                 roce_trouble_title(diff, near_miss).text,
                 near_miss->run == ROCE_AFTER ? "new" : "gone");
    else if (lacks_times(&diff->all))
        roce_say(&summary,
                 "No clear difference, but there are no rates or round trips to compare.");
    else if (doubt)
        roce_say(&summary, "No clear difference, but not all could be judged: %s.",
                 roce_doubt_words[doubt].reason);
    else
        roce_say(&summary, "No clear difference.");
    return summary;
}
