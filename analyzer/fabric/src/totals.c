/*
 * The sums of a merged snapshot. `capture` counts every frame that was read, and `totals` each
 * packet once. That is exact for what is counted by connection; docs/points.md has the rest.
 */
#include <math.h>

#include "model.h"

static void add_other_row(struct roce_snapshot *snapshot, struct roce_other_row row)
{
    struct roce_other_row *rows = snapshot->other_rows;
    size_t at = 0;

    while (at < snapshot->other_row_count &&
           (rows[at].other != row.other || rows[at].number != row.number))
        at++;
    if (at == ROCE_OTHER_ROWS && rows[--at].packets >= row.packets)
        return;
    if (at < snapshot->other_row_count && rows[at].other == row.other &&
        rows[at].number == row.number)
        row.packets += rows[at].packets;
    snapshot->other_row_count = ROCE_MAX(snapshot->other_row_count, at + 1);
    for (; at > 0 && rows[at - 1].packets < row.packets; at--)
        rows[at] = rows[at - 1];
    rows[at] = row;
}

static void add_capture(struct model *model, uint32_t point)
{
    const struct roce_snapshot *part = model->sites[point].snapshot;
    struct roce_capture_counts capture = part->capture;

    capture.first_ns = common_time(model, point, capture.first_ns);
    capture.last_ns = common_time(model, point, capture.last_ns);
    roce_capture_counts_add(&model->snapshot->capture, &capture);
    model->snapshot->totals.pause_frames += part->totals.pause_frames;
    for (size_t i = 0; i < part->other_row_count; i++)
        add_other_row(model->snapshot, part->other_rows[i]);
}

static void keep_most(uint64_t *most, uint64_t all, uint64_t listed)
{
    *most = ROCE_MAX(*most, all - ROCE_MIN(listed, all));
}

/* Of packets in no listed connection, nothing tells whether two points saw the same ones. */
static void add_unlisted(const struct roce_snapshot *part, struct roce_totals *most)
{
    const struct roce_counters *all = &part->totals.counters;
    struct roce_counters listed = {0};

    for (size_t i = 0; i < part->connection_count; i++) {
        struct roce_connection connection;

        roce_snapshot_connection(part, i, &connection);
        roce_counters_add(&listed, &connection.ends[0].counters);
        roce_counters_add(&listed, &connection.ends[1].counters);
    }
    /* CNPs that come without their connection are counted where that is. */
    if (!part->totals.evicted && !part->totals.management_packets && all->cnp > listed.cnp)
        return;
#define KEEP_MOST(key) keep_most(&most->counters.key, all->key, listed.key);
    ROCE_METRICS(KEEP_MOST)
    for (unsigned verb = 0; verb < ROCE_VERB_COUNT; verb++) {
        KEEP_MOST(completed[verb].messages)
        KEEP_MOST(completed[verb].bytes)
    }
#undef KEEP_MOST
    keep_most(&most->evicted, part->totals.evicted, 0);
    keep_most(&most->management_packets, part->totals.management_packets, 0);
}

/* Each point stands for as many packets as it owns. */
static uint64_t apportion(const struct model *model, size_t offset)
{
    double sum = 0;
    double owned = 0;

    for (const struct site *site = model->sites; site < model->sites + model->site_count; site++) {
        const struct roce_totals *totals = &site->snapshot->totals;
        /* The small share is for points that have nothing but packets without a connection. */
        double weight = (double)site->owned_packets + 1e-3;
        uint64_t value;

        if (!totals->counters.packets || (!site->owned_packets && roce_is_sampled(site->snapshot)))
            continue;
        memcpy(&value, (const char *)totals + offset, sizeof value);
        sum += weight * fmin((double)value / (double)totals->counters.packets, 1);
        owned += weight;
    }
    return owned > 0
               ? (uint64_t)fmin(
                     round(sum / owned * (double)model->snapshot->totals.counters.packets), 0x1p62)
               : 0;
}

/* Beside a full capture, samples take nothing away. Ends that only they show say so themselves. */
static unsigned withheld_of(const struct model *model)
{
    unsigned withheld[2] = {0};
    bool has_full = false;

    for (const struct site *site = model->sites; site < model->sites + model->site_count; site++) {
        withheld[roce_is_sampled(site->snapshot)] |= site->snapshot->withheld;
        has_full |= !roce_is_sampled(site->snapshot) && site->snapshot->capture.rdma_packets;
    }
    return withheld[0] | (has_full ? 0 : withheld[1]);
}

void merge_totals(struct model *model)
{
    struct roce_snapshot *snapshot = model->snapshot;
    struct roce_totals *totals = &snapshot->totals;

    snapshot->capture.first_ns = snapshot->capture.last_ns = ROCE_UNKNOWN;
    snapshot->withheld = withheld_of(model);
    for (uint32_t point = 0; point < model->site_count; point++) {
        const struct roce_snapshot *part = model->sites[point].snapshot;

        add_capture(model, point);
        add_unlisted(part, totals);
        keep_most(&totals->vcrc_bad, part->totals.vcrc_bad, 0);
        keep_most(&totals->mpa_crc_bad, part->totals.mpa_crc_bad, 0);
        keep_most(&totals->fecn, part->totals.fecn, 0);
    }
    totals->connections = totals->evicted;
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        const struct roce_connection *connection = &snapshot->copies[i];
        bool counts = !roce_is_datagram(connection->transport);

        roce_counters_add(&totals->counters, &connection->ends[0].counters);
        roce_counters_add(&totals->counters, &connection->ends[1].counters);
        totals->connections += counts;
        totals->unpaired += counts && !connection->paired_by;
    }
    totals->icrc_ok = apportion(model, offsetof(struct roce_totals, icrc_ok));
    totals->icrc_unchecked = apportion(model, offsetof(struct roce_totals, icrc_unchecked));
    for (size_t opcode = 0; opcode < ROCE_COUNT(totals->opcodes); opcode++)
        totals->opcodes[opcode] =
            apportion(model, offsetof(struct roce_totals, opcodes) + opcode * sizeof(uint64_t));
}
