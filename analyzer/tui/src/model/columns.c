#include "model/columns.h"

#include <stdio.h>

#include "report/ranking.h"

#define IN_GROUPS (1U << GROUP_HOST | 1U << GROUP_PAIR)

static struct roce_text transport_text(int64_t transport)
{
    struct roce_text result;
    snprintf(result.text, sizeof result.text, "%s", roce_transport_name(transport));
    return result;
}

const struct column table_columns[COLUMN_COUNT] = {
    [COLUMN_NUMBER] = {"#", "Number, as in the report", plain_number, 2, 1, .align = ALIGN_RIGHT,
                       .hidden = IN_GROUPS, .ascending = true},
    [COLUMN_END_A] = {"End A", "Address/QP of the end that sent first", NULL, 7, 0,
                      .align = ALIGN_TAIL, .ascending = true},
    [COLUMN_END_B] = {"End B", "Address/QP of its peer", NULL, 7, 0, .align = ALIGN_TAIL,
                      .hidden = 1U << GROUP_HOST, .ascending = true},
    [COLUMN_MEMBERS] = {"Conns", "Connections in the group", short_count, 5, 1,
                        .align = ALIGN_RIGHT, .hidden = 1U << GROUP_NONE},
    [COLUMN_TYPE] = {"Type", "RC, UC, UD, XRC or iWARP", transport_text, 5, 8, .align = ALIGN_LEFT,
                     .hidden = IN_GROUPS, .ascending = true},
    [COLUMN_PRIORITY] = {"Prio", "Priority of end A's packets", plain_number, 4, 14,
                         .align = ALIGN_RIGHT, .hidden = IN_GROUPS, .ascending = true},
    [COLUMN_RATE] = {"Traffic", "Bits a second, with headers and resends", roce_rate_text, 9, 7,
                     .align = ALIGN_RIGHT},
    [COLUMN_GOODPUT] = {"Goodput", "Bits a second of completed messages", roce_rate_text, 9, 3,
                        .align = ALIGN_RIGHT},
    [COLUMN_PACKET_RATE] = {"Pkts/s", "Packets a second", short_count, 6, 15, .align = ALIGN_RIGHT},
    [COLUMN_PACKETS] = {"Packets", "Packets sent", short_count, 7, 12, .align = ALIGN_RIGHT},
    [COLUMN_BYTES] = {"Bytes", "Bytes sent, with headers", short_bytes, 8, 13,
                      .align = ALIGN_RIGHT},
    [COLUMN_MESSAGES] = {"Msgs", "Messages completed", short_count, 5, 17, .align = ALIGN_RIGHT},
    [COLUMN_RESENT] = {"Resent", "Request packets sent again", short_count, 6, 4,
                       .align = ALIGN_RIGHT},
    [COLUMN_TIMEOUTS] = {"Timeouts", "Resends that began after silence", short_count, 8, 10,
                         .align = ALIGN_RIGHT},
    [COLUMN_NAKS] = {"NAKs", "Sequence NAKs", short_count, 5, 5, .align = ALIGN_RIGHT},
    [COLUMN_RNR] = {"RNR", "Receiver-not-ready NAKs", short_count, 5, 11, .align = ALIGN_RIGHT},
    [COLUMN_MARKS] = {"CE", "Packets marked congestion experienced", short_count, 5, 16,
                      .align = ALIGN_RIGHT},
    [COLUMN_CNPS] = {"CNPs", "Congestion notifications", short_count, 5, 9, .align = ALIGN_RIGHT},
    [COLUMN_P99] = {"p99", "99th percentile of the round trip", roce_duration_text, 8, 6,
                    .align = ALIGN_RIGHT, .merge = MERGE_MOST},
    [COLUMN_IDLE] = {"Idle", "Time since the last packet", roce_duration_text, 8, 18,
                     .align = ALIGN_RIGHT, .merge = MERGE_LEAST},
    [COLUMN_FINDINGS] = {"Findings", "The worst first, then by the time lost", NULL, 12, 2,
                         .align = ALIGN_LEFT, .merge = MERGE_MOST},
};

bool column_applies(enum column_id column, enum grouping grouping)
{
    return !(table_columns[column].hidden >> grouping & 1);
}

const char *column_heading(enum column_id column, enum grouping grouping)
{
    if (grouping != GROUP_NONE && column == COLUMN_END_A)
        return "Host";
    if (grouping != GROUP_NONE && column == COLUMN_END_B)
        return "Peer";
    return table_columns[column].heading;
}

/* Kinds are in order of rank, and the causes of one id are neighbours. */
static struct roce_phrase finding_ids(roce_finding_set findings)
{
    struct roce_phrase words = {""};
    const char *last = "";
    ROCE_FOR_EACH_KIND(kind, findings) {
        const char *id = roce_finding_types[kind].id;
        if (strcmp(id, last) != 0)
            words_add(&words, "%s", id);
        last = id;
    }
    return words;
}

struct roce_phrase column_words(enum column_id column, const struct row *row)
{
    if (table_columns[column].text)
        return roce_phrase("%s", table_columns[column].text(row->values[column]).text);
    if (column == COLUMN_FINDINGS)
        return finding_ids(row->findings);

    const struct roce_address *address = &row->addresses[column - COLUMN_END_A];
    return row->flow ? end_words(address, (int32_t)row->values[column])
                     : roce_phrase("%s", roce_address_text(address).text);
}

static int64_t merged(enum merge merge, int64_t a, int64_t b)
{
    if (a < 0 || b < 0 || merge == MERGE_MOST)
        return ROCE_MAX(a, b);
    return merge == MERGE_LEAST ? ROCE_MIN(a, b) : a + ROCE_MIN(b, INT64_MAX - a);
}

int64_t packet_rate(uint64_t packets, int64_t ns)
{
    return ns > 0 ? (int64_t)ROCE_MIN((double)packets * ROCE_SECOND / (double)ns + 0.5, 1e18)
                  : ROCE_UNKNOWN;
}

void row_average(struct row *row)
{
    int64_t ns = row->last_ns - row->first_ns;

    row->values[COLUMN_RATE] = roce_rate((uint64_t)row->values[COLUMN_BYTES], ns);
    row->values[COLUMN_PACKET_RATE] = packet_rate((uint64_t)row->values[COLUMN_PACKETS], ns);
    if (row->values[COLUMN_GOODPUT] >= 0)
        row->values[COLUMN_GOODPUT] = roce_rate(row->completed_bytes, ns);
}

#define KNOWN_COUNT(counters, key)                                                                 \
    ((counters).unknown & ROCE_METRIC_BIT(key) ? ROCE_UNKNOWN : (int64_t)(counters).key)

void row_from_connection(struct row *row, const struct roce_connection *connection, int64_t now_ns)
{
    const struct roce_end *ends = connection->ends;
    struct roce_counters both = roce_connection_counters(connection);

    uint64_t trouble = roce_order_score(&roce_order_trouble, connection) >> 1;

    *row = (struct row){
        .flow = connection->flows[0],
        .addresses = {ends[0].address, ends[1].address},
        .first_ns = connection->first_ns,
        .last_ns = connection->last_ns,
        .completed_bytes = roce_good_bytes(&both),
        .findings = connection->findings,
        .severity = connection->severity,
        .values =
            {
                [COLUMN_NUMBER] = connection->number,
                [COLUMN_END_A] = end_number(connection, 0),
                [COLUMN_END_B] = end_number(connection, 1),
                [COLUMN_MEMBERS] = 1,
                [COLUMN_TYPE] = connection->transport,
                [COLUMN_PRIORITY] = ends[0].priority,

                [COLUMN_GOODPUT] = merged(MERGE_SUM, ends[0].goodput, ends[1].goodput),

                [COLUMN_PACKETS] = (int64_t)both.packets,
                [COLUMN_BYTES] = (int64_t)both.wire_bytes,
                [COLUMN_MESSAGES] =
                    both.estimated ? ROCE_UNKNOWN : (int64_t)roce_counters_work(&both).messages,
                [COLUMN_RESENT] = KNOWN_COUNT(both, retransmitted_packets),
                [COLUMN_TIMEOUTS] = KNOWN_COUNT(both, timeouts),
                [COLUMN_NAKS] = KNOWN_COUNT(both, nak_sequence),
                [COLUMN_RNR] = KNOWN_COUNT(both, nak_rnr),
                [COLUMN_MARKS] = (int64_t)both.ecn_ce,
                [COLUMN_CNPS] = (int64_t)both.cnp,
                [COLUMN_P99] = roce_connection_p99(connection),
                [COLUMN_IDLE] = ROCE_MAX(now_ns - connection->last_ns, 0),
                [COLUMN_FINDINGS] = (int64_t)(trouble ? trouble : connection->severity),
            },
    };
    row_average(row);
}

void row_merge(struct row *group, const struct row *member)
{
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        group->values[column] =
            merged(table_columns[column].merge, group->values[column], member->values[column]);
    group->first_ns = ROCE_MIN(group->first_ns, member->first_ns);
    group->last_ns = ROCE_MAX(group->last_ns, member->last_ns);
    group->completed_bytes += member->completed_bytes;
    roce_findings_merge(&group->findings, member->findings);
    group->severity = ROCE_MAX(group->severity, member->severity);
}

bool row_is_same(const struct row *a, const struct row *b)
{
    return a->flow == b->flow &&
           (a->flow || memcmp(a->addresses, b->addresses, sizeof a->addresses) == 0);
}
