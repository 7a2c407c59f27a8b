/* Properties of pairs and counters. */
#include <inttypes.h>
#include <string.h>

#include "properties.h"
#include "report/wording.h"

static void expect_within(struct trial *trial, const struct subject *subject, const char *what,
                          uint64_t value, struct bounds bounds)
{
    const struct stream *stream = subject->stream;
    if (value < bounds.least || value > bounds.most)
        complain(trial, "QP %u of host %u has %" PRIu64 " %s, not %" PRIu64 " to %" PRIu64,
                 stream->qp->number[stream->host], stream->host, value, what, bounds.least,
                 bounds.most);
}

static void expect_total(struct trial *trial, const char *what, uint64_t value, uint64_t truth)
{
    if (value != truth)
        complain(trial, "%" PRIu64 " %s, not %" PRIu64, value, what, truth);
}

/* The properties that look at a stream's connection rely on this one. */
bool every_requester_is_listed(struct trial *trial)
{
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        if (subject->evidence.requests && !subject->connection)
            complain(trial, "the requests of QP %u of host %u are in no connection",
                     subject->stream->qp->number[subject->stream->host], subject->stream->host);
    }
    return true;
}

bool no_pair_is_wrong(struct trial *trial)
{
    for (size_t i = 0; i < trial->snapshot->connection_count; i++) {
        const struct roce_connection *connection = &trial->connections[i];
        const struct roce_end *ends = connection->ends;
        if (connection->paired_by != ROCE_PAIRED_NOT &&
            (!qp_of(trial, &ends[0]) || qp_of(trial, &ends[0]) != qp_of(trial, &ends[1])))
            complain(trial, "QPs %d and %d are paired by %s", ends[0].qpn, ends[1].qpn,
                     roce_pairing_name(connection->paired_by));
    }
    return true;
}

bool distinct_qps_are_paired(struct trial *trial)
{
    if (!tap_saw_everything(trial) || !qps_are_distinct(trial->model))
        return false;
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        /* A NAK may name a PSN that never passed the tap, so it need not pair anything. */
        if (subject->evidence.responses > subject->evidence.sequence_naks &&
            (!subject->connection || subject->connection->paired_by == ROCE_PAIRED_NOT))
            complain(trial, "QP %u of host %u was answered, but is not paired",
                     subject->stream->qp->number[subject->stream->host], subject->stream->host);
    }
    if (trial->scenario->fault->hole == HOLE_NONE)
        expect_total(trial, "connections", trial->snapshot->totals.connections,
                     trial->scenario->qps);
    return true;
}

/* What the responder has carried out. */
static struct roce_counters executed(const struct trial *trial, struct stream *stream)
{
    struct roce_counters counters = {0};
    for (uint32_t psn = 0; psn < stream->responder.expected; psn++)
        add_work(trial->scenario, stream, psn, counters.completed);
    return counters;
}

bool completed_work_is_exact(struct trial *trial)
{
    if (!tap_saw_everything(trial))
        return false;
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        const struct requester *requester = &subject->stream->requester;
        for (int verb = 0; verb < ROCE_VERB_COUNT && is_followed(trial, subject); verb++) {
            struct roce_work least = requester->completed[verb];
            /* If it gave up, the last responses may have passed the tap and never arrived. */
            bool unsure = requester->fate != ALIVE && subject->evidence.final_responses;
            struct roce_work most =
                unsure ? executed(trial, subject->stream).completed[verb] : least;
            struct roce_work work = subject->end->counters.completed[verb];
            char what[32];
            snprintf(what, sizeof what, "%s messages", roce_verb_name(verb));
            expect_within(trial, subject, what, work.messages,
                          (struct bounds){least.messages, most.messages});
            snprintf(what, sizeof what, "%s bytes", roce_verb_name(verb));
            expect_within(trial, subject, what, work.bytes,
                          (struct bounds){least.bytes, most.bytes});
        }
    }
    return true;
}

bool work_is_never_invented(struct trial *trial)
{
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        struct roce_counters most = executed(trial, subject->stream);
        if (subject->end)
            expect_within(trial, subject, "messages",
                          roce_counters_work(&subject->end->counters).messages,
                          (struct bounds){0, roce_counters_work(&most).messages});
    }
    return true;
}

bool resends_are_counted(struct trial *trial)
{
    if (!tap_saw_everything(trial))
        return false;
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        if (is_followed(trial, subject) &&
            (copies_are_plain(trial) || !subject->evidence.resends.most))
            expect_within(trial, subject, "resent packets",
                          subject->end->counters.retransmitted_packets, subject->evidence.resends);
    }
    return true;
}

bool timeouts_are_counted(struct trial *trial)
{
    if (!tap_saw_everything(trial))
        return false;
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        if (is_followed(trial, subject))
            expect_within(trial, subject, "timeouts", subject->end->counters.timeouts,
                          subject->evidence.timeouts);
    }
    return true;
}

static struct evidence all_evidence(const struct trial *trial)
{
    struct evidence sum = {0};
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct evidence *evidence = &trial->subjects[i].evidence;
        sum.sequence_naks += evidence->sequence_naks;
        sum.rnr_naks += evidence->rnr_naks;
        sum.cnps += evidence->cnps;
        sum.marks += evidence->marks;
        sum.copies += evidence->copies;
    }
    return sum;
}

bool naks_and_cnps_are_counted(struct trial *trial)
{
    if (!tap_saw_everything(trial) || !copies_are_plain(trial))
        return false;
    const struct roce_counters *counters = &trial->snapshot->totals.counters;
    struct evidence evidence = all_evidence(trial);
    expect_total(trial, "sequence NAKs", counters->nak_sequence, evidence.sequence_naks);
    expect_total(trial, "RNR NAKs", counters->nak_rnr, evidence.rnr_naks);
    expect_total(trial, "CNPs", counters->cnp, evidence.cnps);
    expect_total(trial, "CE marks", counters->ecn_ce, evidence.marks);
    return true;
}

bool duplicates_are_counted(struct trial *trial)
{
    if (!tap_saw_everything(trial) || !copies_are_plain(trial))
        return false;
    expect_total(trial, "duplicates", trial->snapshot->capture.duplicate_packets,
                 all_evidence(trial).copies);
    return true;
}

bool time_adds_up(struct trial *trial)
{
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        /* Without its responses, nothing says when a requester had work under way. */
        if (!subject->end || (subject->connection->paired_by == ROCE_PAIRED_NOT &&
                              subject->end->time_ns[0] == ROCE_UNKNOWN))
            continue;
        uint64_t duration = subject->connection->last_ns - subject->connection->first_ns;
        uint64_t sum = 0;
        for (int activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++) {
            int64_t ns = subject->end->time_ns[activity];
            /* The model sends no pauses, and a capture without any cannot say that there were none.
             */
            if (activity == ROCE_TIME_PAUSED && ns == ROCE_UNKNOWN)
                continue;
            if (ns < 0)
                complain(trial, "%" PRId64 " ns %s", ns, roce_activity_name(activity));
            sum += ns;
        }
        expect_within(trial, subject, "ns in all", sum, (struct bounds){duration, duration});
    }
    return true;
}

/* The two structs have padding, which these leave out. */
static bool same_counters(const struct roce_counters *a, const struct roce_counters *b)
{
    return !memcmp(a, b, offsetof(struct roce_counters, unknown)) && a->unknown == b->unknown;
}

static bool same_totals(const struct roce_totals *a, const struct roce_totals *b)
{
    const size_t rest = offsetof(struct roce_totals, connections);
    return same_counters(&a->counters, &b->counters) &&
           !memcmp((const char *)a + rest, (const char *)b + rest, sizeof *a - rest);
}

static bool same_end(const struct roce_end *a, const struct roce_end *b)
{
    return same_counters(&a->counters, &b->counters) &&
           !memcmp(a->latency, b->latency, sizeof a->latency) &&
           !memcmp(a->time_ns, b->time_ns, sizeof a->time_ns);
}

static bool same_result(const struct trial *a, const struct trial *b)
{
    bool same = a->snapshot->connection_count == b->snapshot->connection_count &&
                a->snapshot->finding_count == b->snapshot->finding_count &&
                same_totals(&a->snapshot->totals, &b->snapshot->totals);
    for (size_t i = 0; same && i < a->snapshot->connection_count; i++)
        same = same_end(&a->connections[i].ends[0], &b->connections[i].ends[0]) &&
               same_end(&a->connections[i].ends[1], &b->connections[i].ends[1]);
    for (size_t i = 0; same && i < a->snapshot->finding_count; i++)
        same = !strcmp(roce_finding_summary(&a->snapshot->findings[i]).text,
                       roce_finding_summary(&b->snapshot->findings[i]).text);
    return same;
}

/* Batches take the engine's short cut for steady packets, and single packets never do. */
bool batches_change_nothing(struct trial *trial)
{
    struct scenario scenario = *trial->scenario;
    struct trial other;
    scenario.batched = !scenario.batched;
    trial_run(&other, &scenario, NULL);
    if (!same_result(trial, &other))
        complain(trial, "batches and single packets give different results");
    trial_free(&other);
    return true;
}
