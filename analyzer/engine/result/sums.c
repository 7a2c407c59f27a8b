/* Adding up the counts of batches, shards or capture points that saw different packets. */
#include "engine/snapshot.h"

static void add_each(uint64_t *sum, const uint64_t *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum[i] += more[i];
}

static void add_sflow(struct roce_sflow_counts *sum, const struct roce_sflow_counts *more)
{
    sum->agents += more->agents;
    sum->datagrams += more->datagrams;
    sum->lost_datagrams += more->lost_datagrams;
    sum->repeated_datagrams += more->repeated_datagrams;
    add_each(sum->damaged, more->damaged, ROCE_COUNT(sum->damaged));
    sum->flow_samples += more->flow_samples;
    sum->rdma_samples += more->rdma_samples;
    sum->counter_samples += more->counter_samples;
    sum->drop_reports += more->drop_reports;
}

void roce_capture_counts_add(struct roce_capture_counts *sum,
                             const struct roce_capture_counts *more)
{
    if (more->packets) {
        sum->first_ns = sum->packets ? ROCE_MIN(sum->first_ns, more->first_ns) : more->first_ns;
        sum->last_ns = ROCE_MAX(sum->last_ns, more->last_ns);
    }
    sum->packets += more->packets;
    sum->bytes += more->bytes;
    sum->rdma_packets += more->rdma_packets;
    sum->truncated_packets += more->truncated_packets;
    sum->cut.bth += more->cut.bth;
    sum->cut.syndrome += more->cut.syndrome;
    sum->cut.rest += more->cut.rest;
    sum->duplicate_packets += more->duplicate_packets;
    sum->malformed_packets += more->malformed_packets;
    sum->dropped_packets += more->dropped_packets;
    sum->mirror_drops += more->mirror_drops;
    sum->wrappers |= more->wrappers;
    add_each(sum->carriers, more->carriers, ROCE_COUNT(sum->carriers));
    add_each(sum->others, more->others, ROCE_COUNT(sum->others));
    add_each(sum->over_limit, more->over_limit, ROCE_COUNT(sum->over_limit));
    sum->sample_rate = ROCE_MAX(sum->sample_rate, more->sample_rate);
    if (more->sflow.datagrams)
        add_sflow(&sum->sflow, &more->sflow);
}

void roce_totals_add(struct roce_totals *sum, const struct roce_totals *more)
{
    roce_counters_add(&sum->counters, &more->counters);
    sum->connections += more->connections;
    sum->unpaired += more->unpaired;
    sum->evicted += more->evicted;
    sum->pause_frames += more->pause_frames;
    sum->management_packets += more->management_packets;
    sum->icrc_ok += more->icrc_ok;
    sum->icrc_unchecked += more->icrc_unchecked;
    sum->vcrc_bad += more->vcrc_bad;
    sum->mpa_crc_bad += more->mpa_crc_bad;
    sum->fecn += more->fecn;
    add_each(sum->opcodes, more->opcodes, ROCE_COUNT(sum->opcodes));
}
