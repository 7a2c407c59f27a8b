/* Matching commands with their transfers and completions. */
#include <stdlib.h>

#include "internal.h"

uint32_t queue_unanswered(const struct queue *queue)
{
    uint32_t count = queue->abandoned;

    for (uint32_t i = 0; i < queue->open_count; i++)
        count += is_awaited(&queue->open[i]);
    return count;
}

static void close_command(struct shard *shard, struct queue *queue, struct open_command *open)
{
    if (open->completion_frame)
        times_add(shard, queue, open);
    else
        queue->depth -= !open->command.waits;
    *open = queue->open[--queue->open_count];
}

static void free_open(struct shard *shard, struct queue *queue)
{
    shard->storage_bytes -= queue->capacity * sizeof *queue->open;
    free(queue->open);
    queue->open = NULL;
    queue->capacity = 0;
}

/* They stay in the count of open commands, but will not be completed or reported any more. */
void queue_drop_open(struct shard *shard, struct queue *queue)
{
    queue->abandoned = queue_unanswered(queue);
    while (queue->open_count)
        close_command(shard, queue, &queue->open[queue->open_count - 1]);
    free_open(shard, queue);
}

void queue_destroy(struct shard *shard, struct queue *queue)
{
    if (!queue)
        return;
    free_open(shard, queue);
    for (unsigned kind = 0; kind < ROCE_COMMAND_KINDS; kind++) {
        for (unsigned span = 0; span < ROCE_SPAN_COUNT; span++)
            samples_destroy(&queue->tallies[kind].times[span]);
        free(queue->tallies[kind].tail);
    }
    free(queue);
}

static struct open_command *find_open(const struct queue *queue, uint64_t id)
{
    for (uint32_t i = 0; i < queue->open_count; i++) {
        if (queue->open[i].command.id == id)
            return &queue->open[i];
    }
    return NULL;
}

/* A completed one, if there is any: it only lacks an ACK. */
static void close_oldest(struct shard *shard, struct queue *queue)
{
    struct open_command *oldest = queue->open;

    for (uint32_t i = 1; i < queue->open_count && !oldest->completion_frame; i++) {
        if (queue->open[i].completion_frame || queue->open[i].sent.frame < oldest->sent.frame)
            oldest = &queue->open[i];
    }
    close_command(shard, queue, oldest);
}

static bool make_room(struct shard *shard, struct queue *queue)
{
    if (queue->open_count < queue->capacity)
        return true;

    struct open_command *open =
        queue->capacity < QUEUE_MAX_OPEN
            ? storage_grow(shard, queue->open, &queue->capacity, sizeof *open)
            : NULL;

    if (open)
        queue->open = open;
    else if (queue->open_count)
        close_oldest(shard, queue);
    return queue->open_count < queue->capacity;
}

static bool was_answered_early(const struct queue *queue, const struct queue_event *event)
{
    for (uint64_t i = 0; i < QUEUE_STRAYS && i < queue->stray_count; i++) {
        if (queue->strays[i].id == event->command.id &&
            elapsed(queue->strays[i].time_ns, event->when.time_ns) < MIRROR_SKEW_NS)
            return true;
    }
    return false;
}

static void count_size(struct command_tally *tally, uint32_t size)
{
    if (!size)
        return;
    tally->min_size = tally->sized++ ? ROCE_MIN(tally->min_size, size) : size;
    tally->max_size = ROCE_MAX(tally->max_size, size);
    tally->size_sum += size;
}

static bool has_latency(const struct open_command *open)
{
    return open->completion_frame && !open->command.waits;
}

/* Of the command, or of its completion if it has one. */
static void tell_verdict(const struct step *step, const struct half *host,
                         const struct open_command *open)
{
    if (!step->verdict || !half_protocol(host))
        return;

    bool timed = has_latency(open);

    step->verdict->capsule = (struct roce_capsule){
        .id = open->command.id,
        .command_frame = open->completion_frame ? open->sent.frame : 0,
        .latency_ns = timed ? elapsed(open->sent.time_ns, open->split.until_ns) : ROCE_UNKNOWN,
        .network_ns = timed && !open->is_incomplete ? open->split.network_ns : ROCE_UNKNOWN,
        .after_data_ns = timed ? time_after_data(open) : ROCE_UNKNOWN,
        .status = open->status,
        .failed = open->failed,
        .kind = open->completion_frame ? ROCE_CAPSULE_COMPLETION : ROCE_CAPSULE_COMMAND,
        .operation = open->command.operation,
    };
}

static void on_command(struct step *step, struct half *host, const struct queue_event *event,
                       const struct passing *packet)
{
    struct queue *queue = storage_of(host)->queue;
    struct open_command *earlier = find_open(queue, event->command.id);
    struct open_command open = {
        .command = event->command,
        .sent = event->when,
        .split = split_begin(packet),
        .fetched_ns = ROCE_UNKNOWN,
        .expects_data =
            event->command.kind <= ROCE_COMMAND_WRITE && event->command.buffers[0].length,
        .answered_early = was_answered_early(queue, event),
    };

    if (queue->ops->on_command)
        queue->ops->on_command(queue, event, &open);
    if (!queue->has_commands)
        queue->first_ns = event->when.time_ns;
    queue->has_commands = true;
    queue->newest_ids[PARTY_HOST] = open.command.id;
    queue->tallies[open.command.kind].commands++;
    count_size(&queue->tallies[open.command.kind], open.command.length);
    tell_verdict(step, host, &open);

    /* A host reuses an ID only once it has the completion, whatever the capture shows. */
    if (earlier)
        close_command(step->shard, queue, earlier);
    if (!host->peer || !make_room(step->shard, queue))
        return;
    queue->open[queue->open_count++] = open;
    queue->depth += !open.command.waits;
    queue->max_depth = ROCE_MAX(queue->max_depth, queue->depth);
}

/* Hosts may use one key for all commands, so the address decides too. */
static bool is_transfer_of(const struct open_command *open, const struct queue_event *event)
{
    for (unsigned i = 0; i < ROCE_COMMAND_BUFFERS && !open->completion_frame; i++) {
        const struct roce_buffer *buffer = &open->command.buffers[i];

        if (buffer->key == event->transfer.key &&
            event->transfer.address - buffer->address < buffer->length)
            return true;
    }
    return false;
}

static void on_transfer(struct queue *queue, const struct queue_event *event,
                        const struct passing *packet)
{
    unsigned edges = event->transfer.edges;

    for (uint32_t i = 0; i < queue->open_count; i++) {
        struct open_command *open = &queue->open[i];

        if (!is_transfer_of(open, event))
            continue;
        open->is_incomplete |= edges == ROCE_OP_LAST && !open->split.moving;
        open->expects_data = false;
        /* Only the end of a READ comes from the host, and so has no place among the target's. */
        if (!event->place.has_position)
            open->fetched_ns = event->when.time_ns;
        split_on_service(&open->split, packet, edges, open->sent.time_ns);
        return;
    }
}

static void on_stray(struct step *step, struct half *host, const struct queue_event *event)
{
    struct queue *queue = storage_of(host)->queue;
    const struct roce_reply *reply = &event->reply;
    size_t at = queue->stray_count++ % QUEUE_STRAYS;

    queue->strays[at].id = reply->id;
    queue->strays[at].time_ns = event->when.time_ns;
    if (!half_protocol(host))
        return;
    if (step->verdict)
        step->verdict->capsule = (struct roce_capsule){
            .id = reply->id,
            .latency_ns = ROCE_UNKNOWN,
            .network_ns = ROCE_UNKNOWN,
            .after_data_ns = ROCE_UNKNOWN,
            .status = reply->status,
            .failed = reply->failed,
            .kind = ROCE_CAPSULE_UNMATCHED,
            .operation.protocol = (uint8_t)queue->ops->upper.protocol,
        };
    if (queue->ops->on_completion)
        queue->ops->on_completion(step, host, NULL, event);
}

static void count_completion(struct command_tally *tally, struct roce_command *command,
                             const struct roce_reply *reply)
{
    if (reply->has_length && !command->length)
        count_size(tally, command->length = reply->length);
    tally->completed++;
    tally->failed += reply->failed;
    if (!reply->failed)
        tally->bytes += reply->has_length ? reply->length : command->length;
}

static void on_completion(struct step *step, struct half *host, const struct queue_event *event,
                          const struct passing *packet)
{
    struct queue *queue = storage_of(host)->queue;
    struct open_command *open = find_open(queue, event->reply.id);
    bool moved_data = !event->reply.failed && (!event->reply.has_length || event->reply.length);

    queue->newest_ids[PARTY_TARGET] = event->reply.id;
    if (!open || open->completion_frame) {
        on_stray(step, host, event);
        return;
    }
    host->protocol = (uint8_t)queue->ops->upper.protocol;
    count_completion(&queue->tallies[open->command.kind], &open->command, &event->reply);
    if (queue->ops->on_completion)
        queue->ops->on_completion(step, host, open, event);
    queue->depth -= !open->command.waits;
    /* Without a latency, it counts as one that waits does. */
    open->command.waits |= event->when.time_ns < open->sent.time_ns;
    open->is_incomplete |= (open->expects_data && moved_data) || open->split.moving;
    open->completion_frame = event->when.frame;
    open->status = event->reply.status;
    open->failed = event->reply.failed;
    split_on_service(&open->split, packet, 0, open->sent.time_ns);
    tell_verdict(step, host, open);
}

static void on_send_end(struct queue *queue, const struct passing *packet)
{
    struct open_command *open = find_open(queue, queue->newest_ids[packet->sender]);

    if (open && open->split.sender == packet->sender)
        split_on_send_end(&open->split, packet);
}

static struct passing passing_of(const struct step *step, const struct half *host,
                                 enum party sender, struct place place)
{
    return (struct passing){step->shard, host->peer, &storage_of(host)->queue->wire,
                            sender,      place,      step->now_ns};
}

void queue_feed(struct step *step, struct half *host, const struct queue_event *event)
{
    struct queue *queue = storage_of(host)->queue;
    struct passing packet = passing_of(step, host, event->sender, event->place);

    packet.now_ns = event->when.time_ns;
    queue->last_ns = ROCE_MAX(queue->last_ns, event->when.time_ns);
    /* A READ or WRITE whose end the capture missed would stay under way for good. */
    if (!queue->depth)
        queue->wire.flights[PARTY_TARGET].moving = 0;
    wire_on_send(&packet, event->kind == EVENT_TRANSFER ? event->transfer.edges : 0);
    if (event->kind == EVENT_COMMAND)
        on_command(step, host, event, &packet);
    else if (event->kind == EVENT_COMPLETION)
        on_completion(step, host, event, &packet);
    else if (event->kind == EVENT_SEND_ENDS)
        on_send_end(queue, &packet);
    else
        on_transfer(queue, event, &packet);
}

void queue_on_resend(struct step *step, struct half *host, enum party sender, struct place place)
{
    struct queue *queue = storage_of(host)->queue;
    struct passing packet = passing_of(step, host, sender, place);

    wire_on_resend(&packet);
    for (struct open_command *it = queue->open; it && it < queue->open + queue->open_count; it++) {
        if (!split_on_resend(&it->split, &packet) || !it->completion_frame)
            continue;
        it->completion_frame = step->frame;
        if (it->split.position == place.position)
            tell_verdict(step, host, it);
    }
}

void queue_on_ack(struct step *step, struct half *host, enum party sender, struct place place)
{
    struct queue *queue = storage_of(host)->queue;
    struct passing ack = passing_of(step, host, sender, place);

    for (uint32_t i = queue->open_count; i-- > 0;) {
        struct open_command *open = &queue->open[i];

        if (!open->split.in_flight)
            continue;
        if (!open->completion_frame)
            split_on_ack(&open->split, &ack);
        else if (split_on_last_ack(&open->split, &ack))
            close_command(step->shard, queue, open);
    }
    wire_on_ack(&ack);
}
