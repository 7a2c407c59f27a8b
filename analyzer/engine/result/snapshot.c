/* Merging the shards into one result, and reviewing it. Nothing in the engine changes. */
#include "estimates.h"
#include "listing.h"
#include "rules/rules.h"
#include "upper/upper.h"
#include "withhold.h"

struct taking {
    const struct point *point;
    struct roce_snapshot *snapshot;
    struct finding_table findings; /* the point's, with the reviews added */
    struct digests digests;        /* likewise */
    struct capture_state state;
    struct shard shard; /* stands for all of them, at rest */
    struct review review;
    struct step step;
};

static void on_reviewed(void *context, const struct roce_event *event)
{
    struct taking *taking = context;

    const struct raised *raised = (const struct raised *)event->occurrence;
    struct roce_digest digest = roce_digest_of(
        event->occurrence, numbering_of_flow(&taking->point->numbering, event->flow));

    finding_table_add(&taking->findings, &digest, raised->first_on_connection);
    digests_add(&taking->digests, &digest);
}

static void add_census(struct census *sum, const struct census *more)
{
    for (unsigned field = 0; field < ROCE_QOS_FIELD_COUNT; field++) {
        uint64_t *senders = sum->senders[field];

        sum->usual[field] = 0;
        for (unsigned value = 0; value < ROCE_DSCP_COUNT; value++) {
            senders[value] += more->senders[field][value];
            if (senders[value] > senders[sum->usual[field]])
                sum->usual[field] = value;
        }
    }
}

static void add_shard(struct taking *taking, const struct flows *flows)
{
    struct roce_capture_counts *capture = &taking->snapshot->capture;
    struct capture_state *state = &taking->state;

    roce_capture_counts_add(capture, &flows->capture);
    roce_totals_add(&taking->snapshot->totals, &flows->shard.totals);
    for (unsigned limit = 0; limit < ROCE_LIMIT_COUNT; limit++)
        capture->over_limit[limit] += flows->shard.over_limit[limit];
    if (flows->connections)
        add_census(&state->census, &flows->census);
    state->copies = sighting_sum(state->copies, flows->copies);
    if (flows->copies.count && state->copies.frame == flows->copies.frame)
        state->first_original = flows->first_original;
}

static void list_others(const struct point *point, struct roce_snapshot *snapshot)
{
    struct other_counts others = point->others;

    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        others_merge(&others, &point->shards[shard]->tcp_ports);
    snapshot->other_row_count = others_busiest(&others, snapshot->other_rows);
}

static void add_up(struct taking *taking)
{
    const struct point *point = taking->point;
    struct roce_capture_counts *capture = &taking->snapshot->capture;

    *capture = point->capture;
    capture->mirror_drops = point->links.mirror_drops.count;
    memcpy(capture->over_limit, point->links.over_limit, sizeof capture->over_limit);
    taking->snapshot->totals.pause_frames = point->links.pause_frames;
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        add_shard(taking, point->shards[shard]);
    capture->duplicate_packets = taking->state.copies.count;
    list_others(point, taking->snapshot);
}

static void review_connection(struct taking *taking, struct half *leader)
{
    taking->review = review_of(leader, taking->review.outlet);
    add_connection_to_totals(taking->point, leader, &taking->snapshot->totals);
    rules_review_half(&taking->step, leader, &taking->state);
    if (leader->peer)
        rules_review_half(&taking->step, leader->peer, &taking->state);
}

/* Halves that have only carried CNPs, and connections that were refused. */
static void review_unlisted(struct taking *taking, const struct flows *flows)
{
    for (uint32_t slot = 0; slot < flows->halves.slots; slot++) {
        struct half *half = flows_half_at(flows, slot);

        if (half && half->leads && !half->numbered)
            review_connection(taking, half);
    }
}

static bool review_connections(struct taking *taking)
{
    struct roce_snapshot *snapshot = taking->snapshot;
    uint32_t listed_in[ROCE_SHARDS] = {0};

    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct listed *listed = &snapshot->connections->listed[i];
        const struct upper_ops *layer = upper_layer_of(listed->leader);

        prefetch_listed(snapshot, i);
        review_connection(taking, listed->leader);
        listed->findings = taking->review.findings;
        listed->severity = taking->review.severity;
        listed_in[flow_shard(half_flow(listed->leader))]++;
        if (layer && !taking->point->links.timeline.sample_rate &&
            !layer->on_snapshot(listed->leader, snapshot, i, listed->number))
            return false;
    }
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++) {
        if (listed_in[shard] < taking->point->shards[shard]->connections)
            review_unlisted(taking, taking->point->shards[shard]);
    }
    return true;
}

static void note_notifiers(struct capture_state *state, const struct flows *flows)
{
    for (uint32_t slot = 0; slot < flows->pairs.slots; slot++) {
        if (flows_pair_at(flows, slot))
            rules_note_notifiers(state, flows_pair_at(flows, slot));
    }
}

static void note_opposites(struct capture_state *state, const struct pair *pair)
{
    for (unsigned direction = 0; direction < 2; direction++) {
        for (uint64_t left = pair->paths[direction].interfaces; left; left &= left - 1)
            state->opposite[__builtin_ctzll(left)] |= pair->paths[!direction].interfaces;
    }
}

static void review_pairs(struct taking *taking, const struct flows *flows)
{
    for (uint32_t slot = 0; slot < flows->pairs.slots; slot++) {
        const struct pair *pair = flows_pair_at(flows, slot);

        if (pair)
            rules_review_pair(&taking->step, pair);
        if (pair && pair->copies &&
            pair->copies * 100 >= (pair->recent.count + pair->copies) * USUAL_COPY_PERCENT)
            taking->state.copies_are_usual = true;
        if (pair && pair_is_split(pair))
            note_opposites(&taking->state, pair);
    }
}

static struct defiance defiance_of(const struct point *point, uint32_t timer)
{
    struct defiance sum = {0};

    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++) {
        const struct roce_array *defiances = &point->shards[shard]->shard.defiances;

        if (timer >= defiances->count)
            continue;
        const struct defiance *part = (const struct defiance *)defiances->items + timer;
        sum.packets = sighting_sum(sum.packets, part->packets);
        sum.longest_ns = ROCE_MAX(sum.longest_ns, part->longest_ns);
        if (part->packets.count && sum.packets.frame == part->packets.frame)
            sum.xoff_frame = part->xoff_frame;
        sum.stretches = ROCE_MAX(sum.stretches, part->stretches);
        sum.addressed |= part->addressed;
        sum.obeyed |= part->obeyed;
    }
    /* Where most pauses end with an XON, a few that seem ignored have only had theirs missed. */
    if (sum.stretches * MISSED_XON_SHARE <=
        ((const struct pause_timer *)slab_at(&point->links.timers, timer))->row.xon)
        return (struct defiance){.obeyed = sum.obeyed};
    /* A mirror may hold several ports. If some traffic obeyed, the rest may be another port's. */
    if (sum.obeyed && !sum.addressed)
        return (struct defiance){.obeyed = true};
    return sum;
}

static struct roce_pause_row row_of(const struct taking *taking, const struct pause_timer *timer)
{
    const struct roce_capture_counts *capture = &taking->snapshot->capture;
    struct roce_pause_row row = timer->row;
    int64_t end_ns = ROCE_MAX(capture->last_ns, timer->until_ns);

    if (timer->stretch_open)
        row.longest_ns =
            ROCE_MAX(row.longest_ns, elapsed(timer->stretch.start_ns, timer->until_ns));
    if (timer->speed_missing || (withheld_figures(taking->point) & ROCE_WITHHELD_SHARES))
        row.paused_ns = row.longest_ns = ROCE_UNKNOWN;
    row.observed_ns = end_ns - capture->first_ns;
    row.direction_known = links_have_station(&taking->point->links, row.source) ||
                          taking->state.opposite[timer->stretch.interface % SET_BITS];
    return row;
}

static int by_source(const void *left, const void *right)
{
    const struct roce_pause_row *a = left;
    const struct roce_pause_row *b = right;

    if (a->source != b->source)
        return ROCE_ORDER(a->source, b->source);
    return a->priority != b->priority ? a->priority - b->priority : a->link - b->link;
}

static bool review_links(struct taking *taking)
{
    const struct links *links = &taking->point->links;
    struct roce_snapshot *snapshot = taking->snapshot;

    snapshot->pauses = allocate(links->timers.slots, sizeof *snapshot->pauses);
    snapshot->dcbx = allocate(links->dcbx_count, sizeof *snapshot->dcbx);
    if (!snapshot->pauses || !snapshot->dcbx)
        return false;
    for (uint32_t slot = 0; slot < links->timers.slots; slot++) {
        const struct pause_timer *timer = slab_at(&links->timers, slot);
        struct defiance defiance = defiance_of(taking->point, slot);
        struct roce_pause_row *row = &snapshot->pauses[snapshot->pause_count++];

        *row = row_of(taking, timer);
        row->ignored_packets = defiance.packets.count;
        if (withheld_figures(taking->point) & ROCE_WITHHELD_LATENCY)
            row->ignored_packets = row->direction_known = 0;
        rules_review_timer(&taking->step, timer, row, &defiance);
    }
    qsort(snapshot->pauses, snapshot->pause_count, sizeof *snapshot->pauses, by_source);
    snapshot->dcbx_count = links->dcbx_count;
    memcpy(snapshot->dcbx, links->dcbx, snapshot->dcbx_count * sizeof *snapshot->dcbx);
    return true;
}

/* A number can fall after its occurrence was raised. An evicted connection keeps its last one. */
static void renumber(const struct taking *taking, struct roce_occurrence *occurrence)
{
    uint32_t number = numbering_of_flow(&taking->point->numbering, occurrence->flow);

    occurrence->connection = number ? number : occurrence->connection;
}

static bool conclude_findings(struct taking *taking)
{
    struct roce_snapshot *snapshot = taking->snapshot;
    roce_finding_set withheld = withheld_findings(taking->point);

    if (!list_findings(snapshot, &taking->findings, withheld) ||
        !digests_list(&taking->digests, &taking->point->numbering, withheld, snapshot))
        return false;
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        struct roce_finding *finding = &snapshot->findings[i];

        if (finding->kind == ROCE_FINDING_LOSS_BEFORE_TAP)
            finding->worst.facts.resend.amid_trimming =
                snapshot->capture.others[ROCE_OTHER_TRIMMED];
        renumber(taking, &finding->worst);
        for (size_t j = 0; j < finding->occurrence_count; j++)
            renumber(taking, &finding->occurrences[j]);
    }
    withhold_of_snapshot(taking->point, snapshot);
    return attach_connections(snapshot);
}

static bool take(struct taking *taking)
{
    const struct point *point = taking->point;

    add_up(taking);
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        note_notifiers(&taking->state, point->shards[shard]);
    if (!list_connections(taking->snapshot, point) || !review_connections(taking))
        return false;
    for (unsigned shard = 0; shard < ROCE_SHARDS; shard++)
        review_pairs(taking, point->shards[shard]);
    if (!review_links(taking) || !conclude_samples(point, taking->snapshot))
        return false;
    rules_review_capture(&taking->step, &taking->state);
    return conclude_findings(taking);
}

struct roce_snapshot *point_snapshot(const struct point *point, enum roce_snapshot_mode mode)
{
    struct roce_snapshot *snapshot = calloc(1, sizeof *snapshot);

    if (!snapshot)
        return NULL;
    struct taking taking = {
        .point = point,
        .snapshot = snapshot,
        .state = {.links = &point->links, .counts = &snapshot->capture},
        .shard = {.current = &point->rest,
                  .timeline = &point->links.timeline,
                  .options = &point->options,
                  .listeners = point->shards[0]->shard.listeners},
        .review = {.outlet = {on_reviewed, &taking}},
    };
    taking.step = step_now(&taking.shard);
    taking.step.review = &taking.review;
    finding_table_copy(&taking.findings, &point->findings);
    digests_copy(&taking.digests, &point->digests);
    snapshot->connections = calloc(1, sizeof *snapshot->connections);
    if (snapshot->connections)
        snapshot->connections->point = point;

    bool taken = snapshot->connections && take(&taking) &&
                 (mode == ROCE_SNAPSHOT_BORROW ||
                  copy_connections(snapshot, mode == ROCE_SNAPSHOT_COPY_TRAILS));
    finding_table_destroy(&taking.findings);
    digests_destroy(&taking.digests);
    if (!taken)
        roce_snapshot_free(snapshot);
    return taken ? snapshot : NULL;
}

void roce_snapshot_free(struct roce_snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->finding_count; i++)
        free(snapshot->findings[i].connections);
    for (size_t i = 0; snapshot->trails && i < 2 * snapshot->connection_count; i++)
        free(snapshot->trails[i].samples);
    release_listing(snapshot);
    free(snapshot->copies);
    free(snapshot->trails);
    free(snapshot->digests);
    free(snapshot->findings);
    free(snapshot->pauses);
    free(snapshot->dcbx);
    free(snapshot->ports);
    free(snapshot->crossings);
    free(snapshot->queues);
    free(snapshot->channels);
    free(snapshot->bursts);
    free(snapshot);
}
