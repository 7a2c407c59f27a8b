/* NVMe commands that failed or were left open, and what the network did meanwhile. */
#include "findings.h"

#include "core/occurrence.h"
#include "core/paused.h"
#include "core/transport.h"

/* Notes what the network did between the two times. */
static void describe_network(struct roce_occurrence *occurrence, const struct step *step,
                             const struct half *host, int64_t from_ns, int64_t to_ns)
{
    static const enum roce_meanwhile kinds[HINDRANCE_COUNT] = {
        [HINDRANCE_FATAL] = ROCE_MEANWHILE_FATAL,
        [HINDRANCE_RNR] = ROCE_MEANWHILE_RNR,
        [HINDRANCE_LOSS] = ROCE_MEANWHILE_LOSS,
    };
    const struct moment *hindrances = storage_of(host)->queue->hindrances;
    struct roce_nvme_facts *facts = &occurrence->facts.nvme;

    facts->paused_ns = ROCE_MAX(paused_between(step->shard, host, from_ns, to_ns),
                                paused_between(step->shard, host->peer, from_ns, to_ns));
    facts->meanwhile = facts->paused_ns > 0 ? ROCE_MEANWHILE_PAUSE : ROCE_MEANWHILE_NOTHING;
    for (unsigned kind = 0; kind < HINDRANCE_COUNT; kind++) {
        if (!hindrances[kind].frame || hindrances[kind].time_ns < from_ns)
            continue;
        occurrence_add_frame(occurrence, hindrances[kind].frame);
        facts->meanwhile = kinds[kind];
        facts->meanwhile_frame = hindrances[kind].frame;
        return;
    }
}

static void describe_command(struct roce_occurrence *occurrence, const struct step *step,
                             const struct half *host, const struct open_command *open,
                             int64_t until_ns)
{
    occurrence->facts.nvme = (struct roce_nvme_facts){
        .length = open->command.length,
        .queue = queue_of(host)->id,
        .id = (uint16_t)open->command.id,
        .opcode = open->command.operation.code,
        .fabrics_type = open->command.operation.variant,
        .admin = open->command.operation.admin,
        .has_command = true,
    };
    describe_network(occurrence, step, host, open->sent.time_ns, until_ns);
}

/* Invalid opcode, invalid field and invalid log page. */
static bool is_refusal(const struct roce_reply *completion)
{
    return completion->status == 0x001 || completion->status == 0x002 ||
           completion->status == 0x109;
}

static void raise_status(const struct step *step, struct half *host,
                         const struct open_command *open, const struct queue_event *event)
{
    const struct roce_reply *completion = &event->reply;
    int64_t from_ns = open ? open->sent.time_ns : event->when.time_ns;
    struct roce_occurrence occurrence;
    struct roce_nvme_facts *facts = &occurrence.facts.nvme;

    occurrence_init(&occurrence, ROCE_FINDING_NVME_ERROR, host, from_ns);
    occurrence_add_frame(&occurrence, open ? open->sent.frame : 0);
    occurrence_add_frame(&occurrence, event->when.frame);
    /* Hosts find out what a target supports by trying admin commands. */
    if (open ? open->command.operation.admin &&
                   open->command.operation.code != ROCE_NVME_OP_FABRICS && is_refusal(completion)
             : storage_of(host)->queue->role == ROCE_NVME_ADMIN_QUEUE && is_refusal(completion))
        occurrence.severity = ROCE_SEVERITY_INFO;
    if (open)
        describe_command(&occurrence, step, host, open, event->when.time_ns);
    else
        facts->id = (uint16_t)completion->id;
    facts->completed = true;
    facts->status = (uint16_t)completion->status;
    facts->do_not_retry = event->nvme.do_not_retry;
    step_raise(step, host, &occurrence);
}

static bool is_overdue(const struct open_command *open, int64_t now_ns)
{
    bool moves_blocks = open->command.kind <= ROCE_COMMAND_WRITE;

    return is_awaited(open) && !open->reported &&
           elapsed(open->sent.time_ns, now_ns) >=
               (moves_blocks ? IO_PATIENCE_NS : OTHER_PATIENCE_NS);
}

static bool may_have_missed_completions(const struct step *step, const struct half *target)
{
    return step->shard->timeline->capture_drops || target->ops->has_gaps(target);
}

void check_completion(const struct step *step, struct half *host, const struct open_command *open,
                      const struct queue_event *event)
{
    int64_t now_ns = event->when.time_ns;
    struct roce_occurrence occurrence;

    if (event->reply.status)
        raise_status(step, host, open, event);
    if (!open || !is_overdue(open, now_ns))
        return;
    occurrence_init(&occurrence, ROCE_FINDING_NVME_UNANSWERED, host, open->sent.time_ns);
    occurrence_add_frame(&occurrence, open->sent.frame);
    occurrence_add_frame(&occurrence, event->when.frame);
    occurrence.cost.time_ns = elapsed(open->sent.time_ns, now_ns);
    /* The capture may lack this command's completion and the next command with its ID. */
    if (may_have_missed_completions(step, host->peer))
        occurrence.severity = ROCE_SEVERITY_INFO;
    describe_command(&occurrence, step, host, open, now_ns);
    occurrence.facts.nvme.completed = true;
    step_raise(step, host, &occurrence);
}

static void raise_unanswered(const struct step *step, struct half *host,
                             const struct open_command *oldest, uint64_t count)
{
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, ROCE_FINDING_NVME_UNANSWERED, host, oldest->sent.time_ns);
    occurrence_add_frame(&occurrence, oldest->sent.frame);
    occurrence.count = count;
    occurrence.cost.time_ns = elapsed(oldest->sent.time_ns, step->now_ns);
    describe_command(&occurrence, step, host, oldest, step->now_ns);
    if (may_have_missed_completions(step, host->peer)) {
        occurrence.severity = ROCE_SEVERITY_INFO;
        occurrence.facts.nvme.meanwhile = ROCE_MEANWHILE_CAPTURE_GAP;
    }
    step_raise(step, host, &occurrence);
}

void check_open_commands(const struct step *step, struct half *host)
{
    const struct queue *queue = storage_of(host)->queue;
    const struct open_command *oldest = NULL;
    uint64_t count = 0;

    /* A target that is never heard from may just not be mirrored. */
    if (!host->protocol || !host->peer || (!host->peer->packets && !host->acknowledged))
        return;
    for (uint32_t i = 0; i < queue->open_count; i++) {
        struct open_command *open = &queue->open[i];

        if (!is_overdue(open, step->now_ns))
            continue;
        open->reported = true;
        count++;
        if (!oldest || open->sent.frame < oldest->sent.frame)
            oldest = open;
    }
    if (oldest)
        raise_unanswered(step, host, oldest, count);
}
