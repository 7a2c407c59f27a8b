/* The causes and findings that are new or gone, and whether that is more than chance. */
#include "base/end.h"
#include "work.h"

/*
 * At any steady rate, under one pair in twenty of equally long runs has three episodes in the
 * second and none in the first. A shorter run must still have been long enough for two.
 */
#define LEAST_EPISODES 3
#define LEAST_EXPECTED 2

/* These say what is wrong with a capture, and nothing of the network. */
static const char *const of_the_capture[] = {
    "capture-gap",   "capture-clock", "short-snaplen", "sequence-gap",
    "one-direction", "duplicates",    "sampled",
};

/* These strike now and then, so a run may have a few or none by chance. */
static const char *const now_and_then[] = {
    "packet-loss",         "timeout",     "tcp-retransmission", "bad-icrc:corrupted",
    "rnr-stall:recovered", "switch-drop", "cm-retry",
};

static bool is_among(const char *const *names, size_t count, enum roce_finding_kind kind)
{
    for (size_t i = 0; i < count; i++)
        if (roce_findings_have(roce_finding_lookup(names[i]), kind))
            return true;
    return false;
}

static const struct roce_fabric *other_run(const struct roce_diff *diff, enum roce_run run)
{
    return diff->runs[run == ROCE_BEFORE ? ROCE_AFTER : ROCE_BEFORE];
}

static bool has_point(const struct roce_fabric *fabric, const char *name)
{
    for (size_t i = 0; i < fabric->point_count; i++)
        if (strcmp(fabric->points[i].point->name, name) == 0)
            return true;
    return false;
}

static const char *point_of(const struct roce_fabric *fabric, const struct roce_cause *cause,
                            uint32_t place)
{
    return fabric->points[cause->points[place]].point->name;
}

/* Points are known only by their names, and those may all differ from run to run. */
static bool is_elsewhere(const struct roce_fabric *fabric, const struct roce_cause *cause,
                         const struct roce_fabric *other, const struct roce_cause *like)
{
    if (cause->has_host && like->has_host)
        return !roce_address_equal(&cause->host, &like->host);
    for (uint32_t i = 0; i < cause->point_count; i++) {
        for (uint32_t j = 0; j < like->point_count; j++)
            if (strcmp(point_of(fabric, cause, i), point_of(other, like, j)) == 0 ||
                !has_point(other, point_of(fabric, cause, i)) ||
                !has_point(fabric, point_of(other, like, j)))
                return false;
    }
    return cause->point_count && like->point_count;
}

/* A run may leave a finding's cause open. And the side of the tap on which a packet was lost is no
 * difference between two runs. */
static bool is_same_finding(enum roce_finding_kind a, enum roce_finding_kind b)
{
    const struct roce_finding_type *types = roce_finding_types;

    return a == b ||
           (strcmp(types[a].id, types[b].id) == 0 &&
            (!types[a].cause || !types[b].cause || strcmp(types[a].id, "packet-loss") == 0));
}

static enum roce_severity cause_in_other(const struct roce_diff *diff, enum roce_run run,
                                         const struct roce_cause *cause)
{
    const struct roce_fabric *other = other_run(diff, run);

    for (const struct roce_cause *it = other->causes;
         it < ROCE_END(other->causes, other->cause_count); it++)
        if (it->kind == cause->kind && is_same_finding(it->finding, cause->finding) &&
            !is_elsewhere(diff->runs[run], cause, other, it))
            return it->severity;
    return ROCE_SEVERITY_NONE;
}

static enum roce_severity finding_in_other(const struct roce_diff *diff, enum roce_run run,
                                           enum roce_finding_kind kind)
{
    const struct roce_snapshot *other = other_run(diff, run)->snapshot;

    for (const struct roce_finding *it = other->findings;
         it < ROCE_END(other->findings, other->finding_count); it++)
        if (is_same_finding(it->kind, kind))
            return it->severity;
    return ROCE_SEVERITY_NONE;
}

/* Whether the other run, for its length, may well have had none of so many episodes. */
static bool are_few(const struct roce_diff *diff, enum roce_run run, uint64_t episodes)
{
    const double own = (double)diff->runs[run]->snapshot->totals.counters.packets;
    const double other = (double)other_run(diff, run)->snapshot->totals.counters.packets;

    return episodes < LEAST_EPISODES || (double)episodes * other < LEAST_EXPECTED * own;
}

static enum roce_doubt doubt_kind(const struct roce_diff *diff, enum roce_run run,
                                  enum roce_finding_kind kind, uint64_t episodes)
{
    if (is_among(of_the_capture, ROCE_COUNT(of_the_capture), kind))
        return ROCE_DOUBT_CAPTURE;
    if (is_among(now_and_then, ROCE_COUNT(now_and_then), kind) && are_few(diff, run, episodes))
        return ROCE_DOUBT_FEW;
    return ROCE_DOUBT_NONE;
}

static uint64_t episodes_of(const struct roce_snapshot *snapshot, enum roce_finding_kind kind)
{
    for (size_t i = 0; i < snapshot->finding_count; i++)
        if (snapshot->findings[i].kind == kind)
            return snapshot->findings[i].occurrence_total;
    return 0;
}

static enum roce_doubt doubt_cause(const struct roce_diff *diff, enum roce_run run,
                                   const struct roce_cause *cause)
{
    /* A host that is no longer used has not been mended. */
    if (run == ROCE_BEFORE && cause->has_host &&
        !roce_fabric_host(diff->runs[ROCE_AFTER], &cause->host))
        return ROCE_DOUBT_ONE_RUN;
    if (cause->kind == ROCE_CAUSE_FINDING)
        return doubt_kind(diff, run, cause->finding,
                          episodes_of(diff->runs[run]->snapshot, cause->finding));
    return cause->kind == ROCE_CAUSE_LOSSY_LINK && are_few(diff, run, cause->evidence.events)
               ? ROCE_DOUBT_FEW
               : ROCE_DOUBT_NONE;
}

/* Between a note and a warning lies a mere threshold, so there the measures have to decide. */
static enum roce_change change_of(const struct roce_trouble *trouble)
{
    const enum roce_severity before = trouble->severities[ROCE_BEFORE];
    const enum roce_severity after = trouble->severities[ROCE_AFTER];
    const enum roce_severity least =
        trouble->state == ROCE_TROUBLE_STAYS ? ROCE_SEVERITY_ERROR : ROCE_SEVERITY_WARNING;

    if (trouble->doubt || trouble->is_explained || before == after ||
        ROCE_MAX(before, after) < least)
        return ROCE_CHANGE_UNCLEAR;
    return after > before ? ROCE_CHANGE_WORSE : ROCE_CHANGE_BETTER;
}

/* One that both runs have is listed once, as the second has it. */
static void add_trouble(struct roce_diff *diff, struct roce_trouble trouble, enum roce_severity own,
                        enum roce_severity other)
{
    if (trouble.run == ROCE_BEFORE && other)
        return;
    trouble.severities[trouble.run] = own;
    trouble.severities[!trouble.run] = other;
    trouble.state = other                       ? ROCE_TROUBLE_STAYS
                    : trouble.run == ROCE_AFTER ? ROCE_TROUBLE_NEW
                                                : ROCE_TROUBLE_GONE;
    if (other && trouble.doubt == ROCE_DOUBT_FEW)
        trouble.doubt = ROCE_DOUBT_NONE;
    trouble.change = change_of(&trouble);
    diff->troubles[diff->trouble_count++] = trouble;
}

static void add_causes(struct roce_diff *diff, enum roce_run run)
{
    const struct roce_fabric *fabric = diff->runs[run];

    for (const struct roce_cause *it = fabric->causes;
         it < ROCE_END(fabric->causes, fabric->cause_count); it++)
        add_trouble(
            diff,
            (struct roce_trouble){.run = run, .cause = it, .doubt = doubt_cause(diff, run, it)},
            it->severity, cause_in_other(diff, run, it));
}

static bool is_explained(const struct roce_fabric *fabric, const struct roce_finding *finding)
{
    for (size_t i = 0; i < fabric->cause_count; i++)
        if (roce_findings_have(fabric->causes[i].explains, finding->kind) &&
            fabric->causes[i].severity >= ROCE_MIN(finding->severity, ROCE_SEVERITY_WARNING))
            return true;
    return false;
}

static void add_findings(struct roce_diff *diff, enum roce_run run)
{
    const struct roce_snapshot *snapshot = diff->runs[run]->snapshot;

    for (const struct roce_finding *it = snapshot->findings;
         it < ROCE_END(snapshot->findings, snapshot->finding_count); it++)
        add_trouble(
            diff,
            (struct roce_trouble){.run = run,
                                  .finding = it,
                                  .is_explained = is_explained(diff->runs[run], it),
                                  .doubt = doubt_kind(diff, run, it->kind, it->occurrence_total)},
            it->severity, finding_in_other(diff, run, it->kind));
}

void compare_troubles(struct work *work)
{
    struct roce_diff *diff = work->diff;
    size_t count = 0;

    FOR_EACH_RUN(run)
        count += diff->runs[run]->cause_count + diff->runs[run]->snapshot->finding_count;
    diff->troubles = work_allocate(work, count, sizeof *diff->troubles);
    if (!diff->troubles)
        return;
    add_causes(diff, ROCE_AFTER);
    add_causes(diff, ROCE_BEFORE);
    add_findings(diff, ROCE_AFTER);
    add_findings(diff, ROCE_BEFORE);
}
