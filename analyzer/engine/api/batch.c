/* The four stages of a batch. */
#include "state.h"
#include "strict/strict.h"

/* A packet can open two halves: a CM reply does, and so does the ACK that reveals a new run. */
#define CONNECTIONS_PER_PACKET 2

struct posted {
    struct roce_event event;
    uint32_t index; /* of the frame */
};

static void post(void *context, const struct roce_event *event)
{
    struct outbox *outbox = context;
    struct posted posted = {*event, outbox->shard->current->index};
    bool is_occurrence = event->kind == ROCE_EVENT_OCCURRENCE;

    if ((outbox->events.count == outbox->events.capacity &&
         !roce_array_grow(&outbox->events, sizeof posted)) ||
        (is_occurrence &&
         !roce_array_add(&outbox->raised, event->occurrence, sizeof(struct raised))))
        return;
    roce_array_add(&outbox->events, &posted, sizeof posted);
    outbox->batch->has_events[posted.index] = true;
}

struct roce_engine_batch *batch_new(struct roce_engine *engine, size_t capacity)
{
    struct roce_engine_batch *batch = calloc(1, sizeof *batch);
    bool detailed = capacity == 1 || (engine->wanted & ROCE_EVENT_BIT(ROCE_EVENT_PACKET));

    if (!batch)
        return NULL;
    batch->engine = engine;
    sorted_frames_init(&batch->sorted, engine->point.options.hash_seed);
    batch->sorted.counts = &batch->counts;
    batch->sorted.shards = malloc(capacity);
    batch->has_events = calloc(capacity, 1);
    batch->source.decoded_at = batch->sorted.decoded_at = malloc(capacity * sizeof(uint16_t));
    batch->source.passages = batch->sorted.passages = malloc(sizeof(struct passages));
    if (detailed) {
        batch->sorted.events = calloc(capacity, sizeof *batch->sorted.events);
        batch->source.verdicts = calloc(capacity, sizeof *batch->source.verdicts);
    }
    for (unsigned i = 0; i < ROCE_COUNT(batch->outboxes); i++) {
        batch->outboxes[i].batch = batch;
        batch->outboxes[i].shard =
            i == LINK_OUTBOX ? &engine->point.link_shard : &engine->point.shards[i]->shard;
    }
    if (batch->sorted.shards && batch->has_events && batch->sorted.decoded_at &&
        batch->sorted.passages && (!detailed || (batch->sorted.events && batch->source.verdicts)))
        return batch;
    roce_engine_batch_free(batch);
    return NULL;
}

struct roce_engine_batch *roce_engine_batch_new(struct roce_engine *engine)
{
    return batch_new(engine, ROCE_ENGINE_BATCH_MAX);
}

void roce_engine_batch_free(struct roce_engine_batch *batch)
{
    if (!batch)
        return;
    for (unsigned i = 0; i < ROCE_COUNT(batch->outboxes); i++) {
        free(batch->outboxes[i].events.items);
        free(batch->outboxes[i].raised.items);
    }
    sorted_frames_destroy(&batch->sorted);
    free(batch->sorted.shards);
    free(batch->sorted.events);
    free(batch->source.verdicts);
    free(batch->has_events);
    free(batch->sorted.decoded_at);
    free(batch->sorted.passages);
    free(batch->changes.items);
    free(batch);
}

/* Copied, since GCC clears a literal of this size with `rep stos`, which is slow to start. */
static const struct roce_verdict no_verdict = {
    .source_qp = ROCE_UNKNOWN,
    .priority = ROCE_UNKNOWN,
    .relative_psn = ROCE_UNKNOWN,
    .message = ROCE_UNKNOWN,
    .bytes_in_flight = ROCE_UNKNOWN,
    .latency_ns = ROCE_UNKNOWN,
    .pause_ns = ROCE_UNKNOWN,
};

void batch_clear_verdicts(struct roce_engine_batch *batch)
{
    struct roce_verdict *verdicts = batch->source.verdicts;

    for (size_t i = 0; verdicts && i < batch->count; i++) {
        memcpy(&verdicts[i], &no_verdict, sizeof no_verdict);
        verdicts[i].flags = batch->sorted.events[i].malformed ? ROCE_VERDICT_MALFORMED : 0;
    }
}

void roce_engine_prepare(struct roce_engine_batch *batch, const struct roce_decode_options *options,
                         const struct roce_frame *frames, size_t count)
{
    batch->count = count;
    prepare_frames(&batch->sorted, options, frames, count);
    batch->source.frames = frames;
    batch->source.decoded = batch->sorted.decoded.items;
    batch_clear_verdicts(batch);
}

static void move_rest_to(struct point *point, const struct roce_engine_batch *batch, size_t index)
{
    point->rest.time_ns = batch->source.frames[index].time_ns;
    point->rest.frame = batch->source.frames[index].number;
    point->rest.index = (uint16_t)index;
}

/* Puts the last values in front of a batch's, and keeps the last of all for the next batch. */
static void roll(void *last, void *values, size_t count, size_t size)
{
    memcpy(values, last, PASSAGES_KEPT * size);
    memcpy(last, (char *)values + count * size, PASSAGES_KEPT * size);
}

static void pass_on(struct last_passages *last, struct passages *passages, size_t count)
{
    roll(last->lengths, passages->lengths, count, sizeof *last->lengths);
    roll(last->times_ns, passages->times_ns, count, sizeof *last->times_ns);
    for (unsigned side = 0; side < ROCE_COUNT(last->stations); side++)
        roll(last->stations[side], passages->stations[side], count, sizeof **last->stations);
}

/* Returns how many frames came before the batch. */
static uint64_t enter_links(struct roce_engine_batch *batch)
{
    struct point *point = &batch->engine->point;
    uint64_t before = point->capture.packets;

    if (!before && batch->count)
        point->links.timeline.start_ns = batch->source.frames[0].time_ns;
    point->links.out_of_memory |= batch->sorted.out_of_memory;
    roce_capture_counts_add(&point->capture, &batch->counts);
    pass_on(&batch->engine->passages, batch->sorted.passages, batch->count);
    return before;
}

static void follow_note(struct roce_engine_batch *batch, const struct link_note *note,
                        uint64_t before)
{
    struct links *links = &batch->engine->point.links;
    const struct roce_frame *frame = &batch->source.frames[note->index];

    if (note->kind == NOTE_STATION) {
        links_note_station(links, frame->interface, note->mac);
    } else if (note->kind == NOTE_MIRROR_RUN) {
        links_on_mirror_run(links, frame, before + note->index, note->run);
    } else if (note->kind == NOTE_OTHER) {
        others_count(&batch->engine->point.others, note->other, note->other_number);
    } else if (note->kind == NOTE_SFLOW) {
        batch_take_sflow(batch, &batch->source.decoded[note->decoded]);
    } else if (note->kind == NOTE_WRECK) {
        struct step step = step_now(&batch->engine->point.link_shard);

        if (step_is_strict(&step))
            strict_on_wreck(&step, &batch->source.decoded[note->decoded]);
    } else if (note->kind == NOTE_LLDP) {
        links_on_lldp(links, &batch->source.decoded[note->decoded]);
    } else {
        links_on_pause(links, &batch->source.decoded[note->decoded],
                       batch->source.verdicts ? &batch->source.verdicts[note->index] : NULL);
    }
}

bool roce_engine_follow_links(struct roce_engine_batch *batch)
{
    struct roce_engine *engine = batch->engine;
    struct point *point = &engine->point;
    const struct link_note *notes = batch->sorted.notes.items;
    int64_t most_new = CONNECTIONS_PER_PACKET * (int64_t)batch->count;
    struct outlet direct = point->link_shard.outlet;

    if (batch->sorted.has_sflow ||
        atomic_load(&engine->connections_at_most) + most_new >= point->options.max_connections)
        return false;
    atomic_fetch_add(&engine->connections_at_most, most_new);

    uint64_t before = enter_links(batch);
    batch->timeline = point->links.timeline;
    batch->changes.count = 0;
    point->links.changes = &batch->changes;
    point->link_shard.outlet = (struct outlet){post, &batch->outboxes[LINK_OUTBOX]};
    struct timeline_change sampled = batch_probe(batch);
    for (size_t i = 0; i < batch->sorted.notes.count; i++) {
        move_rest_to(point, batch, notes[i].index);
        batch_apply_probe(batch, &sampled, point->rest.frame);
        follow_note(batch, &notes[i], before);
    }
    batch_apply_probe(batch, &sampled, UINT64_MAX);
    point->link_shard.outlet = direct;
    point->links.changes = NULL;
    if (batch->count)
        move_rest_to(point, batch, batch->count - 1);
    return true;
}

/* The shard takes a copy of the timeline, and brings that up to date between its packets. */
static void run_between_changes(struct roce_engine_batch *batch, struct flows *flows,
                                const struct prepared *packets, size_t count)
{
    const struct timeline_change *change = batch->changes.items;
    const struct timeline_change *end = change + batch->changes.count;
    struct timeline timeline = batch->timeline;

    flows->shard.timeline = &timeline;
    for (size_t first = 0, after = 0; first < count; first = after) {
        for (; change < end && change->frame <= packets[first].frame; change++)
            timeline_apply(&timeline, change);
        after = change == end ? count : first + 1;
        while (after < count && packets[after].frame < change->frame)
            after++;
        flows_run(flows, &batch->source, packets + first, after - first);
    }
    flows->shard.timeline = &batch->timeline;
}

void roce_engine_analyse(struct roce_engine_batch *batch, unsigned shard)
{
    struct point *point = &batch->engine->point;
    struct flows *flows = point->shards[shard];
    const struct roce_array *packets = &batch->sorted.packets[shard];
    struct outbox *outbox = &batch->outboxes[shard];

    if (!packets->count)
        return;
    struct outlet direct = flows->shard.outlet;
    int64_t before = flows->connections;

    flows->make_room = NULL;
    flows->shard.outlet = (struct outlet){post, outbox};
    flows->shard.timeline = &batch->timeline;
    if (batch->changes.count)
        run_between_changes(batch, flows, packets->items, packets->count);
    else
        flows_run(flows, &batch->source, packets->items, packets->count);
    flows->shard.timeline = &point->links.timeline;
    flows->shard.outlet = direct;
    flows->make_room = point_make_room;
    outbox->new_connections = flows->connections - before;
}

static void deliver_posted(struct point *point, struct outbox *outbox, size_t index)
{
    struct posted *posted = outbox->events.items;
    const struct raised *raised = outbox->raised.items;

    while (outbox->delivered < outbox->events.count && posted[outbox->delivered].index == index) {
        struct roce_event *event = &posted[outbox->delivered++].event;

        if (event->kind == ROCE_EVENT_OCCURRENCE)
            event->occurrence = &raised[outbox->raised_delivered++].occurrence;
        point_deliver(point, event);
    }
}

static void deliver_events_of(struct roce_engine_batch *batch, size_t index)
{
    uint8_t shard = batch->sorted.shards[index];

    batch->has_events[index] = false;
    deliver_posted(&batch->engine->point, &batch->outboxes[shard == NO_SHARD ? LINK_OUTBOX : shard],
                   index);
}

static inline void deliver_packet(const struct roce_engine_batch *batch, size_t index)
{
    const struct roce_frame *frame = &batch->source.frames[index];
    struct roce_event event;

    event.kind = ROCE_EVENT_PACKET;
    event.frame = frame->number;
    event.time_ns = frame->time_ns;
    event.flow = batch->source.verdicts[index].flow;
    event.packet = batch->sorted.events[index];
    event.packet.frame = frame;
    event.packet.verdict = &batch->source.verdicts[index];
    point_tell_subscribers(&batch->engine->point, &event);
}

static bool wants_packets(const struct roce_engine_batch *batch)
{
    return batch->source.verdicts && (batch->engine->wanted & ROCE_EVENT_BIT(ROCE_EVENT_PACKET));
}

void roce_engine_deliver(struct roce_engine_batch *batch)
{
    const uint8_t *marks = batch->has_events;
    int64_t unused = CONNECTIONS_PER_PACKET * (int64_t)batch->count;

    for (size_t i = 0; wants_packets(batch) && i < batch->count; i++) {
        if (marks[i])
            deliver_events_of(batch, i);
        deliver_packet(batch, i);
    }
    for (const uint8_t *mark = marks;
         (mark = memchr(mark, true, batch->count - (size_t)(mark - marks)));)
        deliver_events_of(batch, (size_t)(mark - marks));

    for (unsigned i = 0; i < ROCE_COUNT(batch->outboxes); i++) {
        struct outbox *outbox = &batch->outboxes[i];

        unused -= outbox->new_connections;
        batch->engine->point.numbering.out_of_memory |=
            outbox->events.out_of_memory || outbox->raised.out_of_memory;
        outbox->new_connections = 0;
        outbox->events.count = outbox->raised.count = 0;
        outbox->delivered = outbox->raised_delivered = 0;
    }
    atomic_fetch_sub(&batch->engine->connections_at_most, unused);
}

void batch_feed_in_order(struct roce_engine_batch *batch)
{
    struct point *point = &batch->engine->point;
    const struct link_note *notes = batch->sorted.notes.items;
    uint64_t before = enter_links(batch);
    uint16_t taken[ROCE_SHARDS] = {0};
    struct timeline_change sampled = batch_probe(batch);

    for (size_t i = 0, note = 0; i < batch->count; i++) {
        uint8_t shard = batch->sorted.shards[i];

        move_rest_to(point, batch, i);
        batch_apply_probe(batch, &sampled, point->rest.frame);
        for (; note < batch->sorted.notes.count && notes[note].index == i; note++)
            follow_note(batch, &notes[note], before);
        if (shard != NO_SHARD)
            flows_run(point->shards[shard], &batch->source,
                      (const struct prepared *)batch->sorted.packets[shard].items + taken[shard]++,
                      1);
        if (wants_packets(batch))
            deliver_packet(batch, i);
    }
    engine_recount(batch->engine);
}

void roce_engine_feed_alone(struct roce_engine_batch *batch)
{
    if (!roce_engine_follow_links(batch)) {
        batch_feed_in_order(batch);
        return;
    }
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        roce_engine_analyse(batch, shard);
    roce_engine_deliver(batch);
}
