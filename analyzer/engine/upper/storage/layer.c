/* The upper layer's part: passing a connection's messages to its queue, once it has a peer. */
#include "internal.h"

#define FIRST_CAPACITY 4

#define WATCH_STORAGE (ROCE_OP_FIRST | ROCE_OP_LAST)

void *storage_grow(struct shard *shard, void *items, uint32_t *capacity, size_t item_size)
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

static void drop_journal(struct shard *shard, struct storage *storage)
{
    if (!storage)
        return;
    shard->storage_bytes -= storage->journal_capacity * sizeof *storage->journal;
    free(storage->journal);
    storage->journal = NULL;
    storage->journal_count = storage->journal_capacity = 0;
}

void storage_release(struct shard *shard, struct half *half)
{
    drop_journal(shard, storage_of(half));
    queue_destroy(shard, queue_of(half));
    free(half->upper);
}

static bool watch(const struct storage_ops *ops, struct shard *shard, struct half *half)
{
    struct storage *storage = half->upper ? NULL : calloc(1, sizeof *storage);

    if (storage) {
        storage->upper.ops = &ops->upper;
        half->upper = &storage->upper;
    }
    half->watch = half->upper ? WATCH_STORAGE : 0;
    return shard_check(shard, half->upper);
}

struct queue *storage_open(const struct storage_ops *ops, struct shard *shard, struct half *host)
{
    if (queue_of(host))
        return queue_of(host);
    upper_release(shard, host);
    if (!watch(ops, shard, host) || (host->peer && !watch(ops, shard, host->peer)))
        return NULL;

    struct queue *queue = storage_of(host)->queue = calloc(1, sizeof *queue);

    if (!shard_check(shard, queue))
        return NULL;
    queue->ops = ops;
    queue->id = ROCE_UNKNOWN;
    return queue;
}

/* Feeds the queue from both journals, in the order of their frames. `target` may be NULL. */
static void replay(struct shard *shard, struct half *host, struct storage *target)
{
    const struct storage *own = storage_of(host);
    uint32_t others = target ? target->journal_count : 0;
    struct step past = step_now(shard);

    for (uint32_t i = 0, j = 0; i < own->journal_count || j < others;) {
        bool from_host =
            j == others ||
            (i < own->journal_count && own->journal[i].when.frame < target->journal[j].when.frame);

        queue_feed(&past, host, from_host ? &own->journal[i++] : &target->journal[j++]);
    }
    drop_journal(shard, storage_of(host));
    drop_journal(shard, target);
}

void storage_on_paired(struct step *step, struct half *half)
{
    struct shard *shard = step->shard;
    struct half *host = host_end_of(half);
    struct half *target = host->peer;

    if (!queue_of(host)) {
        /* Completions, or messages of their size. A command would make them of use again. */
        upper_release(shard, host);
        upper_release(shard, target);
        host->watch &= ROCE_OP_FIRST;
        target->watch &= ROCE_OP_FIRST;
    } else if (queue_of(target)) {
        /* One message proves a file protocol, but NVMe-oF only by the way that they all go. */
        bool is_proven = half_protocol(host) != ROCE_PROTOCOL_NVME;

        target->protocol = ROCE_PROTOCOL_UNKNOWN;
        upper_settle(shard, host, is_proven ? host->protocol : ROCE_PROTOCOL_UNKNOWN);
    } else if (watch(queue_of(host)->ops, shard, target)) {
        replay(shard, host, storage_of(target));
    }
}

static void keep_for_pairing(struct shard *shard, struct half *half,
                             const struct queue_event *event)
{
    struct storage *storage = storage_of(half);

    if (storage->journal_count == JOURNAL_MAX && storage->queue)
        replay(shard, half, NULL);
    else if (storage->journal_count == JOURNAL_MAX)
        storage->journal_count = 0;
    if (storage->journal_count == storage->journal_capacity) {
        struct queue_event *journal =
            storage_grow(shard, storage->journal, &storage->journal_capacity, sizeof *journal);

        if (!journal)
            return;
        storage->journal = journal;
    }
    storage->journal[storage->journal_count++] = *event;
}

static enum party party_of(const struct half *half)
{
    return queue_of(half) ? PARTY_HOST : PARTY_TARGET;
}

static void pass_on(struct step *step, struct half *half, const struct message_event *message,
                    struct queue_event event)
{
    struct half *host = host_end_of(half);

    event.when = message->when;
    event.place = message->place;
    event.sender = (uint8_t)party_of(half);
    if (!half->peer)
        keep_for_pairing(step->shard, half, &event);
    else if (queue_of(host))
        queue_feed(step, host, &event);
}

bool storage_may_send(const struct half *half, enum event_kind kind)
{
    if (kind == EVENT_COMMAND)
        return !queue_of(half->peer);
    return !queue_of(half) && (!half->peer || queue_of(half->peer));
}

bool storage_take(const struct storage_ops *ops, struct step *step, struct half *half,
                  const struct message_event *send, struct queue_event event)
{
    if (event.kind == EVENT_COMMAND ? !storage_open(ops, step->shard, half)
                                    : !watch(ops, step->shard, half))
        return false;
    storage_of(half)->is_sending = !send->content.whole;
    pass_on(step, half, send, event);
    return true;
}

/* Only the target moves data. */
static void on_transfer(struct step *step, struct half *half, const struct message_event *event)
{
    struct storage *storage = storage_of(half);
    struct queue_event transfer = {.kind = EVENT_TRANSFER,
                                   .transfer = {event->address, event->key, event->edges}};

    if (event->kind == MESSAGE_WRITE_ENDS) {
        transfer.transfer.address = storage->write_address;
        transfer.transfer.key = storage->write_key;
    } else if (event->edges & ROCE_OP_FIRST) {
        storage->write_address = event->address;
        storage->write_key = event->key;
    }
    if (!storage->queue)
        pass_on(step, half, event, transfer);
}

void storage_on_message(struct step *step, struct half *half, const struct message_event *event)
{
    struct half *host = host_end_of(half);

    if (event->kind == MESSAGE_TRANSFER || event->kind == MESSAGE_WRITE_ENDS) {
        on_transfer(step, half, event);
    } else if (event->kind == MESSAGE_SEND_ENDS && storage_of(half)->is_sending) {
        storage_of(half)->is_sending = false;
        pass_on(step, half, event, (struct queue_event){.kind = EVENT_SEND_ENDS});
    } else if (event->kind == MESSAGE_RESENT && queue_of(host)) {
        queue_on_resend(step, host, party_of(half), event->place);
    }
}

void storage_on_ack(struct step *step, struct half *half, struct place place)
{
    if (queue_of(host_end_of(half)))
        queue_on_ack(step, host_end_of(half), party_of(half), place);
}

void storage_on_flags(struct step *step, struct half *half)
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
    if (queue && (step->flags & ROCE_VERDICT_NAK_RNR))
        queue->wire.flights[!party_of(half)].refused = true;
}

void storage_advance(struct step *step, struct half *half)
{
    const struct queue *queue = queue_of(half);

    if (queue && queue->ops->check_open)
        queue->ops->check_open(step, half);
}

void storage_conclude(struct step *step, struct half *half)
{
    struct half *host = host_end_of(half);

    if (!queue_of(host))
        return;
    replay(step->shard, host, NULL);
    storage_advance(step, host);
    queue_drop_open(step->shard, queue_of(host));
}
