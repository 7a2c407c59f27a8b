/* A job that stands still with everything acknowledged, and the member that the waiting leads to.
 */
#include "jobs.h"

struct standing {
    bool waits; /* it has buffers on offer */
    bool is_awaited;
    bool has_sent; /* in the last operation */
    double
        balance; /* the bytes that it has sent in the last operation, less those that it received */
};

struct standstill {
    struct standing *members;
    uint32_t waiting;
    uint64_t open;
    int64_t since_ns;
    int64_t until_ns; /* to which all its points watched */
    bool stop_is_known;
    bool is_hindered; /* by the network or an adapter */
};

static bool has_failed(const struct flow *flow)
{
    return flow && (flow->failure || roce_findings_have(flow->findings, ROCE_FINDING_PFC_STORM));
}

static void observe(const struct model *model, const struct crew *crew, const struct lane *lane,
                    struct standstill *still)
{
    const struct site *site = &model->sites[lane->visit->point];
    const struct roce_channel *channel = lane->channel;
    int64_t stopped_ns = site->view->point->stopped_ns;
    int64_t watched_ns =
        lane_time(model, lane, ROCE_MAX(stopped_ns, site->snapshot->capture.last_ns));

    still->since_ns = ROCE_MAX(still->since_ns, lane_time(model, lane, channel->last_ns));
    still->until_ns = ROCE_MIN(still->until_ns, watched_ns);
    still->stop_is_known &= stopped_ns != 0;
    still->is_hindered |= has_failed(lane->offers) || has_failed(lane->offers->peer);
    if (lane->last_operation != crew->job->operation_count - 1)
        return;
    const struct roce_turn *turn =
        &crew->job->operations[lane->last_operation].turns[lane->receiver];
    for (uint32_t i = channel->burst_count;
         i-- > 0 && lane_time(model, lane, lane->bursts[i].offered_ns) >= turn->entered_ns;) {
        still->members[lane->sender].has_sent |= lane->bursts[i].bytes != 0;
        still->members[lane->sender].balance += (double)lane->bursts[i].bytes;
        still->members[lane->receiver].balance -= (double)lane->bursts[i].bytes;
    }
    if (!lane->open)
        return;
    still->open += lane->open;
    still->waiting += !still->members[lane->receiver].waits;
    still->members[lane->receiver].waits = still->members[lane->sender].is_awaited = true;
}

/*
 * Away from its own link, a member whose offers are lost on the way looks like one that made none,
 * unless what it sends shows too. And what looks like a ring of two may be the edge of a larger
 * job.
 */
static bool is_accountable(const struct model *model, const struct crew *crew, uint32_t member)
{
    const struct roce_job *job = crew->job;

    if (!crew->parties[member].outbound || (job->member_count == 2 && !job->is_whole))
        return job->members[member].is_timed && has_own_point(model, crew, member);
    return is_in_sight(model, crew, member);
}

static bool has_entered(const struct roce_job *job, uint32_t member)
{
    const struct roce_turn *turn = &job->operations[job->operation_count - 1].turns[member];

    return turn->entered_ns || turn->received_ns;
}

/* Others wait for it, and it waits for none. Returns how many there are. */
static uint32_t find_idlers(const struct model *model, const struct crew *crew,
                            const struct standstill *still, uint32_t *last)
{
    const struct roce_job *job = crew->job;
    uint32_t count = 0;

    for (uint32_t i = 0; i < job->member_count; i++) {
        bool is_missed = still->members[i].is_awaited ||
                         (job->pattern != ROCE_PATTERN_OTHER && !has_entered(job, i));
        /* One that sends has entered, so the tap may have missed the offers that it waits with. */
        bool is_in_doubt =
            still->members[i].has_sent && crew->parties[i].inbound && !has_entered(job, i);

        if (is_missed && !is_in_doubt && !still->members[i].waits &&
            is_accountable(model, crew, i)) {
            *last = i;
            count++;
        }
    }
    return count;
}

/* Where all of a ring wait, each has passed on what it got and sent its own part, but the one that
 * stopped. */
static uint32_t find_hoarder(const struct crew *crew, const struct standstill *still)
{
    uint32_t found = ROCE_NO_MEMBER;
    uint32_t count = 0;

    for (uint32_t i = 0; i < crew->job->member_count; i++) {
        bool is_known = crew->parties[i].inbound && crew->parties[i].outbound;

        if (is_known && still->members[i].is_awaited && still->members[i].balance < 0) {
            found = i;
            count++;
        }
    }
    return crew->job->pattern == ROCE_PATTERN_RING && crew->job->is_whole && count == 1
               ? found
               : ROCE_NO_MEMBER;
}

/* A request without its ACK speaks for the network. Far from a known origin, the tap may have
 * missed it. */
static bool lacks_acks(const struct crew *crew, uint32_t origin)
{
    FOR_EACH_LANE(lane, crew) {
        if (lane->awaits_ack &&
            (origin == ROCE_NO_MEMBER || lane->sender == origin || lane->receiver == origin))
            return true;
    }
    return false;
}

/* Far longer than any earlier operation has taken, its waiting included. */
static int64_t patience_of(const struct roce_job *job)
{
    int64_t longest_ns = 0;

    for (uint32_t i = 0; i + 1 < job->operation_count; i++)
        longest_ns = ROCE_MAX(
            longest_ns, elapsed(job->operations[i].first_entry_ns, job->operations[i].last_ns));
    return ROCE_MAX(HANG_FACTOR * longest_ns, HANG_NS);
}

static void add_hang(struct model *model, const struct crew *crew, const struct standstill *still,
                     uint32_t origin, enum roce_severity severity)
{
    const struct roce_job *job = crew->job;
    struct draft draft = draft_job_cause(model, crew, ROCE_CAUSE_HANG, severity, origin);
    struct roce_cause *cause = &draft.cause;

    cause->since_ns = still->since_ns;
    cause->cost.time_ns = cause->evidence.time_ns = elapsed(still->since_ns, still->until_ns);
    cause->evidence.usual_ns = job->last_ns - job->first_ns + cause->cost.time_ns;
    cause->evidence.events = still->waiting;
    cause->job.last_ns = still->until_ns;
    cause->job.operation = job->operation_count - 1;
    cause->job.has_entered = origin != ROCE_NO_MEMBER && has_entered(job, origin);
    for (uint32_t i = 0; i < job->member_count && origin == ROCE_NO_MEMBER; i++) {
        bool is_suspect =
            !still->members[i].waits &&
            (still->members[i].is_awaited || (job->members[i].is_timed && !has_entered(job, i)));

        if (is_suspect)
            list_host(&cause->senders, &job->members[i].address);
        if (is_suspect && !is_accountable(model, crew, i))
            want_capture(model, &draft, crew->parties[i].host);
    }
    FOR_EACH_LANE(lane, crew) {
        if (lane->open && (origin == ROCE_NO_MEMBER || lane->sender == origin))
            cite_lane(model, &draft, lane);
    }
    add_cause(model, &draft);
}

static void judge(struct model *model, const struct crew *crew, const struct standstill *still)
{
    uint32_t origin = ROCE_NO_MEMBER;
    uint32_t idlers = find_idlers(model, crew, still, &origin);
    bool is_long = still->until_ns - still->since_ns >= patience_of(crew->job);

    if (idlers != 1)
        origin = idlers ? ROCE_NO_MEMBER : find_hoarder(crew, still);
    if (lacks_acks(crew, origin))
        return;
    bool is_absent = origin != ROCE_NO_MEMBER && !has_entered(crew->job, origin);
    /* One offer stays open if the tap misses a job's last message. A pipeline's stage offers far
     * ahead. */
    if (is_long && (is_absent || still->open > 1))
        add_hang(model, crew, still, origin,
                 crew->job->pattern == ROCE_PATTERN_OTHER ? ROCE_SEVERITY_INFO
                                                          : ROCE_SEVERITY_ERROR);
    else if (is_absent && (!still->stop_is_known ||
                           still->until_ns - still->since_ns > crew->job->usual_duration_ns))
        add_hang(model, crew, still, origin, ROCE_SEVERITY_INFO);
}

void find_hang(struct model *model, struct crew *crew)
{
    struct standstill still = {
        .members = model_allocate(model, crew->job->member_count, sizeof *still.members),
        .until_ns = ROCE_TIME_MAX,
        .stop_is_known = true,
    };

    if (!still.members)
        return;
    FOR_EACH_LANE(lane, crew)
        observe(model, crew, lane, &still);
    if (still.waiting && !still.is_hindered)
        judge(model, crew, &still);
    free(still.members);
}
