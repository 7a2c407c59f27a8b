#include <stdlib.h>

#include "findings/rules.h"
#include "state.h"
#include "view/view.h"

#define LIST_LEAD ((size_t)4)

struct listed {
    uint32_t number;
    uint32_t slot;
    uint32_t peer_slot; /* its own, without a peer */
};

struct roce_connection_list {
    struct ledger ledger; /* the engine's, with the surveys added */
    struct listed *listed;
    struct roce_connection *copies; /* for ROCE_SNAPSHOT_COPY */
};

/* Never NULL for no items, so that NULL always means failure. */
static void *allocate(size_t count, size_t size)
{
    return calloc(count ? count : 1, size);
}

static int by_number(const void *left, const void *right)
{
    const struct listed *a = left;
    const struct listed *b = right;

    return (a->number > b->number) - (a->number < b->number);
}

static bool list_connections(struct roce_snapshot *snapshot, const struct roce_engine *engine)
{
    const struct halves *halves = &engine->halves;
    struct listed *listed = allocate(halves->connections, sizeof *listed);
    size_t count = 0;
    bool sorted = true;

    snapshot->connections->listed = listed;
    if (!listed)
        return false;
    for (uint32_t slot = 0; slot < halves->slab.slots; slot++) {
        const struct half *half = half_at(halves, slot);

        halves_prefetch(halves, slot);
        if (half && half->leads)
            view_add_to_totals(half, &snapshot->totals);
        if (!half_is_listed(half))
            continue;
        listed[count] = (struct listed){numbering_number(&halves->numbering, half->ticket), slot,
                                        half->peer ? half->peer->slot : slot};
        sorted &= !count || listed[count - 1].number < listed[count].number;
        count++;
    }
    if (!sorted)
        qsort(listed, count, sizeof *listed, by_number);
    snapshot->connection_count = count;
    return true;
}

static bool list_queues(struct roce_snapshot *snapshot, const struct roce_engine *engine)
{
    const struct listed *listed = snapshot->connections->listed;

    snapshot->nvme = allocate(engine->storage.queues, sizeof *snapshot->nvme);
    for (size_t i = 0; snapshot->nvme && i < snapshot->connection_count &&
                       snapshot->nvme_count < engine->storage.queues;
         i++) {
        struct roce_nvme_queue *queue = &snapshot->nvme[snapshot->nvme_count];

        queue->index = i;
        queue->connection = listed[i].number;
        snapshot->nvme_count += storage_view(half_at(&engine->halves, listed[i].slot), queue);
    }
    return snapshot->nvme != NULL;
}

static int by_source(const void *left, const void *right)
{
    const struct roce_pause_row *a = left;
    const struct roce_pause_row *b = right;

    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return a->priority - b->priority;
}

static bool list_link_state(struct roce_snapshot *snapshot, const struct roce_engine *engine)
{
    const struct slab *timers = &engine->pauses.timers;

    snapshot->pauses = allocate(timers->slots, sizeof *snapshot->pauses);
    snapshot->dcbx = allocate(engine->dcbx.count, sizeof *snapshot->dcbx);
    if (!snapshot->pauses || !snapshot->dcbx)
        return false;
    for (uint32_t slot = 0; slot < timers->slots; slot++)
        snapshot->pauses[snapshot->pause_count++] = pauses_row(engine, slab_at(timers, slot));
    qsort(snapshot->pauses, snapshot->pause_count, sizeof *snapshot->pauses, by_source);
    snapshot->dcbx_count = engine->dcbx.count;
    memcpy(snapshot->dcbx, engine->dcbx.rows, snapshot->dcbx_count * sizeof *snapshot->dcbx);
    return true;
}

/* A half can be marked for a finding that then has too little evidence to be raised. */
static void drop_idle_marks(struct ledger *ledger)
{
    roce_finding_set raised = {0};

    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        if (ledger->tallies[kind])
            roce_findings_add(&raised, kind);
    for (uint32_t slot = 0; slot < ledger->capacity; slot++) {
        struct mark *mark = &ledger->marks[slot];
        enum roce_severity highest = ROCE_SEVERITY_NONE;

        if (!roce_findings_any(roce_findings_without(mark->kinds, raised)))
            continue;
        mark->kinds = roce_findings_common(mark->kinds, raised);
        ROCE_FOR_EACH_KIND(kind, mark->kinds)
            highest = ROCE_MAX(highest, ledger->tallies[kind]->finding.severity);
        mark->severity = ROCE_MIN(mark->severity, highest);
    }
}

static roce_finding_set kinds_at(const struct roce_connection_list *list, size_t index)
{
    const struct listed *listed = &list->listed[index];
    roce_finding_set kinds = list->ledger.marks[listed->slot].kinds;

    roce_findings_merge(&kinds, list->ledger.marks[listed->peer_slot].kinds);
    return kinds;
}

/* Two passes over the connections, however many findings there are: to count, and to fill. */
static bool attach_connections(struct roce_snapshot *snapshot)
{
    struct roce_finding *by_kind[ROCE_FINDING_KIND_COUNT] = {0};
    size_t counts[ROCE_FINDING_KIND_COUNT] = {0};

    for (size_t i = 0; i < snapshot->connection_count; i++) {
        roce_finding_set kinds = kinds_at(snapshot->connections, i);

        ROCE_FOR_EACH_KIND(kind, kinds)
            counts[kind]++;
    }
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        struct roce_finding *finding = &snapshot->findings[i];

        finding->connections = allocate(counts[finding->kind], sizeof *finding->connections);
        if (!finding->connections)
            return false;
        by_kind[finding->kind] = finding;
    }
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        roce_finding_set kinds = kinds_at(snapshot->connections, i);

        ROCE_FOR_EACH_KIND(kind, kinds) {
            struct roce_finding *finding = by_kind[kind];

            if (finding)
                finding->connections[finding->connection_count++] =
                    snapshot->connections->listed[i].number;
        }
    }
    return true;
}

static void add_frame(struct roce_finding *finding, uint64_t frame)
{
    size_t at = 0;

    while (at < finding->frame_count && finding->frames[at] < frame)
        at++;
    if (at == ROCE_FINDING_FRAMES || (at < finding->frame_count && finding->frames[at] == frame))
        return;
    finding->frame_count = ROCE_MIN(finding->frame_count + 1, ROCE_FINDING_FRAMES);
    memmove(&finding->frames[at + 1], &finding->frames[at],
            (finding->frame_count - at - 1) * sizeof frame);
    finding->frames[at] = frame;
}

static void complete_finding(const struct ledger *ledger, struct roce_finding *finding)
{
    for (size_t i = 0; i < finding->occurrence_count; i++) {
        struct roce_occurrence *occurrence = &finding->occurrences[i];
        uint32_t number = roce_engine_connection_number(ledger->engine, occurrence->flow);

        occurrence->connection = number ? number : occurrence->connection;
        for (unsigned j = 0; j < ROCE_OCCURRENCE_FRAMES && occurrence->frames[j]; j++)
            add_frame(finding, occurrence->frames[j]);
    }
    finding->spread = tally_spread(ledger->tallies[finding->kind]);
    finding->connection_total = ROCE_MAX(finding->connection_total, finding->connection_count);
}

static bool list_findings(struct roce_snapshot *snapshot)
{
    struct ledger *ledger = &snapshot->connections->ledger;
    size_t count = 0;

    survey_everything(ledger);
    drop_idle_marks(ledger);
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        count += ledger->tallies[kind] != NULL;
    snapshot->findings = allocate(count, sizeof *snapshot->findings);
    if (!snapshot->findings || ledger->out_of_memory)
        return false;
    for (unsigned severity = ROCE_SEVERITY_ERROR; severity > ROCE_SEVERITY_NONE; severity--) {
        for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
            if (ledger->tallies[kind] && ledger->tallies[kind]->finding.severity == severity)
                snapshot->findings[snapshot->finding_count++] = ledger->tallies[kind]->finding;
        }
    }
    if (!attach_connections(snapshot))
        return false;
    for (size_t i = 0; i < snapshot->finding_count; i++)
        complete_finding(ledger, &snapshot->findings[i]);
    return true;
}

static bool copy_connections(struct roce_snapshot *snapshot)
{
    struct roce_connection *copies = allocate(snapshot->connection_count, sizeof *copies);

    for (size_t i = 0; copies && i < snapshot->connection_count; i++)
        roce_snapshot_connection(snapshot, i, &copies[i]);
    snapshot->connections->copies = copies;
    return copies != NULL;
}

struct roce_snapshot *roce_snapshot_take(const struct roce_engine *engine,
                                         enum roce_snapshot_mode mode)
{
    struct roce_snapshot *snapshot = calloc(1, sizeof *snapshot);

    if (!snapshot)
        return NULL;
    snapshot->capture = engine->capture;
    snapshot->totals = engine->totals;
    snapshot->connections = calloc(1, sizeof *snapshot->connections);
    if (snapshot->connections && ledger_copy(&snapshot->connections->ledger, &engine->ledger) &&
        list_connections(snapshot, engine) && list_link_state(snapshot, engine) &&
        list_queues(snapshot, engine) && list_findings(snapshot) &&
        (mode == ROCE_SNAPSHOT_BORROW || copy_connections(snapshot)))
        return snapshot;
    roce_snapshot_free(snapshot);
    return NULL;
}

/* Reports go through the connections in turn. */
static void prefetch_after(const struct roce_snapshot *snapshot, size_t index)
{
    const struct roce_connection_list *list = snapshot->connections;
    const struct slab *slab = &list->ledger.engine->halves.slab;

    if (index + 2 * LIST_LEAD >= snapshot->connection_count)
        return;

    const struct listed *later = &list->listed[index + 2 * LIST_LEAD];
    const struct half *soon = slab_at(slab, list->listed[index + LIST_LEAD].slot);

    roce_prefetch_range(slab_at(slab, later->slot), offsetof(struct half, by_hosts));
    roce_prefetch_range(slab_at(slab, later->peer_slot), offsetof(struct half, by_hosts));
    samples_prefetch(&soon->tracker.latency[ROCE_LATENCY_ACK]);
}

void roce_snapshot_connection(const struct roce_snapshot *snapshot, size_t index,
                              struct roce_connection *connection)
{
    const struct roce_connection_list *list = snapshot->connections;

    if (list->copies) {
        *connection = list->copies[index];
        return;
    }

    const struct halves *halves = &list->ledger.engine->halves;

    prefetch_after(snapshot, index);
    view_connection(&list->ledger, half_at(halves, list->listed[index].slot), connection);
}

void roce_snapshot_free(struct roce_snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->finding_count; i++)
        free(snapshot->findings[i].connections);
    if (snapshot->connections) {
        ledger_destroy(&snapshot->connections->ledger);
        free(snapshot->connections->listed);
        free(snapshot->connections->copies);
    }
    free(snapshot->connections);
    free(snapshot->findings);
    free(snapshot->pauses);
    free(snapshot->dcbx);
    free(snapshot->nvme);
    free(snapshot);
}
