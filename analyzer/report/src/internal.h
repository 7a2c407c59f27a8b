/* What the report's formats share. */
#ifndef ROCE_REPORT_INTERNAL_H
#define ROCE_REPORT_INTERNAL_H

#include "report/report.h"

#define NS_PER_SECOND 1000000000

/* One pass over the scope's connections, which fills and sorts a ranking for each order. */
struct roce_ranking_request {
    const struct roce_order *order;
    bool skip_zero; /* leave out what scores 0 */
    struct roce_ranking ranking;
};

/* False, with nothing left to free, if memory is short. */
bool roce_rank_scope(const struct roce_scope *scope, size_t limit,
                     struct roce_ranking_request *requests, size_t count);

/* "ID" or "ID:CAUSE", as --ignore takes it. */
struct roce_text roce_finding_name(enum roce_finding_kind kind);

/* "ethertype", "dscp" and so on. */
const char *roce_selector_name(unsigned selector);

/* "strict", "ets" and so on. */
const char *roce_ets_algorithm_name(unsigned algorithm);

struct withheld_words {
    const char *key;
    const char *noun;
};

/* For the bit 1 << `bit` of enum roce_withheld. */
const struct withheld_words *roce_withheld_words(unsigned bit);

static inline int64_t roce_capture_duration(const struct roce_snapshot *snapshot)
{
    const struct roce_capture_counts *capture = &snapshot->capture;
    bool unknown = capture->first_ns < 0 || (snapshot->withheld & ROCE_WITHHELD_RATES);

    return unknown ? ROCE_UNKNOWN : capture->last_ns - capture->first_ns;
}

static inline bool roce_packet_has_addresses(const struct roce_packet *packet)
{
    return packet->headers & (1U << ROCE_HEADER_IPV4 | 1U << ROCE_HEADER_IPV6 |
                              1U << ROCE_HEADER_GRH | 1U << ROCE_HEADER_LRH) &&
           packet->kind != ROCE_KIND_PAUSE && packet->kind != ROCE_KIND_LLDP;
}

/* From the packet's DETH or DC header, else from the pairing, else ROCE_UNKNOWN. `verdict` may be
 * NULL. */
static inline int64_t roce_source_qp(const struct roce_packet *packet,
                                     const struct roce_verdict *verdict)
{
    if (packet->headers & (1U << ROCE_HEADER_DETH | 1U << ROCE_HEADER_DCETH))
        return packet->source_qp;
    return verdict && packet->kind == ROCE_KIND_TRANSPORT ? verdict->source_qp : ROCE_UNKNOWN;
}

ROCE_INLINE void print_number(struct roce_printer *printer, const char *label, uint64_t value)
{
    roce_print(printer, label);
    roce_print_uint(printer, value);
}

ROCE_INLINE void print_hex(struct roce_printer *printer, const char *label, uint64_t value)
{
    roce_print(printer, label);
    roce_print(printer, "0x");
    roce_print_hex(printer, value, 1);
}

/* The summary of a segment that roce_iwarp_apply() has made iWARP. */
void roce_print_iwarp(struct roce_printer *printer, const struct roce_packet *packet);

/* An sFlow datagram: its summary, a line for each sample, and all of it as JSON. */
void roce_print_sflow(struct roce_printer *printer, const struct roce_packet *packet);
void roce_print_samples(struct roce_printer *printer, const struct roce_decode_options *options,
                        const struct roce_packet *packet);
void roce_json_datagram(struct roce_printer *printer, const struct roce_decode_options *options,
                        const struct roce_packet *packet);

void roce_json_log(struct roce_printer *printer, const struct roce_report *report);
void roce_json_causes(struct roce_printer *printer, const struct roce_report *report);
void roce_json_points(struct roce_printer *printer, const struct roce_report *report);
void roce_json_hosts(struct roce_printer *printer, const struct roce_report *report);
void roce_json_cost(struct roce_printer *printer, const struct roce_cost *cost);
void roce_json_storage(struct roce_printer *printer, const struct roce_report *report);
void roce_json_connection(struct roce_printer *printer, const struct roce_connection *connection);
/* The same, with the points of its ends, by its index in the report's snapshot. */
void roce_json_listed_connection(struct roce_printer *printer, const struct roce_report *report,
                                 size_t index, const struct roce_connection *connection);
/* Writes nothing for NULL. */
void roce_json_point(struct roce_printer *printer, const char *name);
void roce_json_latency(struct roce_printer *printer, const char *key,
                       const struct roce_latency *latency);
void roce_json_counters(struct roce_printer *printer, const struct roce_counters *counters);
void roce_json_finding(struct roce_printer *printer, const struct roce_report *report,
                       const struct roce_finding *finding);

#endif
