#include "assemble.h"

/* A check returns what is wrong, or NULL. */
typedef const char *point_check(struct roce_summary_point *point);

static int by_number(const void *number, const void *connection)
{
    return ROCE_ORDER(*(const uint32_t *)number,
                      ((const struct roce_connection *)connection)->number);
}

static const struct roce_connection *connection_of(const struct roce_snapshot *snapshot,
                                                   uint32_t number)
{
    return bsearch(&number, snapshot->copies, snapshot->connection_count, sizeof *snapshot->copies,
                   by_number);
}

static const char *check_names(struct roce_summary_point *point)
{
    for (size_t i = 0; i < point->inputs.file_count; i++) {
        if (!point->inputs.files[i].name)
            return "a file has no name";
    }
    return point->point.name ? NULL : "a point has no name";
}

static const char *check_capture(struct roce_summary_point *point)
{
    const struct roce_snapshot *snapshot = point->point.snapshot;
    const struct roce_capture_counts *capture = &snapshot->capture;

    if (capture->first_ns > capture->last_ns)
        return "the capture ends before it begins";
    if (capture->first_ns == ROCE_UNKNOWN && (snapshot->connection_count || snapshot->pause_count))
        return "the capture has traffic and no beginning";
    return NULL;
}

static const char *check_pauses(struct roce_summary_point *point)
{
    const struct roce_snapshot *snapshot = point->point.snapshot;

    for (size_t i = 1; i < snapshot->pause_count; i++) {
        if (snapshot->pauses[i].source < snapshot->pauses[i - 1].source)
            return "the pauses are not in the order of their senders";
    }
    return NULL;
}

static bool is_of_kind(const struct roce_occurrence *occurrence, enum roce_finding_kind kind)
{
    return occurrence->kind == kind && occurrence->severity != ROCE_SEVERITY_NONE;
}

static const char *check_findings(struct roce_summary_point *point)
{
    const struct roce_snapshot *snapshot = point->point.snapshot;
    roce_finding_set seen = {0};

    for (size_t i = 0; i < snapshot->finding_count; i++) {
        const struct roce_finding *finding = &snapshot->findings[i];
        bool agree = is_of_kind(&finding->worst, finding->kind);

        for (size_t j = 0; j < finding->occurrence_count; j++)
            agree &= is_of_kind(&finding->occurrences[j], finding->kind);
        if (!agree || finding->severity == ROCE_SEVERITY_NONE ||
            finding->occurrence_count > finding->occurrence_total)
            return "a finding does not fit its occurrences";
        if (roce_findings_have(seen, finding->kind))
            return "a finding is listed twice";
        roce_findings_add(&seen, finding->kind);
    }
    return NULL;
}

static const char *check_connections(struct roce_summary_point *point)
{
    const struct roce_snapshot *snapshot = point->point.snapshot;

    for (size_t i = 0; i < snapshot->connection_count; i++) {
        const struct roce_connection *connection = &snapshot->copies[i];

        if (connection->number <= (i ? connection[-1].number : 0))
            return "the connections are not in the order of their numbers";
        if (connection->first_ns > connection->last_ns)
            return "a connection ends before it begins";
    }
    return NULL;
}

static const char *check_digests(struct roce_summary_point *point)
{
    const struct roce_snapshot *snapshot = point->point.snapshot;

    for (size_t i = 0; i < snapshot->digest_count; i++) {
        const struct roce_digest *digest = &snapshot->digests[i];
        uint32_t number = digest->worst.connection;

        if (!digest->occurrences || digest->worst.severity == ROCE_SEVERITY_NONE)
            return "a digest is empty";
        if (number && !connection_of(snapshot, number))
            return "a digest is of a connection that is not listed";
        if (i && number < digest[-1].worst.connection)
            return "the digests are not in the order of their connections";
    }
    return NULL;
}

static const char *place_queues(struct roce_summary_point *point)
{
    struct roce_snapshot *snapshot = point->point.snapshot;

    for (size_t i = 0; i < snapshot->queue_count; i++) {
        struct roce_storage_queue *queue = &snapshot->queues[i];
        const struct roce_connection *connection = connection_of(snapshot, queue->connection);

        if (!connection || (i && queue->connection <= queue[-1].connection))
            return "a storage queue has no connection of its own";
        if (connection->protocol == ROCE_PROTOCOL_UNKNOWN)
            return "a storage queue's connection names no protocol";
        queue->index = (size_t)(connection - snapshot->copies);
        queue->protocol = (uint8_t)connection->protocol;
    }
    return NULL;
}

static const char *place_channels(struct roce_summary_point *point)
{
    struct roce_snapshot *snapshot = point->point.snapshot;
    size_t bursts = 0;

    for (size_t i = 0; i < snapshot->channel_count; i++) {
        struct roce_channel *channel = &snapshot->channels[i];
        const struct roce_connection *connection = connection_of(snapshot, channel->connection);

        if (!connection || !channel->burst_count)
            return "an NCCL channel has no connection, or no bursts";
        channel->index = (size_t)(connection - snapshot->copies);
        channel->first_burst = bursts;
        bursts += channel->burst_count;
    }
    return bursts == snapshot->burst_count ? NULL : "the bursts are not those of the channels";
}

static bool check_point(struct roce_summary_point *point, struct problem *problem)
{
    static point_check *const checks[] = {check_names,    check_capture,     check_pauses,
                                          check_findings, check_connections, check_digests,
                                          place_queues,   place_channels};

    for (size_t i = 0; i < ROCE_COUNT(checks); i++) {
        const char *complaint = checks[i](point);

        if (complaint)
            return roce_problem_set(problem, PROBLEM_INVALID, "%s", complaint);
    }
    return true;
}

static bool check_pile(const struct pile *pile, struct problem *problem)
{
    if (pile->of[RECORD_POINT].count != 1 || pile->of[RECORD_INPUTS].count != 1 ||
        pile->of[RECORD_SNAPSHOT].count != 1)
        return roce_problem_set(problem, PROBLEM_INVALID,
                                "a point must have one record each of its name, inputs and counts");
    if (pile->of[RECORD_TRAIL].count != 2 * pile->of[RECORD_CONNECTION].count)
        return roce_problem_set(problem, PROBLEM_INVALID, "a connection must have two trails");
    return true;
}

/* A thousand points would otherwise hold much spare room. As in the engine, no array is NULL. */
static bool trim(struct pile *pile, struct problem *problem)
{
    for (unsigned kind = RECORD_POINT; kind < RECORD_KIND_COUNT; kind++) {
        struct roce_array *array = &pile->of[kind];
        void *items =
            realloc(array->items, ROCE_MAX(array->count * roce_record_types[kind].size, 1));

        if (!items)
            return roce_problem_memory(problem);
        array->items = items;
    }
    return true;
}

static void *take(struct pile *pile, enum record_kind kind, size_t *count)
{
    struct roce_array array = pile->of[kind];

    pile->of[kind] = (struct roce_array){0};
    if (count)
        *count = array.count;
    return array.items;
}

static void take_all(struct pile *pile, struct roce_summary_point *point)
{
    struct roce_snapshot *snapshot = take(pile, RECORD_SNAPSHOT, NULL);
    struct roce_inputs *inputs = &point->inputs;

    point->point = *(const struct roce_point *)pile->of[RECORD_POINT].items;
    point->point.snapshot = snapshot;
    *inputs = *(const struct roce_inputs *)pile->of[RECORD_INPUTS].items;
    inputs->files = take(pile, RECORD_FILE, &inputs->file_count);
    inputs->interfaces = take(pile, RECORD_INTERFACE, &inputs->interface_count);
    snapshot->pauses = take(pile, RECORD_PAUSE, &snapshot->pause_count);
    snapshot->dcbx = take(pile, RECORD_DCBX, &snapshot->dcbx_count);
    snapshot->ports = take(pile, RECORD_PORT, &snapshot->port_count);
    snapshot->crossings = take(pile, RECORD_CROSSING, &snapshot->crossing_count);
    snapshot->copies = take(pile, RECORD_CONNECTION, &snapshot->connection_count);
    snapshot->trails = take(pile, RECORD_TRAIL, NULL);
    snapshot->queues = take(pile, RECORD_QUEUE, &snapshot->queue_count);
    snapshot->channels = take(pile, RECORD_CHANNEL, &snapshot->channel_count);
    snapshot->bursts = take(pile, RECORD_BURST, &snapshot->burst_count);
    snapshot->digests = take(pile, RECORD_DIGEST, &snapshot->digest_count);
    snapshot->findings = take(pile, RECORD_FINDING, &snapshot->finding_count);
}

bool roce_pile_assemble(struct pile *pile, struct roce_summary_point *point,
                        struct problem *problem)
{
    bool complete = check_pile(pile, problem) && trim(pile, problem);

    if (complete)
        take_all(pile, point);
    roce_pile_discard(pile);
    if (!complete)
        return false;
    if (check_point(point, problem) &&
        (roce_snapshot_link_findings(point->point.snapshot) || roce_problem_memory(problem)))
        return true;
    roce_summary_point_release(point);
    return false;
}

void roce_pile_discard(struct pile *pile)
{
    struct roce_trail *trails = pile->of[RECORD_TRAIL].items;

    for (size_t i = 0; i < pile->of[RECORD_TRAIL].count; i++)
        free(trails[i].samples);
    for (unsigned kind = 0; kind < RECORD_KIND_COUNT; kind++)
        free(pile->of[kind].items);
    *pile = (struct pile){0};
}

void roce_summary_point_release(struct roce_summary_point *point)
{
    roce_snapshot_free(point->point.snapshot);
    free(point->inputs.files);
    free(point->inputs.interfaces);
}
