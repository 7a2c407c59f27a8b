#include "model/sample.h"

#include <stdlib.h>

#include "base/end.h"

#define FIBONACCI_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

/* Odometers by flow, with open addressing. The engine numbers flows, so traffic cannot skew it. */
struct odometer_index {
    const struct odometer **slots;
    unsigned bits;
};

static void read_ends(struct sample *sample, size_t index, const struct roce_connection *connection,
                      struct roce_ranking *marked)
{
    for (size_t i = 0; i < 2; i++) {
        const struct roce_end *end = &connection->ends[i];
        const struct roce_counters *counters = &end->counters;

        sample->odometers[2 * index + i] =
            (struct odometer){connection->flows[i], counters->packets, counters->wire_bytes,
                              roce_good_bytes(counters)};
        if (counters->ecn_ce || counters->cnp)
            roce_ranking_offer(marked, counters->ecn_ce + counters->cnp, 2 * index + i);
        if (end->priority >= 0 && end->priority < ROCE_PRIORITIES) {
            sample->priorities[end->priority].packets += counters->packets;
            sample->priorities[end->priority].marks += counters->ecn_ce;
            sample->priorities[end->priority].cnps += counters->cnp;
        }
    }
}

static bool read_connections(struct sample *sample)
{
    static const struct roce_selection everything;
    size_t count = sample->snapshot->connection_count;
    struct roce_connection connection;
    struct roce_ranking marked;

    sample->rows = calloc(count + 1, sizeof *sample->rows);
    sample->odometers = calloc(2 * count + 1, sizeof *sample->odometers);
    if (!sample->rows || !sample->odometers || !roce_ranking_init(&marked, MARKED_SENDERS))
        return false;
    for (size_t i = 0; i < count; i++) {
        roce_snapshot_connection(sample->snapshot, i, &connection);
        row_from_connection(&sample->rows[i], &connection, sample->now_ns);
        read_ends(sample, i, &connection, &marked);
    }
    sample->row_count = count;

    roce_ranking_sort(&marked);
    for (size_t i = 0; i < marked.count; i++) {
        size_t end = marked.ranks[i].index % 2;
        roce_snapshot_connection(sample->snapshot, marked.ranks[i].index / 2, &connection);
        sample->marked[sample->marked_count++] =
            (struct marked_sender){connection.ends[end], end_number(&connection, end)};
    }
    roce_ranking_free(&marked);

    struct roce_scope all = roce_scope_of(sample->snapshot, &everything);
    return roce_storage_of(&all, &sample->storage);
}

static bool read_engine(struct sample *sample, const struct roce_engine *engine,
                        const struct journal *journal)
{
    /* Borrowing spares a copy of each connection, which is three times the size of its row. */
    sample->snapshot = sample->own = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW);
    if (!sample->snapshot)
        return false;
    ROCE_FOR_EACH_KIND(kind, sample->diagnosis->harmless)
        roce_snapshot_demote(sample->own, kind);
    sample->now_ns = ROCE_MAX(sample->now_ns, sample->snapshot->capture.last_ns);
    for (size_t i = 0; i < sample->snapshot->finding_count; i++) {
        const struct roce_finding *finding = &sample->snapshot->findings[i];
        if (!episodes_gather(&sample->episodes[finding->kind], finding, journal, engine))
            return false;
    }
    return read_connections(sample);
}

/* An episode's flow may be that of another point than the row's, which a digest ties to it. */
static void lead_to_row(const struct sample *sample, struct roce_occurrence *episode)
{
    const struct roce_snapshot *snapshot = sample->snapshot;

    episode->connection = 0;
    for (size_t i = 0; i < snapshot->digest_count && !episode->connection; i++)
        if (snapshot->digests[i].worst.flow == episode->flow)
            episode->connection = snapshot->digests[i].worst.connection;
    /* A merged snapshot numbers its connections from 1, without gaps. */
    episode->flow = episode->connection ? sample->rows[episode->connection - 1].flow : 0;
}

static bool read_merged(struct sample *sample, const struct journal *journal)
{
    sample->snapshot = sample->diagnosis->merged->fabric->snapshot;
    if (!sample->diagnosis->merged->status.is_live)
        sample->now_ns = sample->snapshot->capture.last_ns;
    if (!read_connections(sample))
        return false;
    for (size_t i = 0; i < sample->snapshot->finding_count; i++) {
        const struct roce_finding *finding = &sample->snapshot->findings[i];
        struct episodes *episodes = &sample->episodes[finding->kind];

        if (!episodes_gather(episodes, finding, journal, NULL))
            return false;
        for (struct roce_occurrence *it = episodes->items;
             it < ROCE_END(episodes->items, episodes->count); it++)
            lead_to_row(sample, it);
    }
    return true;
}

static bool read_session(struct sample *sample, struct roce_session *session,
                         const struct journal *journal)
{
    bool complete = read_engine(sample, roce_session_lock(session), journal);
    roce_session_unlock(session);
    return complete;
}

struct sample *sample_take(struct roce_session *session, const struct roce_session_status *status,
                           const struct journal *journal, struct diagnosis *diagnosis)
{
    struct sample *sample = calloc(1, sizeof *sample);
    if (!sample)
        return NULL;
    atomic_init(&sample->references, 1);
    sample->diagnosis = diagnosis_retain(diagnosis);
    sample->resets = status->resets;
    sample->now_ns = status->now_ns;

    if (diagnosis->merged ? read_merged(sample, journal) : read_session(sample, session, journal))
        return sample;
    sample_release(sample);
    return NULL;
}

static const struct odometer **slot_of(const struct odometer_index *index, roce_flow flow)
{
    size_t mask = ((size_t)1 << index->bits) - 1;
    size_t at = (size_t)(flow * FIBONACCI_MULTIPLIER >> (64 - index->bits));
    while (index->slots[at] && index->slots[at]->flow != flow)
        at = (at + 1) & mask;
    return &index->slots[at];
}

static bool index_odometers(struct odometer_index *index, const struct sample *sample)
{
    size_t count = sample ? 2 * sample->row_count : 0;

    for (index->bits = 1; (size_t)1 << index->bits < 2 * count;)
        index->bits++;
    index->slots = calloc((size_t)1 << index->bits, sizeof(const struct odometer *));
    for (size_t i = 0; index->slots && i < count; i++)
        if (sample->odometers[i].flow)
            *slot_of(index, sample->odometers[i].flow) = &sample->odometers[i];
    return index->slots != NULL;
}

/* End by end, so that two halves that have just paired do not look like a burst. */
static void set_rates(struct row *row, const struct odometer *ends,
                      const struct odometer_index *index, int64_t ns)
{
    static const struct odometer unmoved;
    struct odometer moved = {0};

    for (const struct odometer *end = ends; end < ends + 2; end++) {
        const struct odometer *found = *slot_of(index, end->flow);
        const struct odometer *before = found ? found : &unmoved;
        moved.packets += end->packets - ROCE_MIN(before->packets, end->packets);
        moved.bytes += end->bytes - ROCE_MIN(before->bytes, end->bytes);
        moved.completed_bytes +=
            end->completed_bytes - ROCE_MIN(before->completed_bytes, end->completed_bytes);
    }
    row->values[COLUMN_RATE] = roce_rate(moved.bytes, ns);
    row->values[COLUMN_PACKET_RATE] = packet_rate(moved.packets, ns);
    if (row->values[COLUMN_GOODPUT] >= 0)
        row->values[COLUMN_GOODPUT] = roce_rate(moved.completed_bytes, ns);
}

void sample_subtract(struct sample *sample, const struct sample *earlier, int64_t since_ns)
{
    struct odometer_index index;

    if (sample->now_ns <= since_ns || !index_odometers(&index, earlier))
        return;
    for (size_t i = 0; i < sample->row_count; i++)
        set_rates(&sample->rows[i], &sample->odometers[2 * i], &index, sample->now_ns - since_ns);
    free(index.slots);
    sample->has_current_rates = true;
}

struct sample *sample_retain(struct sample *sample)
{
    if (sample)
        atomic_fetch_add(&sample->references, 1);
    return sample;
}

void sample_release(struct sample *sample)
{
    if (!sample || atomic_fetch_sub(&sample->references, 1) > 1)
        return;
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        free(sample->episodes[kind].items);
    diagnosis_release(sample->diagnosis);
    roce_snapshot_free(sample->own);
    free(sample->storage.targets);
    free(sample->odometers);
    free(sample->rows);
    free(sample);
}

const struct row *sample_row(const struct sample *sample, roce_flow flow)
{
    for (size_t i = 0; i < sample->row_count; i++)
        if (sample->rows[i].flow == flow)
            return &sample->rows[i];
    return NULL;
}

static bool has_end(const struct row *row, size_t end, const struct victim *victim, size_t its_end)
{
    return row->values[COLUMN_END_A + end] == victim->numbers[its_end] &&
           roce_address_equal(&row->addresses[end], &victim->addresses[its_end]);
}

/* Of the connections that have had the same QPs, the newest. */
const struct row *sample_victim(const struct sample *sample, const struct victim *victim)
{
    for (size_t i = sample->row_count; i-- > 0;)
        for (size_t end = 0; end < 2; end++)
            if (has_end(&sample->rows[i], end, victim, 0) &&
                has_end(&sample->rows[i], !end, victim, 1))
                return &sample->rows[i];
    return NULL;
}
