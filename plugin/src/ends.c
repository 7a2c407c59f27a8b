#include "ends.h"

#include "report/selection.h"

struct entry {
    roce_flow flow;
    uint32_t id;
    bool is_final;
    struct ends ends;
};

/* By flow; filled as they are asked for. */
static wmem_map_t *entries;

void ends_register(void)
{
    entries =
        wmem_map_new_autoreset(wmem_epan_scope(), wmem_file_scope(), g_int64_hash, g_int64_equal);
}

static struct entry *entry_of(roce_flow flow)
{
    struct entry *entry = wmem_map_lookup(entries, &flow);

    if (!entry) {
        entry = wmem_new(wmem_file_scope(), struct entry);
        *entry = (struct entry){.flow = flow, .id = wmem_map_size(entries) + 1};
        wmem_map_insert(entries, &entry->flow, entry);
    }
    return entry;
}

static void describe_end(const struct roce_connection *connection, size_t index, struct end *end)
{
    const struct roce_end *facts = &connection->ends[index];
    roce_flow flow = connection->flows[index];

    *end = (struct end){
        .address = facts->address,
        .qpn = facts->qpn,
        .number = connection->transport == ROCE_TRANSPORT_IWARP ? facts->source_port : facts->qpn,
        .flow = flow,
        .id = flow ? entry_of(flow)->id : 0,
    };
    g_strlcpy(end->name, roce_end_text(connection, index).text, sizeof end->name);
}

const struct ends *ends_of(const struct record *record)
{
    if (!record || !record->verdict.flow)
        return NULL;

    struct entry *entry = entry_of(record->verdict.flow);
    struct roce_connection connection;

    if (entry->is_final)
        return &entry->ends;
    if (!roce_engine_connection(session_engine(), entry->flow, &connection))
        return NULL;
    for (size_t i = 0; i < ROCE_COUNT(connection.ends); i++)
        describe_end(&connection, i, &entry->ends.at[i]);
    entry->is_final = session_is_concluded() || connection.paired_by != ROCE_PAIRED_NOT;
    return &entry->ends;
}

/* A CM message or a CNP may have either flow, so the flow decides only within one host. */
unsigned ends_sender(const struct ends *ends, const struct visit *visit)
{
    if (roce_address_equal(&ends->at[0].address, &ends->at[1].address))
        return visit->record->verdict.flow != ends->at[0].flow;
    return !roce_address_equal(&visit->packet.source, &ends->at[0].address);
}

/* Packets from before the halves were paired have none in their verdicts. */
int32_t ends_source_qp(const struct record *record)
{
    if (record->verdict.source_qp != ROCE_UNKNOWN || !session_is_concluded())
        return record->verdict.source_qp;

    const struct ends *ends = ends_of(record);

    return ends ? ends->at[ends->at[0].flow != record->verdict.flow].qpn : ROCE_UNKNOWN;
}
