/* Choosing connections by host, QP or number. */
#ifndef ROCE_REPORT_SELECTION_H
#define ROCE_REPORT_SELECTION_H

#include "fabric/fabric.h"
#include "report/units.h"

#define ROCE_SELECTION_LIMIT 64 /* of each kind */

#define ROCE_ADDRESS_BITS 128

/* An IPv4 prefix is one of mapped addresses, so a /24 has the length 120. */
struct roce_prefix {
    struct roce_address address;
    unsigned length; /* ROCE_ADDRESS_BITS for one host */
};

bool roce_prefix_has(const struct roce_prefix *prefix, const struct roce_address *address);

/* Whether its address has bits beyond its length, as 192.0.2.1/24 does. */
bool roce_prefix_has_host_bits(const struct roce_prefix *prefix);

/* "192.0.2.0/24", or the address of one host. */
struct roce_text roce_prefix_text(const struct roce_prefix *prefix);

/* "192.0.2.1/20", as --qp takes it. */
struct roce_phrase roce_end_text(const struct roce_connection *connection, size_t end);

/* With an address, the number may also be the TCP port of an iWARP end, which has no QP to show. */
struct roce_qp_name {
    bool has_address;
    struct roce_address address;
    uint32_t qpn;
};

/* A connection must match one entry of each kind that has any. All zeros selects everything. */
struct roce_selection {
    size_t host_count;
    struct roce_prefix hosts[ROCE_SELECTION_LIMIT];
    size_t qp_count;
    struct roce_qp_name qps[ROCE_SELECTION_LIMIT];
    size_t number_count;
    uint32_t numbers[ROCE_SELECTION_LIMIT];
};

bool roce_selection_narrows(const struct roce_selection *selection);
bool roce_selection_matches(const struct roce_selection *selection,
                            const struct roce_connection *connection);

/* Each kind by itself. True also if the selection has no entry of that kind. */
bool roce_selection_has_host(const struct roce_selection *selection,
                             const struct roce_address *address);
bool roce_selection_has_end(const struct roce_selection *selection, enum roce_transport transport,
                            const struct roce_address *address, int64_t number);
bool roce_selection_has_number(const struct roce_selection *selection, uint32_t number);

/* By what one packet shows, which leaves out the connection's number. */
bool roce_selection_matches_packet(const struct roce_selection *selection,
                                   const struct roce_packet *packet,
                                   const struct roce_verdict *verdict);

/* What the analysis of a whole capture says of a connection in a window's snapshot. */
struct roce_label {
    size_t index;
    uint32_t number;
    enum roce_severity severity;
    roce_finding_set findings;
    enum roce_pairing paired_by; /* ROCE_PAIRED_NOT, unless the window shows just one half of it */
    int32_t source_qpn;          /* of that half */
};

/* How a snapshot of a stretch of time lies in its capture. report/window.h makes these. */
struct roce_window_view {
    int64_t from_ns; /* from 1970; 0 and ROCE_TIME_MAX where it is open */
    int64_t to_ns;
    struct roce_capture_counts whole;
    const struct roce_label *labels; /* one for each connection, by number; or NULL */
};

/* What a selection leaves of one snapshot. */
struct roce_scope {
    const struct roce_snapshot *snapshot;
    const struct roce_selection *selection;
    const struct roce_window_view *window; /* NULL if the snapshot is of the whole capture */
    size_t connection_count;
    roce_finding_set findings; /* those of the selected connections */
};

/* Visits every connection, unless the selection is empty. Keeps both pointers. */
struct roce_scope roce_scope_of(const struct roce_snapshot *snapshot,
                                const struct roce_selection *selection);
struct roce_scope roce_scope_of_window(const struct roce_snapshot *snapshot,
                                       const struct roce_selection *selection,
                                       const struct roce_window_view *window);

/* As roce_snapshot_connection(), selected or not, but with a window's labels. */
void roce_scope_connection(const struct roce_scope *scope, size_t index,
                           struct roce_connection *connection);

/* By its number. False if the snapshot does not list it. */
bool roce_find_connection(const struct roce_scope *scope, uint32_t number, size_t *index,
                          struct roce_connection *connection);

/* When the whole capture began, which offsets count from. */
int64_t roce_scope_origin(const struct roce_scope *scope);

/* What is tied to no connection is in every scope, since it may concern any. */
bool roce_scope_has_finding(const struct roce_scope *scope, const struct roce_finding *finding);
bool roce_scope_has_cause(const struct roce_scope *scope, const struct roce_cause *cause);
bool roce_scope_has_occurrence(const struct roce_scope *scope,
                               const struct roce_occurrence *occurrence);

/* Of the findings in the scope. */
enum roce_severity roce_scope_severity(const struct roce_scope *scope);

#endif
