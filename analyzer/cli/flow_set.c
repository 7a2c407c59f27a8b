#include "flow_set.h"

#include <stdlib.h>

#include "pipeline.h"

struct collector {
    struct flow_set *set;
    const struct roce_selection *selection;
    size_t capacity;
    bool out_of_memory;
};

static void add_flow(struct collector *collector, roce_flow flow)
{
    struct flow_set *set = collector->set;
    if (set->count == collector->capacity) {
        size_t capacity = 2 * collector->capacity + 2;
        roce_flow *flows = reallocarray(set->flows, capacity, sizeof *flows);
        if (!flows) {
            collector->out_of_memory = true;
            return;
        }
        set->flows = flows;
        collector->capacity = capacity;
    }
    set->flows[set->count++] = flow;
}

static void collect(void *context, const struct roce_connection *connection)
{
    struct collector *collector = context;
    if (!roce_selection_matches(collector->selection, connection))
        return;
    for (size_t i = 0; i < ROCE_COUNT(connection->flows); i++)
        if (connection->flows[i])
            add_flow(collector, connection->flows[i]);
}

static bool collect_listed(struct collector *collector, const struct roce_engine *engine)
{
    struct roce_snapshot *snapshot = roce_snapshot_take(engine, ROCE_SNAPSHOT_BORROW);
    for (size_t i = 0; snapshot && i < snapshot->connection_count; i++) {
        struct roce_connection connection;
        roce_snapshot_connection(snapshot, i, &connection);
        collect(collector, &connection);
    }
    if (!snapshot || collector->out_of_memory)
        fail("out of memory");
    bool collected = snapshot && !collector->out_of_memory;
    roce_snapshot_free(snapshot);
    return collected;
}

static int compare_flows(const void *first, const void *second)
{
    roce_flow a = *(const roce_flow *)first;
    roce_flow b = *(const roce_flow *)second;
    return (a > b) - (a < b);
}

bool flow_set_select(struct flow_set *set, const struct settings *settings)
{
    *set = (struct flow_set){0};
    struct collector collector = {.set = set, .selection = &settings->selection};
    struct settings listening = *settings;
    /* The report shows no numbers of evicted connections, so a number never means one. */
    if (settings->selection.number_count == 0)
        listening.engine.listener = (struct roce_listener){&collector, .evicted = collect};

    struct pipeline pipeline;
    if (!pipeline_open(&pipeline, &listening))
        return false;
    bool selected = pipeline_run(&pipeline, &(struct pipeline_hooks){0}) &&
                    collect_listed(&collector, pipeline.engine);
    pipeline_close(&pipeline);

    if (!selected)
        flow_set_free(set);
    else if (set->count > 0)
        qsort(set->flows, set->count, sizeof *set->flows, compare_flows);
    return selected;
}

bool flow_set_has(const struct flow_set *set, roce_flow flow)
{
    return set->count > 0 && bsearch(&flow, set->flows, set->count, sizeof flow, compare_flows);
}

void flow_set_free(struct flow_set *set)
{
    free(set->flows);
    *set = (struct flow_set){0};
}
