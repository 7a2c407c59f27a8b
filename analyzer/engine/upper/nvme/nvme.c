/* Recognising NVMe-oF, and passing its messages to the connection's queue. */
#include "queue.h"

#define FIRST_CAPACITY 4

#define WATCH_NVME (ROCE_OP_FIRST | ROCE_OP_LAST)

void *nvme_grow(struct shard *shard, void *items, uint32_t *capacity, size_t item_size)
{
    uint32_t more = ROCE_MAX(*capacity, FIRST_CAPACITY);

    if (shard->storage_bytes + more * item_size > SHARD_STORAGE_BYTES)
        return NULL;
    items = realloc(items, (*capacity + more) * item_size);
    if (!shard_check(shard, items))
        return NULL;
    shard->storage_bytes += more * item_size;
    *capacity += more;
    return items;
}

static void drop_journal(struct shard *shard, struct nvme *nvme)
{
    if (!nvme)
        return;
    shard->storage_bytes -= nvme->journal_capacity * sizeof *nvme->journal;
    free(nvme->journal);
    nvme->journal = NULL;
    nvme->journal_count = nvme->journal_capacity = 0;
}

static void release(struct shard *shard, struct half *half)
{
    drop_journal(shard, nvme_of(half));
    queue_destroy(shard, queue_of(half));
    free(half->upper);
}

static bool watch_nvme(struct shard *shard, struct half *half)
{
    if (!half->upper && (half->upper = calloc(1, sizeof(struct nvme))))
        half->upper->ops = &nvme_ops;
    half->watch = half->upper ? WATCH_NVME : 0;
    return shard_check(shard, half->upper);
}

static bool become_host(struct shard *shard, struct half *half)
{
    if (!watch_nvme(shard, half) || (half->peer && !watch_nvme(shard, half->peer)))
        return false;
    nvme_of(half)->queue = queue_create();
    return shard_check(shard, nvme_of(half)->queue);
}

static void on_service(struct step *step, struct half *client, struct roce_service service)
{
    if (!queue_of(client) && !become_host(step->shard, client))
        return;

    queue_of(client)->id = service.queue;
    queue_of(client)->role = service.queue ? ROCE_NVME_IO_QUEUE : ROCE_NVME_ADMIN_QUEUE;
}

/* Feeds the queue from both journals, in the order of their frames. `target` may be NULL. */
static void replay(struct shard *shard, struct half *host, struct nvme *target)
{
    const struct nvme *own = nvme_of(host);
    uint32_t others = target ? target->journal_count : 0;
    struct step past = step_now(shard);

    for (uint32_t i = 0, j = 0; i < own->journal_count || j < others;) {
        bool from_host =
            j == others ||
            (i < own->journal_count && own->journal[i].when.frame < target->journal[j].when.frame);

        queue_feed(&past, host, from_host ? &own->journal[i++] : &target->journal[j++]);
    }
    drop_journal(shard, nvme_of(host));
    drop_journal(shard, target);
}

static void on_paired(struct step *step, struct half *half)
{
    struct shard *shard = step->shard;
    struct half *host = host_end_of(half);
    struct half *target = host->peer;

    if (!queue_of(host)) {
        /* Messages that only had a completion's size. A command would make them of use again. */
        upper_release(shard, host);
        upper_release(shard, target);
        host->watch &= ROCE_OP_FIRST;
        target->watch &= ROCE_OP_FIRST;
    } else if (queue_of(target)) {
        target->protocol = ROCE_PROTOCOL_UNKNOWN;
        upper_settle(shard, host, ROCE_PROTOCOL_UNKNOWN);
    } else if (watch_nvme(shard, target)) {
        replay(shard, host, nvme_of(target));
    }
}

static void keep_for_pairing(struct shard *shard, struct half *half,
                             const struct queue_event *event)
{
    struct nvme *nvme = nvme_of(half);

    if (nvme->journal_count == JOURNAL_MAX && nvme->queue)
        replay(shard, half, NULL);
    else if (nvme->journal_count == JOURNAL_MAX)
        nvme->journal_count = 0;
    if (nvme->journal_count == nvme->journal_capacity) {
        struct queue_event *journal =
            nvme_grow(shard, nvme->journal, &nvme->journal_capacity, sizeof *journal);

        if (!journal)
            return;
        nvme->journal = journal;
    }
    nvme->journal[nvme->journal_count++] = *event;
}

static void pass_on(struct step *step, struct half *half, const struct queue_event *event)
{
    struct half *host = host_end_of(half);

    if (!half->peer)
        keep_for_pairing(step->shard, half, event);
    else if (queue_of(host))
        queue_feed(step, host, event);
}

/* False if the message is nothing that this half of an NVMe-oF connection would send. */
static bool take_capsule(struct step *step, struct half *half, const struct message_event *send)
{
    const struct roce_message *message = &send->content;
    struct queue_event event = {.when = send->when, .kind = EVENT_COMMAND};
    bool is_target = queue_of(half->peer);

    if (!is_target && roce_nvme_command_decode(message, &event.command)) {
        if (!event.command.regular && !half->protocol)
            return false;
        if (!queue_of(half)) {
            upper_release(step->shard, half);
            if (!become_host(step->shard, half))
                return false;
        }
        if (!half->protocol && ++nvme_of(half)->queue->regular_commands > 1)
            half->protocol = ROCE_PROTOCOL_NVME;
    } else if (!queue_of(half) && (is_target || !half->peer) &&
               roce_nvme_completion_decode(message, &event.completion) &&
               watch_nvme(step->shard, half)) {
        event.kind = EVENT_COMPLETION;
    } else {
        return false;
    }
    pass_on(step, half, &event);
    return true;
}

/* Only the target moves data. */
static void on_transfer(struct step *step, struct half *half, const struct message_event *event)
{
    struct nvme *nvme = nvme_of(half);
    struct queue_event transfer = {.when = event->when,
                                   .kind = EVENT_TRANSFER,
                                   .transfer = {event->address, event->key, event->edges}};

    if (event->kind == MESSAGE_WRITE_ENDS) {
        transfer.transfer.address = nvme->write_address;
        transfer.transfer.key = nvme->write_key;
    } else if (event->edges & ROCE_OP_FIRST) {
        nvme->write_address = event->address;
        nvme->write_key = event->key;
    }
    if (!nvme->queue)
        pass_on(step, half, &transfer);
}

static void on_message(struct step *step, struct half *half, const struct message_event *event)
{
    struct roce_nvme_command command;

    if (event->kind == MESSAGE_TRANSFER || event->kind == MESSAGE_WRITE_ENDS)
        on_transfer(step, half, event);
    else if (queue_of(half) && event->kind == MESSAGE_SEND_ENDS)
        pass_on(step, half, &(struct queue_event){.when = event->when, .kind = EVENT_COMMAND_ENDS});
    else if (queue_of(half) && roce_nvme_command_decode(&event->content, &command))
        queue_note_arrival(queue_of(half), command.id, event->when.time_ns);
}

static void on_flags(struct step *step, struct half *half)
{
    static const uint32_t flags[HINDRANCE_COUNT] = {
        [HINDRANCE_FATAL] = ROCE_VERDICT_NAK_FATAL | ROCE_VERDICT_TERMINATE,
        [HINDRANCE_RNR] = ROCE_VERDICT_NAK_RNR,
        [HINDRANCE_LOSS] = ROCE_VERDICT_RETRANSMISSION | ROCE_VERDICT_NAK_SEQUENCE,
    };
    struct queue *queue = queue_of(half) ? queue_of(half) : queue_of(half->peer);

    for (unsigned kind = 0; queue && kind < HINDRANCE_COUNT; kind++) {
        if (step->flags & flags[kind])
            queue->hindrances[kind] = (struct moment){step->now_ns, step->frame};
    }
}

static void advance(struct step *step, struct half *half)
{
    if (queue_of(half))
        check_open_commands(step, half);
}

static void conclude(struct step *step, struct half *half)
{
    struct half *host = host_end_of(half);

    if (!queue_of(host))
        return;
    replay(step->shard, host, NULL);
    check_open_commands(step, host);
    queue_drop_open(step->shard, queue_of(host));
}

const struct upper_ops nvme_ops = {
    .protocol = ROCE_PROTOCOL_NVME,
    .on_service = on_service,
    .take_send = take_capsule,
    .on_message = on_message,
    .on_flags = on_flags,
    .on_paired = on_paired,
    .advance = advance,
    .conclude = conclude,
    .release = release,
    .on_snapshot = nvme_on_snapshot,
};
