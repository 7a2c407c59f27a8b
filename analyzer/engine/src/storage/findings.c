/* NVMe commands that failed or were left open, and what the network did meanwhile. */
#include "storage/queue.h"

/* Far beyond any healthy device, and well before the 30 s at which Linux gives a command up. */
#define IO_PATIENCE_NS    SECONDS
#define OTHER_PATIENCE_NS (10 * SECONDS) /* a Flush or a Format may take its time */

#define STATUS_TYPE_SHIFT 8

static struct roce_phrase command_text(const struct queue *queue, const struct open_command *open)
{
    const struct roce_nvme_command *command = &open->command;
    const char *name = roce_nvme_command_name(command->opcode, command->fabrics_type, open->admin);

    return roce_phrase(
        "NVMe %s%s (command %u%s)",
        name ? name : roce_phrase("opcode 0x%02x", command->opcode).text,
        command->length ? roce_phrase(" of %s", roce_bytes_text(command->length).text).text : "",
        command->id, queue->id < 0 ? "" : roce_phrase(" on queue %d", queue->id).text);
}

/* What the network did from `from_ns` on, as the end of a sentence. */
static struct roce_phrase network_text(struct roce_engine *engine, const struct half *host,
                                       int64_t from_ns, int64_t to_ns, struct claim *claim)
{
    static const char *const names[HINDRANCE_COUNT] = {
        [HINDRANCE_FATAL] = "a fatal transport error",
        [HINDRANCE_RNR] = "an RNR NAK",
        [HINDRANCE_LOSS] = "a loss or resend",
    };
    const struct moment *hindrances = host->upper->queue->hindrances;
    int64_t paused_ns = ROCE_MAX(pauses_overlap(engine, host, from_ns, to_ns),
                                 pauses_overlap(engine, host->peer, from_ns, to_ns));

    for (unsigned kind = 0; kind < HINDRANCE_COUNT; kind++) {
        if (!hindrances[kind].frame || hindrances[kind].time_ns < from_ns)
            continue;
        claim_add_frame(claim, hindrances[kind].frame);
        return roce_phrase("meanwhile the connection had %s (frame %s)", names[kind],
                           roce_count_text(hindrances[kind].frame).text);
    }
    if (paused_ns > 0)
        return roce_phrase("meanwhile its priority was paused for %s",
                           roce_duration_text(paused_ns).text);
    return roce_phrase("no loss, RNR or pause was seen meanwhile, which points to the target");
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
    const char *name =
        roce_nvme_status_name(completion->status, open ? open->command.opcode : ROCE_NVME_OP_READ);
    int64_t from_ns = open ? open->sent.time_ns : event->when.time_ns;
    struct claim claim;

    claim_init(&claim, ROCE_FINDING_NVME_ERROR, host, from_ns);
    claim_add_frame(&claim, open ? open->sent.frame : 0);
    claim_add_frame(&claim, event->when.frame);
    /* Hosts find out what a target supports by trying admin commands. */
    if (open ? open->admin && open->command.opcode != ROCE_NVME_OP_FABRICS && is_refusal(completion)
             : host->upper->queue->role == ROCE_NVME_ADMIN_QUEUE && is_refusal(completion))
        claim.occurrence.severity = ROCE_SEVERITY_INFO;

    struct roce_phrase network =
        open ? network_text(engine, host, from_ns, event->when.time_ns, &claim)
             : roce_phrase("the command itself is not in the capture");

    LEDGER_RAISE(&engine->ledger, &claim, "%s failed with %s (type %u, code 0x%02x%s); %s.",
                 open ? command_text(host->upper->queue, open).text
                      : roce_phrase("NVMe command %u", completion->id).text,
                 name ? roce_phrase("\"%s\"", name).text : "an unknown status",
                 completion->status >> STATUS_TYPE_SHIFT, completion->status & 0xFF,
                 completion->do_not_retry ? ", do not retry" : "", network.text);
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

    struct roce_phrase network = network_text(engine, host, open->sent.time_ns, now_ns, &claim);

    LEDGER_RAISE(&engine->ledger, &claim, "%s was completed only after %s; %s.",
                 command_text(host->upper->queue, open).text,
                 roce_duration_text(claim.occurrence.cost.time_ns).text, network.text);
}

static void raise_unanswered(struct roce_engine *engine, const struct half *host,
                             const struct open_command *oldest, uint64_t count, int64_t now_ns)
{
    struct roce_phrase others = roce_phrase(", and so %s %s", count == 2 ? "was" : "were",
                                            roce_plural(count - 1, "later command").text);
    struct claim claim;

    claim_init(&claim, ROCE_FINDING_NVME_UNANSWERED, host, oldest->sent.time_ns);
    claim_add_frame(&claim, oldest->sent.frame);
    claim.occurrence.count = count;
    claim.occurrence.cost.time_ns = elapsed(oldest->sent.time_ns, now_ns);

    struct roce_phrase cause = network_text(engine, host, oldest->sent.time_ns, now_ns, &claim);

    if (may_have_missed_completions(engine, host->peer)) {
        claim.occurrence.severity = ROCE_SEVERITY_INFO;
        cause = roce_phrase("the capture lacks packets, and the completion may be among them");
    }
    LEDGER_RAISE(&engine->ledger, &claim, "%s was still open after %s%s; %s.",
                 command_text(host->upper->queue, oldest).text,
                 roce_duration_text(claim.occurrence.cost.time_ns).text,
                 count > 1 ? others.text : "", cause.text);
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
