/* Properties of the diagnosis. */
#include "properties.h"

#include "engine/rules.h"
#include "report/wording.h"

#define KIND(name) only(ROCE_FINDING_##name)
#define ID(text)   roce_finding_lookup(text)

static roce_finding_set only(enum roce_finding_kind kind)
{
    roce_finding_set set = {0};
    roce_findings_add(&set, kind);
    return set;
}

static bool has_finding(const struct roce_connection *connection, const char *id)
{
    return roce_findings_any(roce_findings_common(connection->findings, ID(id)));
}

static void forbid_from(struct trial *trial, roce_finding_set kinds, enum roce_severity severity)
{
    for (size_t i = 0; i < trial->snapshot->finding_count; i++) {
        const struct roce_finding *finding = &trial->snapshot->findings[i];
        const struct roce_finding_type *type = &roce_finding_types[finding->kind];
        if (roce_findings_have(kinds, finding->kind) && finding->severity >= severity)
            complain(trial, "false %s%s%s: %s", type->id, type->cause ? ":" : "",
                     type->cause ? type->cause : "", roce_finding_summary(finding).text);
    }
}

static void forbid(struct trial *trial, roce_finding_set kinds)
{
    forbid_from(trial, kinds, ROCE_SEVERITY_INFO);
}

static void require(struct trial *trial, const struct subject *subject, const char *name)
{
    const struct stream *stream = subject->stream;
    if (!has_finding(subject->connection, name))
        complain(trial, "QP %u of host %u lacks %s", stream->qp->number[stream->host], stream->host,
                 name);
}

static bool network_is_healthy(const struct trial *trial)
{
    const struct fault *fault = trial->scenario->fault;
    return !(fault->loses | fault->delays | fault->duplicates | fault->swallows) &&
           fault->readiness == ALWAYS_READY;
}

/* A mirror's late copy of a packet that the capture missed looks like a late packet. */
static bool copies_may_stand_alone(const struct trial *trial)
{
    return trial->scenario->mirror_duplicates && !tap_saw_everything(trial);
}

bool healthy_runs_draw_no_warning(struct trial *trial)
{
    const struct scenario *scenario = trial->scenario;
    if (!network_is_healthy(trial) || scenario->capture_drop_percent ||
        copies_may_stand_alone(trial))
        return false;
    roce_finding_set undeserved = roce_findings_all();
    if (scenario->mirror_duplicates)
        roce_findings_remove(&undeserved, ROCE_FINDING_DUPLICATES);
    if (scenario->mark_percent)
        roce_findings_remove(&undeserved, ROCE_FINDING_CONGESTION);
    if (scenario->ports == PORTS_CONSTANT)
        roce_findings_remove(&undeserved, ROCE_FINDING_LOW_ENTROPY);
    forbid_from(trial, undeserved, ROCE_SEVERITY_WARNING);
    return true;
}

bool the_capture_is_not_the_network(struct trial *trial)
{
    if (!network_is_healthy(trial))
        return false;
    const struct roce_counters *counters = &trial->snapshot->totals.counters;
    forbid(trial, ID("packet-loss"));
    forbid(trial, ID("timeout"));
    forbid(trial, ID("retry-exceeded"));
    forbid(trial, ID("protocol-violation"));
    if (copies_may_stand_alone(trial))
        return true;
    forbid(trial, ID("reordering"));
    forbid(trial, KIND(UNEXPLAINED_RESEND));
    if (counters->retransmitted_packets || counters->timeouts)
        complain(trial, "resends are counted, though there were none");
    return true;
}

bool a_whole_capture_is_not_blamed(struct trial *trial)
{
    if (!tap_saw_everything(trial))
        return false;
    forbid(trial, ID("capture-gap"));
    return true;
}

bool no_rule_is_broken(struct trial *trial)
{
    forbid(trial, ID("protocol-violation"));
    forbid(trial, ID("bad-icrc"));
    forbid(trial, ID("fatal-nak"));
    if (trial->snapshot->capture.malformed_packets)
        complain(trial, "packets are called malformed");
    return true;
}

/* What a link's faults can look exactly like. docs/strict.md names both cases. */
static bool is_mimicked(const struct fault *fault, enum roce_finding_kind kind)
{
    if (kind == ROCE_FINDING_RNR_TIMER)
        return fault->loses & CLASS_NAK;
    return fault->duplicates &&
           (kind == ROCE_FINDING_ACK_REGRESSES || kind == ROCE_FINDING_NAK_REPEATED ||
            kind == ROCE_FINDING_BAD_REQUEST_ACCEPTED);
}

bool no_strict_rule_is_broken(struct trial *trial)
{
    if (!tap_saw_everything(trial) || !copies_are_plain(trial))
        return false;

    struct roce_snapshot *snapshot = trial_analyse(trial, true);
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        const struct roce_finding *finding = &snapshot->findings[i];

        if (roce_rule_of(finding->kind) && !is_mimicked(trial->scenario->fault, finding->kind))
            complain(trial, "%s: %s", roce_finding_types[finding->kind].cause,
                     roce_occurrence_detail(&finding->occurrences[0]).text);
    }
    roce_snapshot_free(snapshot);
    return true;
}

bool findings_have_a_cause(struct trial *trial)
{
    const struct fault *fault = trial->scenario->fault;
    if (!tap_saw_everything(trial))
        return false;
    unsigned timeouts = 0;
    bool anyone_gave_up = false;
    for (size_t i = 0; i < trial->subject_count; i++) {
        timeouts += trial->subjects[i].stream->requester.timeouts;
        anyone_gave_up |= trial->subjects[i].stream->requester.fate != ALIVE;
    }

    if (!timeouts)
        forbid(trial, ID("timeout"));
    if (!fault->delays)
        forbid(trial, ID("reordering"));
    if (fault->readiness == ALWAYS_READY)
        forbid(trial, ID("rnr-stall"));
    if (!anyone_gave_up)
        forbid(trial, KIND(RNR_EXHAUSTED));
    /* A CNP that comes with a NAK is no sign of congestion. */
    if (!trial->scenario->mark_percent)
        forbid_from(trial, ID("congestion"), ROCE_SEVERITY_WARNING);
    /* Every receiver here notifies, though the link may take all its CNPs before the tap. */
    if (!trial->scenario->mark_percent || !((fault->loses | fault->swallows) & CLASS_CNP))
        forbid_from(trial, ID("ecn-without-cnp"), ROCE_SEVERITY_WARNING);
    return true;
}

bool loss_is_on_the_right_side(struct trial *trial)
{
    const struct model *model = trial->model;
    if (!tap_saw_everything(trial))
        return false;
    if (!model->lost[BEFORE_TAP])
        forbid(trial, KIND(LOSS_BEFORE_TAP));
    /* A packet that passed the tap in order and then fell behind draws the NAK of a lost one. */
    if (!model->lost[AFTER_TAP] && !model->delayed[AFTER_TAP])
        forbid(trial, KIND(LOSS_AFTER_TAP));
    return true;
}

bool loss_is_found(struct trial *trial)
{
    const struct scenario *scenario = trial->scenario;
    if (!tap_saw_everything(trial) || scenario->fault->loses != CLASS_REQUEST)
        return false;
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        const struct stream *stream = subject->stream;
        /* A missing first PSN may just as well have passed before the capture began. */
        if (is_followed(trial, subject) && stream->requester.naks_obeyed &&
            !subject->evidence.first_psn_missed)
            require(trial, subject,
                    scenario->faulty_side == stream->host ? "packet-loss:before-tap"
                                                          : "packet-loss:after-tap");
    }
    return true;
}

bool rnr_is_found(struct trial *trial)
{
    const struct fault *fault = trial->scenario->fault;
    if (!tap_saw_everything(trial) || fault->readiness == ALWAYS_READY)
        return false;
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        enum fate fate = subject->stream->requester.fate;
        if (!is_followed(trial, subject) || !subject->evidence.rnr_naks)
            continue;
        /* Only silence tells a requester that gave up from one that retries without limit. */
        if (fate == RNR_RETRIES_EXCEEDED)
            require(trial, subject, trial->scenario->lingers ? "rnr-stall:exhausted" : "rnr-stall");
        else if (fate == ALIVE)
            require(trial, subject, "rnr-stall:recovered");
    }
    return true;
}

/* The cause too, where the packets leave only one. */
static const char *death_certificate(const struct trial *trial, const struct subject *subject)
{
    const struct fault *fault = trial->scenario->fault;
    struct stream *stream = subject->stream;
    if (fault->hole == HOLE_FROM_THE_START)
        return "retry-exceeded:never-answered";
    if (fault->swallows == CLASS_RESPONSES && subject->evidence.final_responses > RETRY_COUNT &&
        !needs_reply(message_at(stream, stream->requester.oldest)))
        return "retry-exceeded:acks-lost";
    return "retry-exceeded";
}

bool a_dead_path_is_found(struct trial *trial)
{
    bool any = false;
    for (size_t i = 0; i < trial->subject_count && tap_saw_everything(trial); i++) {
        const struct subject *subject = &trial->subjects[i];
        /* A path that dies before the tap leaves only silence, as a finished job does. */
        if (is_followed(trial, subject) && subject->stream->requester.fate == RETRIES_EXCEEDED &&
            subject->evidence.final_timeouts >= RETRY_COUNT - 1) {
            require(trial, subject, death_certificate(trial, subject));
            any = true;
        }
    }
    return any;
}

/*
 * If responses passed the tap all along and the resends just stop, then either the last responses
 * arrived, or the retries ran out. The packets are the same.
 */
static bool visibly_finished(const struct trial *trial, const struct qp *qp)
{
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        if (subject->stream->qp == qp &&
            (subject->stream->requester.fate != ALIVE || subject->evidence.ends_ignoring_responses))
            return false;
    }
    return true;
}

bool a_recovered_path_is_not_dead(struct trial *trial)
{
    /* The capture may drop the very packets that show the recovery. */
    if (trial->scenario->capture_drop_percent)
        return false;
    bool all_alive = true;
    for (size_t i = 0; i < trial->subject_count; i++) {
        const struct subject *subject = &trial->subjects[i];
        bool alive = visibly_finished(trial, subject->stream->qp);
        if (alive && subject->connection && has_finding(subject->connection, "retry-exceeded"))
            complain(trial, "QP %u of host 0 finished its work, yet has retry-exceeded",
                     subject->stream->qp->number[0]);
        all_alive &= alive;
    }
    if (all_alive)
        forbid(trial, ID("retry-exceeded"));
    return true;
}

/* Every requester here has a limit, and one that reached it long ago is not still trying. */
bool the_ending_is_right(struct trial *trial)
{
    bool any = false;
    for (size_t i = 0; i < trial->snapshot->finding_count; i++) {
        const struct roce_finding *finding = &trial->snapshot->findings[i];
        if (!roce_findings_have(ID("retry-exceeded"), finding->kind))
            continue;
        for (size_t j = 0; j < finding->occurrence_count; j++) {
            enum roce_retry_ending ending = finding->occurrences[j].facts.retry.ending;
            if (ending == ROCE_RETRY_UNLIMITED ||
                (ending == ROCE_RETRY_STILL_TRYING && trial->scenario->lingers))
                complain(trial, "%s", roce_occurrence_detail(&finding->occurrences[j]).text);
        }
        any = true;
    }
    return any;
}
