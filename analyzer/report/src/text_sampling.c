/* What the samples are, the switches' ports, and a connection's way through them. */
#include <errno.h>

#include "sampling.h"
#include "text.h"

#define BRIEF_PORTS   3
#define SHOWN_CLASSES 4
#define SHOWN_HOPS    12

static void add_share(struct page *page, uint64_t part, uint64_t whole, const char *what)
{
    if (part)
        roce_page_item(page, "%s %s", roce_share_text(part, whole).text, what);
}

static void write_classes(struct page *page, const struct roce_fabric *fabric)
{
    struct roce_ranking ranking;
    uint64_t all = 0;

    if (!roce_ranking_init(&ranking, SHOWN_CLASSES)) {
        page->printer->error = ENOMEM;
        return;
    }
    for (size_t dscp = 0; dscp < ROCE_DSCP_COUNT; dscp++) {
        all += fabric->sampled_packets[dscp];
        if (fabric->sampled_packets[dscp])
            roce_ranking_offer(&ranking, fabric->sampled_packets[dscp], dscp);
    }
    roce_ranking_sort(&ranking);
    for (size_t i = 0; i < ranking.count; i++)
        add_share(page, fabric->sampled_packets[ranking.ranks[i].index], all,
                  roce_phrase("DSCP %zu", ranking.ranks[i].index).text);
    if (ranking.count)
        roce_page_add(page, ", of the estimated packets");
    roce_page_end(page, "Classes");
    roce_ranking_free(&ranking);
}

void roce_text_estimates(struct page *page, const struct roce_report *report)
{
    const struct roce_counters *counters = &report->scope.snapshot->totals.counters;
    uint64_t naks = counters->nak_sequence + counters->nak_rnr + counters->nak_fatal;

    roce_page_add(page, "about %s (%s): ", roce_plural(counters->packets, "RDMA packet").text,
                  roce_bytes_text(counters->wire_bytes).text);
    add_share(page, counters->ecn_ce, counters->packets, "marked CE");
    add_share(page, counters->cnp, counters->packets, "CNPs");
    add_share(page, naks, counters->packets, "NAKs");
    if (!counters->ecn_ce && !counters->cnp && !naks)
        roce_page_add(page, "no CE mark, CNP or NAK was sampled");
    roce_page_end(page, "Estimates");
    if (report->fabric)
        write_classes(page, report->fabric);
}

void roce_text_sflow(struct page *page, const struct roce_sflow_counts *sflow)
{
    if (!sflow->datagrams)
        return;
    roce_page_add(page, "%s: ", roce_plural(sflow->agents, "agent").text);
    roce_page_item(page, "%s (%s of RDMA)", roce_plural(sflow->flow_samples, "flow sample").text,
                   roce_count_text(sflow->rdma_samples).text);
    if (sflow->counter_samples)
        roce_page_item(page, "%s", roce_plural(sflow->counter_samples, "counter sample").text);
    if (sflow->drop_reports)
        roce_page_item(page, "%s", roce_plural(sflow->drop_reports, "reported drop").text);
    roce_page_end(page, "sFlow");
}

struct roce_phrase roce_sflow_remark(const struct roce_sflow_counts *sflow, size_t index)
{
    uint64_t count = index < ROCE_SFLOW_FAULT_COUNT    ? sflow->damaged[index]
                     : index == ROCE_SFLOW_FAULT_COUNT ? sflow->lost_datagrams
                                                       : sflow->repeated_datagrams;
    struct roce_phrase datagrams = roce_plural(count, "sFlow datagram");

    if (!count || index == ROCE_SFLOW_SOUND)
        return (struct roce_phrase){""};
    if (index < ROCE_SFLOW_FAULT_COUNT)
        return roce_phrase("%s %s. %s", datagrams.text, roce_sflow_fault_text(index),
                           index == ROCE_SFLOW_CUT ? "Capture them whole (tcpdump -s 0)."
                                                   : "What is sound in them was read.");
    return roce_phrase("%s %s", datagrams.text,
                       index == ROCE_SFLOW_FAULT_COUNT
                           ? "never arrived, by the agents' sequence numbers."
                           : "captured twice, and read once.");
}

/* Two counters that may each be unknown. */
static struct roce_text sum_text(int64_t a, int64_t b)
{
    return a < 0 && b < 0 ? (struct roce_text){"-"}
                          : roce_count_text((uint64_t)ROCE_MAX(a, 0) + (uint64_t)ROCE_MAX(b, 0));
}

static void port_rows(struct table *table, const void *context)
{
    const struct listing *listing = context;

    for (size_t i = 0; i < listing->ranking->count; i++) {
        const struct roce_port_view *port =
            &listing->report->fabric->ports[listing->ranking->ranks[i].index];
        const struct roce_port_row *row = port->row;
        const int64_t *counters = row->counters;

        roce_cell_name(table, port->name);
        roce_cell(table, port->has_host ? roce_address_text(&port->host).text : "-");
        roce_cell(table,
                  port->speed > 0 ? roce_phrase("%gG", (double)port->speed / 1e9).text : "-");
        for (unsigned side = 0; side < ROCE_PORT_SIDES; side++)
            roce_cell(table,
                      roce_rate_text(row->traffic[side].samples ? port->rates[side] : -1).text);
        roce_cell(table,
                  row->queue_bytes.samples ? roce_bytes_text(row->queue_bytes.most).text : "-");
        roce_cell(table, row->transit_ns.samples
                             ? roce_duration_text((int64_t)row->transit_ns.most).text
                             : "-");
        roce_cell(table, roce_count_text(row->drop_reports).text);
        roce_cell(table,
                  sum_text(counters[ROCE_PORT_IN_DISCARDS], counters[ROCE_PORT_OUT_DISCARDS]).text);
        roce_cell(table,
                  sum_text(counters[ROCE_PORT_IN_ERRORS], counters[ROCE_PORT_OUT_ERRORS]).text);
        roce_cell(
            table,
            sum_text(counters[ROCE_PORT_PFC_REQUESTS], counters[ROCE_PORT_PFC_INDICATIONS]).text);
    }
}

uint64_t roce_port_score(const struct roce_port_view *port)
{
    const struct roce_port_row *row = port->row;
    bool has_trouble = row->drop_reports > 0;

    for (unsigned i = ROCE_PORT_IN_DISCARDS; i <= ROCE_PORT_OUT_ERRORS; i++)
        has_trouble |= row->counters[i] > 0;
    return roce_place_score(
        2U * (port->severity > ROCE_SEVERITY_INFO) + has_trouble,
        ROCE_MAX(row->traffic[ROCE_PORT_IN].wire_bytes, row->traffic[ROCE_PORT_OUT].wire_bytes));
}

void roce_text_ports(struct page *page, const struct roce_report *report)
{
    static const struct column columns[] = {
        {"Port", COLUMN_LEFT | COLUMN_YIELDS},
        {"Host", COLUMN_LEFT | COLUMN_OPTIONAL | COLUMN_SPARE},
        {"Link", COLUMN_OPTIONAL | COLUMN_SPARE},
        {"In", COLUMN_OPTIONAL},
        {"Out", COLUMN_OPTIONAL},
        {"Max queue", COLUMN_OPTIONAL},
        {"Max delay", COLUMN_OPTIONAL | COLUMN_SPARE},
        {"Drops", COLUMN_OPTIONAL},
        {"Discards", COLUMN_OPTIONAL},
        {"Errors", COLUMN_OPTIONAL},
        {"PFC", COLUMN_OPTIONAL},
    };
    const struct roce_fabric *fabric = report->fabric;
    struct roce_ranking ranking;

    if (!fabric || !fabric->port_count)
        return;
    if (!roce_ranking_init(
            &ranking,
            ROCE_MIN(fabric->port_count, report->brief ? BRIEF_PORTS : roce_text_top(report)))) {
        page->printer->error = ENOMEM;
        return;
    }
    for (size_t i = 0; i < fabric->port_count; i++)
        roce_ranking_offer(&ranking, roce_port_score(&fabric->ports[i]), i);
    roce_ranking_sort(&ranking);
    roce_text_places_heading(page, "Switch ports, with estimated RDMA rates", &ranking);
    roce_table(page, columns, ROCE_COUNT(columns), port_rows, &(struct listing){report, &ranking});
    roce_ranking_free(&ranking);
}

static void add_port(struct page *page, const struct roce_fabric *fabric,
                     const struct roce_crossing *crossing, enum roce_port_side side)
{
    const struct roce_port_view *port =
        roce_fabric_port(fabric, &crossing->agent, crossing->ports[side]);

    if (port && port->row->name[0])
        roce_page_add(page, "%.*s", ROCE_PORT_NAME_SIZE, (const char *)port->row->name);
    else if (crossing->ports[side])
        roce_page_add(page, "%u", crossing->ports[side]);
    else
        roce_page_add(page, "?");
}

void roce_text_path(struct page *page, const struct roce_report *report,
                    const struct roce_connection *connection, size_t end)
{
    struct roce_path path = roce_end_path(report, connection, end);

    for (size_t i = 0; i < ROCE_MIN(path.count, SHOWN_HOPS); i++) {
        const struct roce_crossing *it = &path.crossings[i];

        roce_page_add(page, "%s%s (",
                      !i                                  ? ""
                      : it->hop_limit == it[-1].hop_limit ? " and "
                                                          : ", then ",
                      roce_address_text(&it->agent).text);
        add_port(page, report->fabric, it, ROCE_PORT_IN);
        roce_page_add(page, " > ");
        add_port(page, report->fabric, it, ROCE_PORT_OUT);
        roce_page_add(page, ")");
    }
    if (path.count > SHOWN_HOPS)
        roce_page_add(page, " and %zu more", path.count - SHOWN_HOPS);
    roce_page_end(page, end ? "Path from B" : "Path from A");
}
