/* NVMe commands that failed or were left open, and what the network did meanwhile. */
#include "storage/queue.h"

/* Far beyond any healthy device, and well before the 30 s at which Linux gives a command up. */
#define IO_PATIENCE_NS    SECONDS
#define OTHER_PATIENCE_NS (10 * SECONDS) /* a Flush or a Format may take its time */

/* Notes what the network did between the two times. */
static void describe_network(struct claim *claim, struct roce_engine *engine, int64_t from_ns,
                             int64_t to_ns)
{
    static const enum roce_meanwhile kinds[HINDRANCE_COUNT] = {
        [HINDRANCE_FATAL] = ROCE_MEANWHILE_FATAL,
        [HINDRANCE_RNR] = ROCE_MEANWHILE_RNR,
        [HINDRANCE_LOSS] = ROCE_MEANWHILE_LOSS,
    };
    const struct half *host = claim->half;
    const struct moment *hindrances = host->upper->queue->hindrances;
    struct roce_nvme_facts *facts = &claim->occurrence.facts.nvme;

    facts->paused_ns = ROCE_MAX(pauses_overlap(engine, host, from_ns, to_ns),
                                pauses_overlap(engine, host->peer, from_ns, to_ns));
    facts->meanwhile = facts->paused_ns > 0 ? ROCE_MEANWHILE_PAUSE : ROCE_MEANWHILE_NOTHING;
    for (unsigned kind = 0; kind < HINDRANCE_COUNT; kind++) {
        if (!hindrances[kind].frame || hindrances[kind].time_ns < from_ns)
            continue;
        claim_add_frame(claim, hindrances[kind].frame);
        facts->meanwhile = kinds[kind];
        facts->meanwhile_frame = hindrances[kind].frame;
        return;
    }
}

static void describe_command(struct claim *claim, struct roce_engine *engine,
                             const struct open_command *open, int64_t until_ns)
{
    claim->occurrence.facts.nvme = (struct roce_nvme_facts){
        .length = open->command.length,
        .queue = claim->half->upper->queue->id,
        .id = open->command.id,
        .opcode = open->command.opcode,
        .fabrics_type = open->command.fabrics_type,
        .admin = open->admin,
        .has_command = true,
    };
    describe_network(claim, engine, open->sent.time_ns, until_ns);
}

/* Invalid opcode, invalid field and invalid log page. */
static bool is_refusal(const struct roce_nvme_completion *completion)
{
    return completion->status == 0x001 || completion->status == 0x002 ||
           completion->status == 0x109;
}

static void judge_status(struct roce_engine *engine, const struct half *host,
                         const struct open_command *open, const struct event *event)
{
    const struct roce_nvme_completion *completion = &event->completion;
    int64_t from_ns = open ? open->sent.time_ns : event->when.time_ns;
    struct claim claim;
    struct roce_nvme_facts *facts = &claim.occurrence.facts.nvme;

    claim_init(&claim, ROCE_FINDING_NVME_ERROR, host, from_ns);
    claim_add_frame(&claim, open ? open->sent.frame : 0);
    claim_add_frame(&claim, event->when.frame);
    /* Hosts find out what a target supports by trying admin commands. */
    if (open ? open->admin && open->command.opcode != ROCE_NVME_OP_FABRICS && is_refusal(completion)
             : host->upper->queue->role == ROCE_NVME_ADMIN_QUEUE && is_refusal(completion))
        claim.occurrence.severity = ROCE_SEVERITY_INFO;
    if (open)
        describe_command(&claim, engine, open, event->when.time_ns);
    else
        facts->id = completion->id;
    facts->completed = true;
    facts->status = completion->status;
    facts->do_not_retry = completion->do_not_retry;
    ledger_raise(&engine->ledger, &claim);
}

static bool is_overdue(const struct open_command *open, int64_t now_ns)
{
    uint8_t opcode = open->command.opcode;
    bool moves_blocks =
        !open->admin && (opcode == ROCE_NVME_OP_READ || opcode == ROCE_NVME_OP_WRITE);

    return !open->answered_early && !open->reported && !waits_by_design(open) &&
           elapsed(open->sent.time_ns, now_ns) >=
               (moves_blocks ? IO_PATIENCE_NS : OTHER_PATIENCE_NS);
}

static bool may_have_missed_completions(const struct roce_engine *engine, const struct half *target)
{
    const struct trouble *trouble = half_troubles(target);

    if (engine->capture.dropped_packets || engine->capture.mirror_drops)
        return true;
    if (target->stream)
        return iwarp_has_gaps(target);
    return trouble->unseen.count || trouble->unresolved.count || target->tracker.held_up;
}

void judge_completion(struct roce_engine *engine, const struct half *host,
                      const struct open_command *open, const struct event *event)
{
    int64_t now_ns = event->when.time_ns;
    struct claim claim;

    if (event->completion.status)
        judge_status(engine, host, open, event);
    if (!open || !is_overdue(open, now_ns))
        return;
    claim_init(&claim, ROCE_FINDING_NVME_UNANSWERED, host, open->sent.time_ns);
    claim_add_frame(&claim, open->sent.frame);
    claim_add_frame(&claim, event->when.frame);
    claim.occurrence.cost.time_ns = elapsed(open->sent.time_ns, now_ns);
    /* The capture may lack this command's completion and the next command with its ID. */
    if (may_have_missed_completions(engine, host->peer))
        claim.occurrence.severity = ROCE_SEVERITY_INFO;
    describe_command(&claim, engine, open, now_ns);
    claim.occurrence.facts.nvme.completed = true;
    ledger_raise(&engine->ledger, &claim);
}

static void raise_unanswered(struct roce_engine *engine, const struct half *host,
                             const struct open_command *oldest, uint64_t count, int64_t now_ns)
{
    struct claim claim;

    claim_init(&claim, ROCE_FINDING_NVME_UNANSWERED, host, oldest->sent.time_ns);
    claim_add_frame(&claim, oldest->sent.frame);
    claim.occurrence.count = count;
    claim.occurrence.cost.time_ns = elapsed(oldest->sent.time_ns, now_ns);
    describe_command(&claim, engine, oldest, now_ns);
    if (may_have_missed_completions(engine, host->peer)) {
        claim.occurrence.severity = ROCE_SEVERITY_INFO;
        claim.occurrence.facts.nvme.meanwhile = ROCE_MEANWHILE_CAPTURE_GAP;
    }
    ledger_raise(&engine->ledger, &claim);
}

void judge_open_commands(struct roce_engine *engine, const struct half *host, int64_t now_ns)
{
    const struct queue *queue = host->upper->queue;
    const struct open_command *oldest = NULL;
    uint64_t count = 0;

    /* A target that is never heard from may just not be mirrored. */
    if (!host->protocol || !host->peer || (!host->peer->packets && !iwarp_is_acknowledged(host)))
        return;
    for (uint32_t i = 0; i < queue->open_count; i++) {
        struct open_command *open = &queue->open[i];

        if (!is_overdue(open, now_ns))
            continue;
        open->reported = true;
        count++;
        if (!oldest || open->sent.frame < oldest->sent.frame)
            oldest = open;
    }
    if (oldest)
        raise_unanswered(engine, host, oldest, count, now_ns);
}
