#include "report/selection.h"

#include <stdio.h>

#include "base/macros.h"

#define MAPPED_BITS 96 /* what comes before a mapped IPv4 address */

static struct roce_address masked(struct roce_address address, unsigned length)
{
    for (unsigned i = length / 8; i < sizeof address.bytes; i++)
        address.bytes[i] &= (uint8_t)(i == length / 8 ? 0xFF00 >> length % 8 : 0);
    return address;
}

static bool is_ipv4(const struct roce_address *address)
{
    static const struct roce_address mapped = {{[10] = 0xFF, [11] = 0xFF}};
    return memcmp(address, &mapped, MAPPED_BITS / 8) == 0;
}

bool roce_prefix_has(const struct roce_prefix *prefix, const struct roce_address *address)
{
    struct roce_address network = masked(prefix->address, prefix->length);
    struct roce_address other = masked(*address, prefix->length);
    /* Nobody means IPv4 by ::/0. */
    return roce_address_equal(&network, &other) && is_ipv4(&network) == is_ipv4(address);
}

bool roce_prefix_has_host_bits(const struct roce_prefix *prefix)
{
    struct roce_address network = masked(prefix->address, prefix->length);
    return !roce_address_equal(&network, &prefix->address);
}

struct roce_text roce_prefix_text(const struct roce_prefix *prefix)
{
    struct roce_address network = masked(prefix->address, prefix->length);
    struct roce_text text = roce_address_text(&network);
    size_t used = strlen(text.text);
    if (prefix->length < ROCE_ADDRESS_BITS)
        snprintf(text.text + used, sizeof text.text - used, "/%u",
                 prefix->length - (is_ipv4(&network) ? MAPPED_BITS : 0));
    return text;
}

bool roce_selection_narrows(const struct roce_selection *selection)
{
    return selection->host_count || selection->qp_count || selection->number_count;
}

bool roce_selection_has_host(const struct roce_selection *selection,
                             const struct roce_address *address)
{
    for (size_t i = 0; i < selection->host_count; i++)
        if (roce_prefix_has(&selection->hosts[i], address))
            return true;
    return selection->host_count == 0;
}

static bool names_qp(const struct roce_selection *selection, const struct roce_address *address,
                     int64_t qpn)
{
    for (size_t i = 0; i < selection->qp_count; i++) {
        const struct roce_qp_name *name = &selection->qps[i];
        if (name->qpn == qpn && (!name->has_address || roce_address_equal(&name->address, address)))
            return true;
    }
    return selection->qp_count == 0;
}

static bool names_tcp_end(const struct roce_selection *selection,
                          const struct roce_address *address, int64_t port)
{
    for (size_t i = 0; i < selection->qp_count; i++) {
        const struct roce_qp_name *name = &selection->qps[i];
        if (name->qpn == port && name->has_address && roce_address_equal(&name->address, address))
            return true;
    }
    return selection->qp_count == 0;
}

bool roce_selection_has_end(const struct roce_selection *selection, enum roce_transport transport,
                            const struct roce_address *address, int64_t number)
{
    return transport == ROCE_TRANSPORT_IWARP ? names_tcp_end(selection, address, number)
                                             : names_qp(selection, address, number);
}

static bool names_end(const struct roce_selection *selection,
                      const struct roce_connection *connection, const struct roce_end *end)
{
    bool by_port = connection->transport == ROCE_TRANSPORT_IWARP;
    return roce_selection_has_end(selection, connection->transport, &end->address,
                                  by_port ? end->source_port : end->qpn);
}

bool roce_selection_has_number(const struct roce_selection *selection, uint32_t number)
{
    for (size_t i = 0; i < selection->number_count; i++)
        if (selection->numbers[i] == number)
            return true;
    return selection->number_count == 0;
}

bool roce_selection_matches(const struct roce_selection *selection,
                            const struct roce_connection *connection)
{
    const struct roce_end *a = &connection->ends[0];
    const struct roce_end *b = &connection->ends[1];
    return roce_selection_has_number(selection, connection->number) &&
           (roce_selection_has_host(selection, &a->address) ||
            roce_selection_has_host(selection, &b->address)) &&
           (names_end(selection, connection, a) || names_end(selection, connection, b));
}

bool roce_selection_matches_packet(const struct roce_selection *selection,
                                   const struct roce_packet *packet,
                                   const struct roce_verdict *verdict)
{
    if (!roce_selection_has_host(selection, &packet->source) &&
        !roce_selection_has_host(selection, &packet->destination))
        return false;
    if (packet->kind == ROCE_KIND_TCP)
        return names_tcp_end(selection, &packet->source, packet->source_port) ||
               names_tcp_end(selection, &packet->destination, packet->dest_port);
    if (packet->kind != ROCE_KIND_TRANSPORT)
        return selection->qp_count == 0;
    return names_qp(selection, &packet->destination, packet->dest_qp) ||
           names_qp(selection, &packet->source, verdict->source_qp);
}

void roce_scope_connection(const struct roce_scope *scope, size_t index,
                           struct roce_connection *connection)
{
    const struct roce_label *label =
        scope->window && scope->window->labels ? &scope->window->labels[index] : NULL;
    roce_snapshot_connection(scope->snapshot, label ? label->index : index, connection);
    if (label) {
        connection->number = label->number;
        connection->severity = label->severity;
        connection->findings = label->findings;
    }
    if (label && label->paired_by != ROCE_PAIRED_NOT) {
        connection->paired_by = label->paired_by;
        connection->ends[0].qpn = label->source_qpn;
    }
}

int64_t roce_scope_origin(const struct roce_scope *scope)
{
    return scope->window ? scope->window->whole.first_ns : scope->snapshot->capture.first_ns;
}

struct roce_scope roce_scope_of(const struct roce_snapshot *snapshot,
                                const struct roce_selection *selection)
{
    return roce_scope_of_window(snapshot, selection, NULL);
}

struct roce_scope roce_scope_of_window(const struct roce_snapshot *snapshot,
                                       const struct roce_selection *selection,
                                       const struct roce_window_view *window)
{
    struct roce_scope scope = {.snapshot = snapshot, .selection = selection, .window = window};
    if (!roce_selection_narrows(selection)) {
        scope.connection_count = snapshot->connection_count;
        scope.findings = roce_findings_all();
        return scope;
    }
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct roce_connection connection;
        roce_scope_connection(&scope, i, &connection);
        if (roce_selection_matches(selection, &connection)) {
            scope.connection_count++;
            roce_findings_merge(&scope.findings, connection.findings);
        }
    }
    return scope;
}

bool roce_scope_has_finding(const struct roce_scope *scope, const struct roce_finding *finding)
{
    return finding->connection_count == 0 || roce_findings_have(scope->findings, finding->kind);
}

/* A cause lists only its worst connections, so the findings that it explains speak for the rest. */
bool roce_scope_has_cause(const struct roce_scope *scope, const struct roce_cause *cause)
{
    const struct roce_selection *selection = scope->selection;
    struct roce_connection connection;
    size_t index;

    if (cause->counted.is_basis && !cause->connection_total && cause->has_host &&
        selection->host_count)
        return roce_selection_has_host(selection, &cause->host);
    if (!roce_selection_narrows(selection) || !cause->connection_total ||
        (cause->has_host && selection->host_count &&
         roce_selection_has_host(selection, &cause->host)))
        return true;
    for (uint32_t i = 0; selection->host_count && i < cause->bystanders.count; i++) {
        if (roce_selection_has_host(selection, &cause->bystanders.addresses[i]))
            return true;
    }
    for (uint32_t i = 0; i < cause->connection_count; i++) {
        if (roce_find_connection(scope, cause->connections[i], &index, &connection) &&
            roce_selection_matches(selection, &connection))
            return true;
    }
    return cause->connection_total > cause->connection_count &&
           roce_findings_any(roce_findings_common(scope->findings, cause->explains));
}

bool roce_find_connection(const struct roce_scope *scope, uint32_t number, size_t *index,
                          struct roce_connection *connection)
{
    size_t low = 0;
    size_t high = scope->snapshot->connection_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        roce_scope_connection(scope, middle, connection);
        *index = middle;
        if (connection->number == number)
            return true;
        if (connection->number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

bool roce_scope_has_occurrence(const struct roce_scope *scope,
                               const struct roce_occurrence *occurrence)
{
    if (occurrence->connection == 0 || !roce_selection_narrows(scope->selection))
        return true;
    struct roce_connection connection;
    size_t index;
    return roce_find_connection(scope, occurrence->connection, &index, &connection) &&
           roce_selection_matches(scope->selection, &connection);
}

enum roce_severity roce_scope_severity(const struct roce_scope *scope)
{
    enum roce_severity worst = ROCE_SEVERITY_NONE;
    for (size_t i = 0; i < scope->snapshot->finding_count; i++) {
        const struct roce_finding *finding = &scope->snapshot->findings[i];
        if (roce_scope_has_finding(scope, finding))
            worst = ROCE_MAX(worst, finding->severity);
    }
    return worst;
}
