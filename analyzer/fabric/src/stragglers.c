/* Members that enter late by their own doing, again and again. */
#include <math.h>

#include "base/end.h"
#include "jobs.h"
#include "statistics.h"

static int64_t usual_entry(struct model *model, const struct roce_job *job,
                           const struct roce_operation *operation)
{
    for (uint32_t i = 0; i < job->member_count; i++) {
        double entered_ns = (double)(operation->turns[i].entered_ns - operation->first_entry_ns);

        if (operation->turns[i].entered_ns)
            model_add(model, &model->scratch, &entered_ns, sizeof entered_ns);
    }
    return operation->first_entry_ns + (int64_t)take_quantile(&model->scratch, 50);
}

/* From a member's last data to its next entry. */
static int64_t usual_time_outside(struct model *model, const struct roce_job *job,
                                  const struct roce_operation *operation)
{
    for (uint32_t i = 0; operation > job->operations && i < job->member_count; i++) {
        int64_t received_ns = operation[-1].turns[i].received_ns;
        double outside_ns = (double)elapsed(received_ns, operation->turns[i].entered_ns);

        if (received_ns && operation->turns[i].entered_ns)
            model_add(model, &model->scratch, &outside_ns, sizeof outside_ns);
    }
    return (int64_t)take_quantile(&model->scratch, 50);
}

static int64_t usual_cycle(struct model *model, const struct roce_job *job)
{
    for (uint32_t i = 1; i < job->operation_count; i++) {
        double cycle_ns =
            (double)(job->operations[i].first_entry_ns - job->operations[i - 1].first_entry_ns);

        model_add(model, &model->scratch, &cycle_ns, sizeof cycle_ns);
    }
    return (int64_t)take_quantile(&model->scratch, 50);
}

/*
 * A member that the network kept in the last operation comes late to this one, and is a victim. So
 * it is late only by as much as it also stayed outside longer than the others.
 */
static void measure_lateness(struct model *model, const struct crew *crew,
                             struct roce_operation *operation, int64_t cycle_ns)
{
    struct roce_job *job = crew->job;
    int64_t usual_ns = usual_entry(model, job, operation);
    int64_t outside_ns = usual_time_outside(model, job, operation);
    int64_t matters_ns = LATE_DURATIONS * ROCE_MIN(operation->duration_ns, job->usual_duration_ns);

    if (cycle_ns)
        matters_ns = ROCE_MIN(matters_ns, cycle_ns / 100 * LATE_PERCENT);
    for (uint32_t i = 0; i < job->member_count; i++) {
        struct roce_turn *turn = &operation->turns[i];
        const struct roce_turn *before =
            operation > job->operations ? &operation[-1].turns[i] : NULL;

        turn->late_ns = elapsed(usual_ns, turn->entered_ns);
        if (before && before->received_ns)
            turn->late_ns = ROCE_MIN(
                turn->late_ns, elapsed(ROCE_MAX(before->received_ns, before->sent_ns) + outside_ns,
                                       turn->entered_ns));
        turn->is_late =
            turn->late_ns > matters_ns + LATE_ROUND_TRIPS * crew->parties[i].round_trip_ns;
        job->members[i].times_late += turn->is_late;
        add_time(&job->members[i].late_ns, turn->is_late ? turn->late_ns : 0);
    }
}

/* What a member's lateness adds up to, from the first time that it was late. */
struct record {
    const struct roce_operation *first;
    const struct roce_operation *worst;
    uint32_t operations;
    double sum_ns;
    double sum_of_squares;
    int64_t cost_ns;
    int64_t last_ns;
};

/* The operation would have begun when the last of the punctual had entered. */
static int64_t time_lost(const struct roce_job *job, const struct roce_operation *operation,
                         uint32_t member)
{
    const struct roce_turn *turn = &operation->turns[member];
    int64_t punctual_ns = turn->entered_ns - turn->late_ns;

    for (uint32_t i = 0; i < job->member_count; i++) {
        if (!operation->turns[i].is_late)
            punctual_ns = ROCE_MAX(punctual_ns, operation->turns[i].entered_ns);
    }
    return elapsed(punctual_ns, turn->entered_ns);
}

static struct record record_of(const struct roce_job *job, uint32_t member)
{
    struct record record = {0};

    for (const struct roce_operation *it = job->operations;
         it < ROCE_END(job->operations, job->operation_count); it++) {
        const struct roce_turn *turn = &it->turns[member];

        if (!it->is_complete || !(record.first || turn->is_late))
            continue;
        record.first = record.first ? record.first : it;
        if (!record.worst || turn->late_ns > record.worst->turns[member].late_ns)
            record.worst = it;
        record.operations++;
        record.last_ns = turn->is_late ? turn->entered_ns : record.last_ns;
        record.sum_ns += (double)turn->late_ns;
        record.sum_of_squares += (double)turn->late_ns * (double)turn->late_ns;
        add_time(&record.cost_ns, turn->is_late ? time_lost(job, it, member) : 0);
    }
    return record;
}

/* Late by about the same each time, which jitter is not. This is Student's test, near p = 0.001. */
static bool is_steady(const struct record *record, uint32_t times_late)
{
    double count = record->operations;
    double mean = record->sum_ns / count;
    double variance = ROCE_MAX(record->sum_of_squares - count * mean * mean, 0) / (count - 1);

    return reaches(times_late, count, STEADY_PERCENT) &&
           mean >= (STEADY_T + STEADY_T_FEW / (count - 1)) * sqrt(variance / count);
}

/* The chance that some member would have so many of the late entries, if they fell at random. */
static double chance_of(uint32_t own, uint32_t all, uint32_t members)
{
    double p = 1.0 / members;
    double log_term = 0;
    double sum = 0;

    for (uint32_t k = 0; k < own; k++)
        log_term += log((double)(all - k) / (k + 1));
    double term = exp(log_term + own * log(p) + (all - own) * log1p(-p));
    for (uint32_t k = own; k <= all; k++) {
        sum += term;
        term *= (double)(all - k) / (k + 1) * p / (1 - p);
    }
    return own > all * p ? sum * members : 1;
}

static void add_straggler(struct model *model, const struct crew *crew, uint32_t member,
                          const struct record *record, enum roce_severity severity)
{
    const struct roce_job *job = crew->job;
    const struct roce_job_member *late = &job->members[member];
    struct draft draft = draft_job_cause(model, crew, ROCE_CAUSE_STRAGGLER, severity, member);
    struct roce_cause_facts *evidence = &draft.cause.evidence;

    draft.cause.since_ns =
        record->first->turns[member].entered_ns - record->first->turns[member].late_ns;
    draft.cause.cost.time_ns = record->cost_ns;
    evidence->events = late->times_late;
    evidence->out_of = job->complete_count;
    evidence->time_ns = late->late_ns / late->times_late;
    evidence->longest_ns = record->worst->turns[member].late_ns;
    evidence->usual_ns = job->last_ns - job->first_ns;
    draft.cause.job.last_ns = record->last_ns;
    draft.cause.job.operation = (uint32_t)(record->worst - job->operations);
    FOR_EACH_LANE(lane, crew) {
        if (lane->receiver == member)
            cite_lane(model, &draft, lane);
    }
    if (!is_in_sight(model, crew, member))
        want_capture(model, &draft, crew->parties[member].host);
    add_cause(model, &draft);
}

static void judge(struct model *model, const struct crew *crew, uint32_t member, uint32_t all_late,
                  uint32_t timed)
{
    const struct roce_job *job = crew->job;
    uint32_t times = job->members[member].times_late;
    struct record record = record_of(job, member);
    bool is_habit = times >= LEAST_TIMES_LATE &&
                    (is_steady(&record, times) || chance_of(times, all_late, timed) < LATE_CHANCE);
    bool is_costly =
        reaches((double)record.cost_ns, (double)(job->last_ns - job->first_ns), STRAGGLER_PERCENT);

    if (record.first && (is_habit || times == all_late))
        add_straggler(model, crew, member, &record,
                      is_habit && is_costly && is_in_sight(model, crew, member)
                          ? ROCE_SEVERITY_WARNING
                          : ROCE_SEVERITY_INFO);
}

void find_stragglers(struct model *model, struct crew *crew)
{
    struct roce_job *job = crew->job;
    int64_t cycle_ns = usual_cycle(model, job);
    uint32_t all_late = 0;
    uint32_t timed = 0;
    size_t before = model->causes.count;

    /* Stages of a pipeline take turns by design. */
    if (job->pattern == ROCE_PATTERN_OTHER)
        return;
    for (uint32_t i = 0; i < job->operation_count; i++) {
        if (job->operations[i].is_complete)
            measure_lateness(model, crew, &job->operations[i], cycle_ns);
    }
    for (uint32_t i = 0; i < job->member_count; i++) {
        all_late += job->members[i].times_late;
        timed += job->members[i].is_timed;
    }
    for (uint32_t i = 0; i < job->member_count && model->causes.count - before < MOST_PLACES; i++) {
        if (job->members[i].times_late)
            judge(model, crew, i, all_late, timed);
    }
}
