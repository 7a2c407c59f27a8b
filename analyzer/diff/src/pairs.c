/* From each run's connections to one row for each direction between two hosts. */
#include <math.h>

#include "pauses.h"
#include "work.h"

/* From so many pairs on, how their changes scatter tells how far chance moves one. */
#define LEAST_PAIRS_FOR_SCATTER 8

/* Smaller messages, sent one at a time, have a goodput that is only their round trip again. */
#define SMALL_MESSAGE_BYTES 1024

/* Has no padding. */
struct hosts {
    struct roce_address source;
    struct roce_address destination;
};

/* An end that did more than acknowledge. */
struct sender {
    struct hosts hosts;
    enum roce_run run;
    size_t connection;
    unsigned end;
};

static int by_hosts(const void *left, const void *right)
{
    const struct sender *a = left;
    const struct sender *b = right;
    const int order = memcmp(&a->hosts, &b->hosts, sizeof a->hosts);

    return order ? order : ROCE_ORDER(a->connection, b->connection);
}

static void list_senders(struct roce_array *senders, const struct roce_diff *diff,
                         enum roce_run run)
{
    const struct roce_snapshot *snapshot = diff->runs[run]->snapshot;

    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct roce_connection it;

        roce_snapshot_connection(snapshot, i, &it);
        for (unsigned end = 0; end < 2; end++) {
            const struct roce_counters *counters = &it.ends[end].counters;
            const struct sender sender = {
                {it.ends[end].address, it.ends[!end].address}, run, i, end};

            if (counters->payload_bytes || counters->retransmitted_packets ||
                roce_counters_work(counters).messages)
                roce_array_add(senders, &sender, sizeof sender);
        }
    }
}

static void add_work(struct tally *tally, const struct roce_end *end)
{
    const struct roce_work work = roce_counters_work(&end->counters);
    const double bytes = (double)work.bytes;
    const double messages = (double)work.messages;
    double round_trip_ns = 0;
    double variance = 0; /* the time that a message takes varies as round trips do */

    for (unsigned kind = 0; kind < ROCE_LATENCY_KINDS; kind++) {
        const struct roce_latency *latency = &end->latency[kind];
        const double samples = (double)latency->samples;

        if (!latency->samples || latency->p50_ns < 0)
            continue;
        mean_add(&tally->sums[ROCE_MEASURE_LATENCY].mean, median_of(latency), samples);
        mean_add(&tally->sums[ROCE_MEASURE_LATENCY_TAIL].mean, tail_of(latency), samples);
        round_trip_ns = fmax(round_trip_ns, (double)latency->p50_ns);
        variance = fmax(variance, median_of(latency).variance);
    }
    if (!work.bytes || !work.messages)
        return;
    mean_add(&tally->message_size, (struct estimate){.value = log(bytes / messages)}, bytes);
    tally->connections = mean_count(&tally->message_size);

    const bool is_pipelined = 2 * time_at_work(end) < messages * round_trip_ns;

    if (time_at_work(end) > 0 && (is_pipelined || bytes >= messages * SMALL_MESSAGE_BYTES))
        mean_add(&tally->sums[ROCE_MEASURE_GOODPUT].mean,
                 (struct estimate){log(bytes * 8e9 / time_at_work(end)), variance, messages},
                 bytes);
}

static void add_counts(struct tally *tally, const struct roce_counters *counters)
{
    struct share *resends = &tally->sums[ROCE_MEASURE_RESENDS].share;
    struct share *marks = &tally->sums[ROCE_MEASURE_MARKS].share;
    const double resent = (double)counters->retransmitted_packets;

    /* One loss resends a whole window, so it is the rounds that count as events. */
    if (!(counters->unknown & ROCE_METRIC_BIT(retransmitted_packets))) {
        const double rounds =
            (double)counters->nak_sequence + (double)counters->nak_rnr + (double)counters->timeouts;

        resends->amount += resent;
        resends->whole += (double)counters->packets;
        resends->events += fmin(rounds > 0 ? rounds : independent(resent), resent);
    }
    marks->amount += (double)counters->ecn_ce;
    marks->whole += (double)counters->packets;
    marks->events = independent(marks->amount);
}

static bool is_tapped(const struct roce_fabric *fabric, const struct roce_address *address)
{
    const struct roce_host_view *host = roce_fabric_host(fabric, address);

    return host && host->point != ROCE_NO_POINT;
}

bool has_moved(const struct roce_diff *diff, const struct roce_address *host)
{
    return is_tapped(diff->runs[ROCE_BEFORE], host) != is_tapped(diff->runs[ROCE_AFTER], host);
}

/* Round trips begin at the capture point, and marks and pauses show only on some links. */
static void doubt_vantage(struct tallies *tallies, const struct roce_diff *diff,
                          const struct roce_diff_pair *pair)
{
    const bool source_moved = has_moved(diff, &pair->source);

    for (enum roce_measure it = ROCE_MEASURE_GOODPUT; source_moved && it < FIRST_SHARE; it++)
        tallies->doubts[it] = ROCE_DOUBT_VANTAGE;
    if (source_moved || has_moved(diff, &pair->destination))
        tallies->doubts[ROCE_MEASURE_MARKS] = tallies->doubts[ROCE_MEASURE_PAUSES] =
            ROCE_DOUBT_VANTAGE;
}

static void add_sender(struct work *work, const struct sender *sender,
                       const struct share *pauses_by_host)
{
    const struct roce_fabric *fabric = work->diff->runs[sender->run];
    struct roce_diff_pair *pair = &work->diff->pairs[work->diff->pair_count - 1];
    struct tallies *tallies = &work->pair_tallies[work->diff->pair_count - 1];
    struct tally *tally = &tallies->of[sender->run];
    struct roce_connection connection;

    roce_snapshot_connection(fabric->snapshot, sender->connection, &connection);
    const struct roce_end *end = &connection.ends[sender->end];

    pair->source = sender->hosts.source;
    pair->destination = sender->hosts.destination;
    pair->row.is_in[sender->run] = true;
    pair->row.bytes += roce_counters_work(&end->counters).bytes;
    add_work(tally, end);
    add_counts(tally, &end->counters);
    /* Many captures hide pauses. One that shows them is taken to mean that the other would have. */
    if (work->diff->runs[ROCE_BEFORE]->snapshot->pause_count ||
        work->diff->runs[ROCE_AFTER]->snapshot->pause_count)
        add_pause_share(&tally->sums[ROCE_MEASURE_PAUSES].share, fabric, pauses_by_host,
                        sender->connection, sender->end);
    FOR_EACH_MEASURE(it)
        if (end->counters.estimated)
            tallies->doubts[it] = ROCE_DOUBT_CAPTURE;
}

static bool begins_pair(const struct sender *senders, size_t index)
{
    return index == 0 ||
           memcmp(&senders[index].hosts, &senders[index - 1].hosts, sizeof senders->hosts) != 0;
}

static void gather_pairs(struct work *work)
{
    struct roce_diff *diff = work->diff;
    struct share *pauses[ROCE_RUNS];
    struct roce_array list = {0};
    size_t count = 0;

    FOR_EACH_RUN(run) {
        list_senders(&list, diff, run);
        pauses[run] = pauses_of_hosts(diff->runs[run]);
        work->out_of_memory |= !pauses[run];
    }
    roce_array_sort(&list, sizeof(struct sender), by_hosts);
    const struct sender *senders = list.items;

    for (size_t i = 0; i < list.count; i++)
        count += begins_pair(senders, i);
    diff->pairs = work_allocate(work, count, sizeof *diff->pairs);
    work->pair_tallies = work_allocate(work, count, sizeof *work->pair_tallies);
    work->out_of_memory |= list.out_of_memory;
    for (size_t i = 0; i < list.count && !work->out_of_memory; i++) {
        diff->pair_count += begins_pair(senders, i);
        add_sender(work, &senders[i], pauses[senders[i].run]);
    }
    free(list.items);
    free(pauses[ROCE_BEFORE]);
    free(pauses[ROCE_AFTER]);
}

/* A missed ACK leaves work open through the idle time that follows, which then counts. */
static bool misses_packets(const struct roce_snapshot *snapshot)
{
    const roce_finding_set gaps = roce_finding_lookup("capture-gap");

    for (size_t i = 0; i < snapshot->finding_count; i++)
        if (roce_findings_have(gaps, snapshot->findings[i].kind))
            return true;
    return false;
}

static void judge_pairs(struct work *work)
{
    for (size_t i = 0; i < work->diff->pair_count; i++)
        judge_row(work, &work->diff->pairs[i].row, &work->pair_tallies[i],
                  work->diff->shared_pairs);
}

/*
 * The more pairs can show a change, the likelier that one does by chance. And each new connection
 * takes a path of its own, which no spread within it can show.
 */
static void allow_for_other_pairs(struct work *work, enum roce_measure measure)
{
    const struct roce_diff *diff = work->diff;
    double *changes = work_allocate(work, diff->pair_count, sizeof *changes);
    double variance = 0;
    size_t count = 0;

    for (size_t i = 0; changes && i < diff->pair_count; i++) {
        const struct roce_figure *figure = &diff->pairs[i].row.figures[measure];

        if (!figure->doubt && figure->values[ROCE_BEFORE] + figure->values[ROCE_AFTER] > 0)
            changes[count++] =
                measure < FIRST_SHARE ? log_change(&work->pair_tallies[i], measure) : 0;
    }
    if (count >= LEAST_PAIRS_FOR_SCATTER)
        variance = robust_variance(changes, count);
    for (size_t i = 0; i < diff->pair_count; i++) {
        work->pair_tallies[i].scatter[measure] = variance;
        work->pair_tallies[i].mute_rows[measure] = diff->shared_pairs - count;
    }
    free(changes);
}

void compare_pairs(struct work *work)
{
    struct roce_diff *diff = work->diff;
    const bool has_gaps = misses_packets(diff->runs[ROCE_BEFORE]->snapshot) ||
                          misses_packets(diff->runs[ROCE_AFTER]->snapshot);

    gather_pairs(work);
    for (size_t i = 0; i < diff->pair_count; i++) {
        struct tallies *tallies = &work->pair_tallies[i];

        if (has_gaps)
            tallies->doubts[ROCE_MEASURE_GOODPUT] = ROCE_DOUBT_CAPTURE;
        if (!is_shared(&diff->pairs[i].row))
            continue;
        diff->shared_pairs++;
        doubt_workload(tallies);
        doubt_vantage(tallies, diff, &diff->pairs[i]);
    }
    /* The first time shows which figures can be compared. */
    judge_pairs(work);
    for (enum roce_measure it = ROCE_MEASURE_GOODPUT; it < ROCE_MEASURE_COUNT; it++)
        allow_for_other_pairs(work, it);
    judge_pairs(work);
}
