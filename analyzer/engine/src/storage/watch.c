/* Deciding what a connection carries, and passing NVMe-oF's messages to its queue. */
#include <stdlib.h>

#include "storage/queue.h"

/* Messages that fit no protocol, after which a half is left alone. */
#define MISFITS_MAX 4

#define JOURNAL_MAX    256
#define FIRST_CAPACITY 4

#define WATCH_NVME (ROCE_OP_FIRST | ROCE_OP_LAST)

void *storage_grow(struct roce_engine *engine, void *items, uint32_t *capacity, size_t item_size)
{
    uint32_t more = ROCE_MAX(*capacity, FIRST_CAPACITY);

    if (engine->storage.bytes + more * item_size > STORAGE_BUDGET)
        return NULL;
    items = realloc(items, (*capacity + more) * item_size);
    if (!engine_check(engine, items))
        return NULL;
    engine->storage.bytes += more * item_size;
    *capacity += more;
    return items;
}

static void drop_journal(struct roce_engine *engine, struct upper *upper)
{
    if (!upper)
        return;
    engine->storage.bytes -= upper->journal_capacity * sizeof *upper->journal;
    free(upper->journal);
    upper->journal = NULL;
    upper->journal_count = upper->journal_capacity = 0;
}

void storage_release(struct roce_engine *engine, struct half *half)
{
    if (!half || !half->upper)
        return;
    drop_journal(engine, half->upper);
    queue_destroy(engine, half->upper->queue);
    free(half->upper);
    half->upper = NULL;
}

static bool watch_nvme(struct roce_engine *engine, struct half *half)
{
    if (!half->upper)
        half->upper = calloc(1, sizeof *half->upper);
    half->watch = half->upper ? WATCH_NVME : 0;
    return engine_check(engine, half->upper);
}

static bool become_host(struct roce_engine *engine, struct half *half)
{
    if (!watch_nvme(engine, half) || (half->peer && !watch_nvme(engine, half->peer)))
        return false;
    half->upper->queue = queue_create(engine);
    return engine_check(engine, half->upper->queue);
}

/* Ends all interest in a connection, which is then known to carry `protocol`, or not known. */
static void settle(struct roce_engine *engine, struct half *half, enum roce_protocol protocol)
{
    half->protocol = (uint8_t)protocol;
    half->watch = 0;
    storage_release(engine, half);
    if (half->peer) {
        half->peer->watch = 0;
        storage_release(engine, half->peer);
    }
}

void storage_announce(struct roce_engine *engine, struct half *client, struct roce_service service)
{
    if (!service.protocol || storage_protocol(client))
        return;
    if (service.protocol != ROCE_PROTOCOL_NVME) {
        settle(engine, client, service.protocol);
    } else if (queue_of(client) || become_host(engine, client)) {
        client->protocol = ROCE_PROTOCOL_NVME;
        client->upper->queue->id = service.queue;
        client->upper->queue->role = service.queue ? ROCE_NVME_IO_QUEUE : ROCE_NVME_ADMIN_QUEUE;
    }
}

/* Feeds the queue from both journals, in the order of their frames. `target` may be NULL. */
static void replay(struct roce_engine *engine, struct half *host, struct upper *target)
{
    const struct upper *own = host->upper;
    uint32_t others = target ? target->journal_count : 0;
    struct step past = {.engine = engine};

    for (uint32_t i = 0, j = 0; i < own->journal_count || j < others;) {
        bool from_host =
            j == others ||
            (i < own->journal_count && own->journal[i].when.frame < target->journal[j].when.frame);

        queue_feed(&past, host, from_host ? &own->journal[i++] : &target->journal[j++]);
    }
    drop_journal(engine, host->upper);
    drop_journal(engine, target);
}

void storage_join(struct roce_engine *engine, struct half *a, struct half *b)
{
    struct half *host = queue_of(a) ? a : b;
    struct half *target = host->peer;
    enum roce_protocol named = a->protocol > ROCE_PROTOCOL_NVME ? a->protocol : b->protocol;

    if (named > ROCE_PROTOCOL_NVME) {
        settle(engine, a, named);
    } else if (!queue_of(host)) {
        /* Messages that only had a completion's size. A command would make them of use again. */
        storage_release(engine, a);
        storage_release(engine, b);
        a->watch &= ROCE_OP_FIRST;
        b->watch &= ROCE_OP_FIRST;
    } else if (queue_of(target)) {
        target->protocol = ROCE_PROTOCOL_UNKNOWN;
        settle(engine, host, ROCE_PROTOCOL_UNKNOWN);
    } else if (watch_nvme(engine, target)) {
        replay(engine, host, target->upper);
    }
}

static void keep_for_pairing(struct roce_engine *engine, struct half *half,
                             const struct event *event)
{
    struct upper *upper = half->upper;

    if (upper->journal_count == JOURNAL_MAX && upper->queue)
        replay(engine, half, NULL);
    else if (upper->journal_count == JOURNAL_MAX)
        upper->journal_count = 0;
    if (upper->journal_count == upper->journal_capacity) {
        struct event *journal =
            storage_grow(engine, upper->journal, &upper->journal_capacity, sizeof *journal);

        if (!journal)
            return;
        upper->journal = journal;
    }
    upper->journal[upper->journal_count++] = *event;
}

static void pass_on(struct step *step, struct half *half, const struct event *event)
{
    struct half *host = queue_of(half) ? half : half->peer;

    if (!half->peer)
        keep_for_pairing(step->engine, half, event);
    else if (queue_of(host))
        queue_feed(step, host, event);
}

static void count_misfit(struct half *half)
{
    if (!half->upper && ++half->misfits >= MISFITS_MAX)
        half->watch = 0;
}

/* False if the message is nothing that this half of an NVMe-oF connection would send. */
static bool take_capsule(struct step *step, struct half *half, const struct roce_message *message,
                         struct moment when)
{
    struct event event = {.when = when, .kind = EVENT_COMMAND};
    bool is_target = queue_of(half->peer);

    if (!is_target && roce_nvme_command_decode(message, &event.command)) {
        if (!event.command.regular && !half->protocol)
            return false;
        if (!queue_of(half)) {
            storage_release(step->engine, half);
            if (!become_host(step->engine, half))
                return false;
        }
        if (!half->protocol && ++half->upper->queue->regular_commands > 1)
            half->protocol = ROCE_PROTOCOL_NVME;
    } else if (!queue_of(half) && (is_target || !half->peer) &&
               roce_nvme_completion_decode(message, &event.completion) &&
               watch_nvme(step->engine, half)) {
        event.kind = EVENT_COMPLETION;
    } else {
        return false;
    }
    pass_on(step, half, &event);
    return true;
}

void storage_send(struct step *step, struct half *half, const struct roce_message *message,
                  struct moment when)
{
    bool connected = half->transport == ROCE_TRANSPORT_RC || half->stream;

    if ((connected && take_capsule(step, half, message, when)) || storage_protocol(half))
        return;

    enum roce_protocol protocol = roce_protocol_of(message);

    if (protocol || half->upper)
        settle(step->engine, half, protocol);
    else
        count_misfit(half);
}

void storage_send_ends(struct step *step, struct half *half, struct moment when)
{
    if (queue_of(half))
        pass_on(step, half, &(struct event){.when = when, .kind = EVENT_COMMAND_ENDS});
}

void storage_transfer(struct step *step, struct half *half, uint32_t key, uint64_t address,
                      struct moment when, unsigned edges)
{
    if (half->upper && !half->upper->queue)
        pass_on(step, half,
                &(struct event){
                    .when = when, .kind = EVENT_TRANSFER, .transfer = {address, key, edges}});
    else if ((edges & ROCE_OP_FIRST) && half->peer) /* else it may be a target, not yet known */
        count_misfit(half);
}

/* Packets that are run through the engine a second time no longer have their bytes. */
static struct roce_message message_of(const struct step *step)
{
    const struct roce_packet *packet = step->packet;
    uint32_t captured = step->frame == step->engine->last_frame ? roce_captured_payload(packet) : 0;

    return (struct roce_message){captured ? packet->frame.data + packet->payload_offset : NULL,
                                 captured, packet->payload_length, step->traits & ROCE_OP_LAST};
}

void storage_request(struct step *step, struct half *half)
{
    const struct roce_packet *packet = step->packet;
    struct moment now = {step->now_ns, step->frame};
    bool first = step->traits & ROCE_OP_FIRST;
    struct upper *upper = half->upper;

    if (step->damaged)
        return;
    if (roce_opcodes[packet->opcode].verb == ROCE_VERB_SEND) {
        struct roce_message message = message_of(step);

        if (first)
            storage_send(step, half, &message, now);
        else
            storage_send_ends(step, half, now);
    } else if (first) {
        if (upper) {
            upper->write_key = packet->rkey;
            upper->write_address = packet->virtual_address;
        }
        storage_transfer(step, half, packet->rkey, packet->virtual_address, now,
                         step->traits &
                             (step->traits & ROCE_OP_NEEDS_REPLY ? ROCE_OP_FIRST : WATCH_NVME));
    } else if (upper) {
        storage_transfer(step, half, upper->write_key, upper->write_address, now, ROCE_OP_LAST);
    }
}

static void note_resend(const struct step *step, struct queue *queue)
{
    struct roce_message message = message_of(step);
    struct roce_nvme_command command;

    if (step->packet->kind == ROCE_KIND_TRANSPORT && (step->traits & ROCE_OP_FIRST) &&
        roce_opcodes[step->packet->opcode].verb == ROCE_VERB_SEND &&
        roce_nvme_command_decode(&message, &command))
        queue_note_arrival(queue, command.id, step->now_ns);
}

void storage_note_trouble(struct step *step, struct half *half)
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
    if (queue_of(half) && (step->flags & ROCE_VERDICT_RETRANSMISSION))
        note_resend(step, queue_of(half));
}

void storage_advance(struct roce_engine *engine, struct half *half, int64_t now_ns)
{
    if (queue_of(half))
        judge_open_commands(engine, half, now_ns);
}

void storage_conclude(struct roce_engine *engine, struct half *half)
{
    struct half *host = queue_of(half) ? half : half->peer;

    if (!queue_of(host))
        return;
    replay(engine, host, NULL);
    judge_open_commands(engine, host, engine->now_ns);
    queue_drop_open(engine, host->upper->queue);
}
