/* The lists of connections. Each has a row for each end, with what that end sent. */
#include "report/wording.h"
#include "sampling.h"
#include "text.h"

#define END_HEADING "Address/QP"
#define END_FLAGS   (COLUMN_LEFT | COLUMN_YIELDS)

/* Calls `row` for each end of each listed connection. */
static void each_end(struct table *table, const struct listing *listing,
                     void (*row)(struct table *table, const struct listing *listing,
                                 const struct roce_connection *connection, size_t end))
{
    for (size_t i = 0; i < listing->ranking->count; i++) {
        struct roce_connection connection;
        roce_scope_connection(&listing->report->scope, listing->ranking->ranks[i].index,
                              &connection);
        for (size_t end = 0; end < ROCE_COUNT(connection.ends); end++)
            row(table, listing, &connection, end);
    }
}

static void count_cell(struct table *table, uint64_t count)
{
    roce_cell(table, roce_count_text(count).text);
}

static void number_cell(struct table *table, const struct roce_connection *connection, bool shown)
{
    roce_cell_styled(table, roce_severity_style(connection->severity),
                     shown ? roce_number_text(connection->number).text : "");
}

static const char *worst_finding(const struct roce_snapshot *snapshot,
                                 const struct roce_connection *connection)
{
    for (size_t i = 0; i < snapshot->finding_count; i++)
        if (roce_findings_have(connection->findings, snapshot->findings[i].kind))
            return roce_finding_types[snapshot->findings[i].kind].id;
    return "";
}

/* Counts that the capture cannot give are 0, and have their bit set in `unknown`. */
static void known_cell(struct table *table, uint64_t count, uint64_t unknown)
{
    roce_cell(table, unknown ? "-" : roce_count_text(count).text);
}

static void troubled_row(struct table *table, const struct listing *listing,
                         const struct roce_connection *connection, size_t end)
{
    const struct roce_counters *counters = &connection->ends[end].counters;
    number_cell(table, connection, end == 0);
    roce_cell(table, roce_end_text(connection, end).text);
    known_cell(table, counters->retransmitted_packets,
               counters->unknown & ROCE_METRIC_BIT(retransmitted_packets));
    known_cell(table, counters->timeouts, counters->unknown & ROCE_METRIC_BIT(timeouts));
    known_cell(table, counters->nak_sequence + counters->nak_fatal,
               counters->unknown & ROCE_METRIC_BIT(nak_sequence));
    known_cell(table, counters->nak_rnr, counters->unknown & ROCE_METRIC_BIT(nak_rnr));
    count_cell(table, counters->cnp);
    known_cell(table, counters->unseen_packets,
               counters->unknown & ROCE_METRIC_BIT(unseen_packets));
    count_cell(table, counters->icrc_bad);
    roce_cell_styled(table, roce_severity_style(connection->severity),
                     end == 0 ? worst_finding(listing->report->scope.snapshot, connection) : "");
}

static void troubled_rows(struct table *table, const void *listing)
{
    each_end(table, listing, troubled_row);
}

void roce_text_troubled(struct page *page, const struct listing *listing)
{
    static const struct column columns[] = {
        {"#", 0},
        {END_HEADING, END_FLAGS},
        {"Resent", COLUMN_OPTIONAL},
        {"Timeouts", COLUMN_OPTIONAL},
        {"NAKs", COLUMN_OPTIONAL},
        {"RNR NAKs", COLUMN_OPTIONAL},
        {"CNPs", COLUMN_OPTIONAL},
        {"Unseen", COLUMN_OPTIONAL},
        {"Bad ICRC", COLUMN_OPTIONAL},
        {"Worst finding", COLUMN_LEFT},
    };
    if (listing->ranking->count == 0)
        return;
    roce_page_heading(
        page, "Most troubled connections%s",
        listing->report->scope.snapshot->totals.counters.estimated ? ", with estimates" : "");
    roce_table(page, columns, ROCE_COUNT(columns), troubled_rows, listing);
    roce_page_left_out(page, listing->ranking->count, listing->ranking->offered);
}

/* Of the kind with the longer tail, which is what --sort latency goes by. */
static const struct roce_latency *shown_latency(const struct roce_end *end)
{
    const struct roce_latency *ack = &end->latency[ROCE_LATENCY_ACK];
    const struct roce_latency *read = &end->latency[ROCE_LATENCY_READ];
    return read->p99_ns > ack->p99_ns ? read : ack;
}

/* The metric that the list is sorted by, unless it has a column anyway. */
static const struct roce_metric *extra_metric(const struct roce_report *report)
{
    const struct roce_metric *metric = report->order ? report->order->metric : NULL;
    if (!metric || metric->offset == offsetof(struct roce_counters, packets) ||
        metric->offset == offsetof(struct roce_counters, wire_bytes))
        return NULL;
    return metric;
}

static void busiest_row(struct table *table, const struct listing *listing,
                        const struct roce_connection *connection, size_t end)
{
    const struct roce_end *it = &connection->ends[end];
    const struct roce_metric *metric = extra_metric(listing->report);
    uint64_t messages = roce_counters_work(&it->counters).messages;
    bool about = it->counters.estimated;

    number_cell(table, connection, end == 0);
    roce_cell(table, end == 0               ? roce_transport_name(connection->transport)
                     : connection->protocol ? roce_protocol_name(connection->protocol)
                                            : "");
    roce_cell(table, roce_end_text(connection, end).text);
    roce_cell(table, roce_about(about, roce_count_text(it->counters.packets)).text);
    roce_cell(table, roce_about(about, roce_bytes_text(it->counters.wire_bytes)).text);
    known_cell(table, messages, about);
    roce_cell(table,
              roce_about(about, roce_rate_text(messages || (about && it->counters.payload_bytes)
                                                   ? it->goodput
                                                   : ROCE_UNKNOWN))
                  .text);
    roce_cell(table, roce_duration_text(shown_latency(it)->p50_ns).text);
    roce_cell(table, roce_duration_text(shown_latency(it)->p99_ns).text);
    roce_cell(table, metric ? roce_count_text(roce_metric_value(metric, &it->counters)).text : "");
}

static void busiest_rows(struct table *table, const void *listing)
{
    each_end(table, listing, busiest_row);
}

void roce_text_busiest(struct page *page, const struct listing *listing)
{
    const struct roce_order *order = listing->report->order;
    const struct roce_metric *metric = extra_metric(listing->report);
    const struct column columns[] = {
        {"#", 0},
        {"Type", COLUMN_LEFT},
        {END_HEADING, END_FLAGS},
        {"Packets", 0},
        {"Bytes", 0},
        {"Messages", COLUMN_SPARE},
        {"Goodput", 0},
        {"RTT p50", COLUMN_OPTIONAL | COLUMN_SPARE},
        {"RTT p99", COLUMN_OPTIONAL},
        {metric ? roce_metric_heading(metric) : "", metric ? 0 : COLUMN_OPTIONAL},
    };
    if (order)
        roce_page_heading(page, "Connections by %s", order->name);
    else
        roce_page_heading(page, "Busiest connections");
    roce_table(page, columns, ROCE_COUNT(columns), busiest_rows, listing);
    roce_page_left_out(page, listing->ranking->count, listing->ranking->offered);
    roce_page_add(page, "Each row is what one end sent and completed. --connection N shows one "
                        "connection in full.");
    if (listing->report->scope.snapshot->totals.counters.estimated)
        roce_page_add(page, " ~ marks an estimate.");
    roce_page_end_styled(page, NULL, ROCE_STYLE_FAINT);
}

static void time_row(struct table *table, const struct listing *listing,
                     const struct roce_connection *connection, size_t end)
{
    (void)listing;
    if (!roce_has_time(connection, end))
        return;
    int64_t duration = connection->last_ns - connection->first_ns;
    number_cell(table, connection, true);
    roce_cell(table, roce_end_text(connection, end).text);
    roce_cell(table, roce_duration_text(duration).text);
    for (size_t activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++) {
        int64_t ns = connection->ends[end].time_ns[activity];
        roce_cell(table, ns < 0 ? "-" : roce_share_text((uint64_t)ns, (uint64_t)duration).text);
    }
}

static void time_rows(struct table *table, const void *listing)
{
    each_end(table, listing, time_row);
}

static bool lists_any_time(const struct listing *listing)
{
    for (size_t i = 0; i < listing->ranking->count; i++) {
        struct roce_connection connection;
        roce_scope_connection(&listing->report->scope, listing->ranking->ranks[i].index,
                              &connection);
        if (roce_has_time(&connection, 0) || roce_has_time(&connection, 1))
            return true;
    }
    return false;
}

void roce_text_time(struct page *page, const struct listing *listing)
{
    struct column columns[3 + ROCE_ACTIVITY_COUNT] = {
        {"#", 0}, {END_HEADING, END_FLAGS}, {"Duration", 0}};
    for (size_t activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++)
        columns[3 + activity].heading = roce_activity_headings[activity];
    if (!lists_any_time(listing))
        return;
    roce_page_heading(page, "Where the time went");
    roce_table(page, columns, ROCE_COUNT(columns), time_rows, listing);
}

static void ecn_row(struct table *table, const struct listing *listing,
                    const struct roce_connection *connection, size_t end)
{
    (void)listing;
    const struct roce_end *it = &connection->ends[end];
    if (it->counters.ecn_ce == 0 && it->counters.cnp == 0)
        return;
    number_cell(table, connection, true);
    roce_cell(table, roce_end_text(connection, end).text);
    count_cell(table, it->counters.ecn_ce);
    roce_cell(table, roce_share_text(it->counters.ecn_ce, it->counters.packets).text);
    count_cell(table, it->counters.cnp);
    roce_cell(table, roce_duration_text(it->cnp_delay_ns).text);
    roce_cell(table, roce_rate_text(it->rate_before_cnp).text);
    roce_cell(table, roce_rate_text(it->rate_after_cnp).text);
}

static void ecn_rows(struct table *table, const void *listing)
{
    each_end(table, listing, ecn_row);
}

void roce_text_ecn(struct page *page, const struct listing *listing)
{
    static const struct column columns[] = {
        {"#", 0},    {END_HEADING, END_FLAGS}, {"Marked", 0},      {"Share", COLUMN_SPARE},
        {"CNPs", 0}, {"CNP delay", 0},         {"Rate before", 0}, {"Rate after", 0},
    };
    const struct roce_snapshot *snapshot = listing->report->scope.snapshot;
    const struct roce_totals *totals = &snapshot->totals;
    bool any = totals->counters.ecn_ce || totals->counters.cnp || totals->fecn;
    if (!any && !snapshot->capture.carriers[ROCE_CARRIER_ROCEV2_IPV4] &&
        !snapshot->capture.carriers[ROCE_CARRIER_ROCEV2_IPV6])
        return;

    roce_page_heading(page, "Congestion signals (ECN)%s",
                      totals->counters.estimated && any ? ", estimated" : "");
    if (!any) {
        roce_page_text(page, NULL,
                       roce_is_sampled(snapshot) ? "No CE mark and no CNP was sampled."
                                                 : "No CE marks and no CNPs.");
        return;
    }
    roce_page_add(page,
                  "Switches marked %s as congested (CE), and receivers sent %s to slow the "
                  "senders down.",
                  roce_plural(totals->counters.ecn_ce, "packet").text,
                  roce_plural(totals->counters.cnp, "CNP").text);
    if (totals->counters.ecn_ce == 0 && totals->counters.cnp > 0)
        roce_page_add(page, " Marks made beyond the capture point do not show here.");
    if (totals->fecn)
        roce_page_add(page, " InfiniBand's FECN bit is set on %s.",
                      roce_plural(totals->fecn, "packet").text);
    roce_page_end(page, NULL);
    if (listing->ranking->count > 0)
        roce_table(page, columns, ROCE_COUNT(columns), ecn_rows, listing);
    roce_page_left_out(page, listing->ranking->count, listing->ranking->offered);
}
