/* Matching commands with their transfers and completions. */
#include "queue.h"

#include <stdlib.h>

struct queue *queue_create(void)
{
    struct queue *queue = calloc(1, sizeof *queue);

    if (!queue)
        return NULL;
    queue->id = ROCE_UNKNOWN;
    return queue;
}

uint32_t queue_unanswered(const struct queue *queue)
{
    uint32_t count = queue->abandoned;

    for (uint32_t i = 0; i < queue->open_count; i++)
        count += !waits_by_design(&queue->open[i]) && !queue->open[i].answered_early;
    return count;
}

/* They stay in the count of open commands, but will not be completed or reported any more. */
void queue_drop_open(struct shard *shard, struct queue *queue)
{
    queue->abandoned = queue_unanswered(queue);
    shard->storage_bytes -= queue->capacity * sizeof *queue->open;
    free(queue->open);
    queue->open = NULL;
    queue->open_count = queue->capacity = queue->event_requests = 0;
}

void queue_destroy(struct shard *shard, struct queue *queue)
{
    if (!queue)
        return;
    queue_drop_open(shard, queue);
    for (unsigned kind = 0; kind < ROCE_NVME_CLASS_COUNT; kind++) {
        for (unsigned span = 0; span < ROCE_NVME_SPAN_COUNT; span++)
            samples_destroy(&queue->tallies[kind].times[span]);
    }
    free(queue);
}

static struct open_command *find_open(const struct queue *queue, uint16_t id)
{
    for (uint32_t i = 0; i < queue->open_count; i++) {
        if (queue->open[i].command.id == id)
            return &queue->open[i];
    }
    return NULL;
}

static void close_command(struct queue *queue, struct open_command *open)
{
    queue->event_requests -= waits_by_design(open);
    *open = queue->open[--queue->open_count];
}

static void close_oldest(struct queue *queue)
{
    struct open_command *oldest = queue->open;

    for (uint32_t i = 1; i < queue->open_count; i++)
        oldest = queue->open[i].sent.frame < oldest->sent.frame ? &queue->open[i] : oldest;
    close_command(queue, oldest);
}

static bool make_room(struct shard *shard, struct queue *queue)
{
    if (queue->open_count < queue->capacity)
        return true;

    struct open_command *open = queue->capacity < QUEUE_MAX_OPEN
                                    ? nvme_grow(shard, queue->open, &queue->capacity, sizeof *open)
                                    : NULL;

    if (open)
        queue->open = open;
    else if (queue->open_count)
        close_oldest(queue);
    return queue->open_count < queue->capacity;
}

static struct command_tally *tally_of(struct queue *queue, const struct open_command *open)
{
    uint8_t opcode = open->command.opcode;

    if (open->admin || opcode == ROCE_NVME_OP_FABRICS)
        return &queue->tallies[ROCE_NVME_ADMIN];
    return &queue->tallies[opcode == ROCE_NVME_OP_READ    ? ROCE_NVME_READ
                           : opcode == ROCE_NVME_OP_WRITE ? ROCE_NVME_WRITE
                                                          : ROCE_NVME_OTHER];
}

static void learn_role(struct queue *queue, const struct roce_nvme_command *command)
{
    if (command->connects)
        queue->id = command->queue;
    if (command->connects || queue->role == ROCE_NVME_EITHER)
        queue->role = command->role;
    if (queue->role == ROCE_NVME_ADMIN_QUEUE)
        queue->id = 0;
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

static void count_command(struct command_tally *tally, uint32_t size)
{
    tally->commands++;
    if (!size)
        return;
    tally->min_size = tally->sized++ ? ROCE_MIN(tally->min_size, size) : size;
    tally->max_size = ROCE_MAX(tally->max_size, size);
    tally->size_sum += size;
}

static void tell_verdict(const struct step *step, const struct half *host,
                         const struct open_command *open, struct roce_capsule capsule)
{
    if (!step->verdict || !host->protocol)
        return;
    if (open) {
        capsule.opcode = open->command.opcode;
        capsule.fabrics_type = open->command.fabrics_type;
        capsule.admin = open->admin;
    }
    step->verdict->capsule = capsule;
}

static void on_command(struct step *step, struct half *host, const struct queue_event *event)
{
    struct queue *queue = nvme_of(host)->queue;
    const struct roce_nvme_command *command = &event->command;
    struct open_command *earlier = find_open(queue, command->id);

    learn_role(queue, command);

    /* What shows no role is most often Identify or Get Log Page for one namespace. */
    struct open_command open = {
        .command = *command,
        .sent = event->when,
        .arrived_ns = event->when.time_ns,
        .admin = queue->role == ROCE_NVME_ADMIN_QUEUE ||
                 (queue->role == ROCE_NVME_EITHER &&
                  (command->opcode == ROCE_NVME_OP_READ ||
                   !roce_nvme_command_name(command->opcode, command->fabrics_type, false))),
        .answered_early = was_answered_early(queue, event),
    };

    if (!queue->has_commands)
        queue->first_ns = event->when.time_ns;
    queue->has_commands = true;
    queue->newest_id = command->id;
    count_command(tally_of(queue, &open), command->length);
    tell_verdict(step, host, &open,
                 (struct roce_capsule){ROCE_UNKNOWN, command->id, .kind = ROCE_CAPSULE_COMMAND});

    /* A host reuses an ID only after its completion, so the capture has missed that. */
    if (earlier)
        close_command(queue, earlier);
    if (!host->peer || !make_room(step->shard, queue))
        return;
    queue->open[queue->open_count++] = open;
    queue->event_requests += waits_by_design(&open);
    queue->max_depth = ROCE_MAX(queue->max_depth, queue->open_count - queue->event_requests);
}

/* Until the target acts on a command, there is no telling that an earlier copy arrived. */
void queue_note_arrival(struct queue *queue, uint16_t id, int64_t now_ns)
{
    struct open_command *open = find_open(queue, id);

    if (open && !open->has_data)
        open->arrived_ns = ROCE_MAX(open->arrived_ns, now_ns);
}

/* Hosts may use one key for all commands, so the address decides too. */
static void on_transfer(struct queue *queue, const struct queue_event *event)
{
    for (uint32_t i = 0; i < queue->open_count; i++) {
        struct open_command *open = &queue->open[i];
        const struct roce_nvme_command *command = &open->command;

        if (command->key != event->transfer.key || !command->keyed ||
            event->transfer.address - command->address >= command->length)
            continue;
        if (!open->has_data && !(event->transfer.edges & ROCE_OP_FIRST))
            return;
        if (!open->has_data)
            open->first_data_ns = event->when.time_ns;
        open->last_data_ns = event->when.time_ns;
        open->has_data = true;
        open->data_ended = event->transfer.edges & ROCE_OP_LAST;
        return;
    }
}

static void add_times(struct shard *shard, struct command_tally *tally,
                      const struct open_command *open, int64_t latency)
{
    int64_t transfer = elapsed(open->sent.time_ns, open->arrived_ns) +
                       elapsed(open->first_data_ns, open->last_data_ns);
    bool stored = samples_add(&tally->times[ROCE_NVME_LATENCY], latency);

    transfer = ROCE_MIN(transfer, latency);
    /* Data that the capture missed would pass for waiting. */
    if (open->data_ended || !open->command.keyed || !open->command.length) {
        stored &= samples_add(&tally->times[ROCE_NVME_WAIT], latency - transfer);
        stored &= samples_add(&tally->times[ROCE_NVME_TRANSFER], transfer);
    }
    shard_check(shard, stored);
}

static void on_stray(struct step *step, struct half *host, const struct queue_event *event)
{
    struct queue *queue = nvme_of(host)->queue;
    const struct roce_nvme_completion *completion = &event->completion;
    size_t at = queue->stray_count++ % QUEUE_STRAYS;

    queue->strays[at].id = completion->id;
    queue->strays[at].time_ns = event->when.time_ns;
    tell_verdict(step, host, NULL,
                 (struct roce_capsule){ROCE_UNKNOWN, completion->id, completion->status,
                                       .kind = ROCE_CAPSULE_UNMATCHED});
    if (host->protocol)
        check_completion(step, host, NULL, event);
}

static void on_completion(struct step *step, struct half *host, const struct queue_event *event)
{
    struct queue *queue = nvme_of(host)->queue;
    const struct roce_nvme_completion *completion = &event->completion;
    struct open_command *open = find_open(queue, completion->id);

    if (!open) {
        on_stray(step, host, event);
        return;
    }

    struct command_tally *tally = tally_of(queue, open);
    int64_t latency = event->when.time_ns < open->sent.time_ns || waits_by_design(open)
                          ? ROCE_UNKNOWN
                          : elapsed(open->sent.time_ns, event->when.time_ns);

    host->protocol = ROCE_PROTOCOL_NVME;
    if (queue->id == ROCE_UNKNOWN && completion->queue) {
        queue->id = completion->queue;
        queue->role = ROCE_NVME_IO_QUEUE;
    }
    tally->completed++;
    tally->failed += completion->status != 0;
    tally->bytes += completion->status ? 0 : open->command.length;
    if (latency >= 0) {
        add_times(step->shard, tally, open, latency);
        add_time(&queue->open_ns, latency);
    }
    tell_verdict(step, host, open,
                 (struct roce_capsule){latency, completion->id, completion->status,
                                       .kind = ROCE_CAPSULE_COMPLETION});
    check_completion(step, host, open, event);
    close_command(queue, open);
}

void queue_feed(struct step *step, struct half *host, const struct queue_event *event)
{
    struct queue *queue = nvme_of(host)->queue;

    queue->last_ns = ROCE_MAX(queue->last_ns, event->when.time_ns);
    if (event->kind == EVENT_COMMAND)
        on_command(step, host, event);
    else if (event->kind == EVENT_COMMAND_ENDS)
        queue_note_arrival(queue, queue->newest_id, event->when.time_ns);
    else if (event->kind == EVENT_COMPLETION)
        on_completion(step, host, event);
    else
        on_transfer(queue, event);
}
