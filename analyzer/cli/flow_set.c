#include "flow_set.h"

#include <stdlib.h>

#include "pipeline.h"

struct collector {
    struct flow_set *set;
    const struct roce_selection *selection;
    bool out_of_memory;
};

/* Leaves out 0, which means "none" for flows and frames alike. False if memory is short. */
static bool add(struct number_set *set, uint64_t number)
{
    if (number == 0)
        return true;
    if (set->count == set->capacity) {
        size_t capacity = 2 * set->capacity + 2;
        uint64_t *numbers = reallocarray(set->numbers, capacity, sizeof *numbers);
        if (!numbers)
            return false;
        set->numbers = numbers;
        set->capacity = capacity;
    }
    set->numbers[set->count++] = number;
    return true;
}

static int compare(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first;
    uint64_t b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static void sort(struct number_set *set)
{
    if (set->count > 0)
        qsort(set->numbers, set->count, sizeof *set->numbers, compare);
}

static bool has(const struct number_set *set, uint64_t number)
{
    return set->count > 0 && bsearch(&number, set->numbers, set->count, sizeof number, compare);
}

static void collect(void *context, const struct roce_connection *connection)
{
    struct collector *collector = context;
    struct flow_set *set = collector->set;
    if (!roce_selection_matches(collector->selection, connection))
        return;
    if (!add(&set->flows, connection->flows[0]) || !add(&set->flows, connection->flows[1]) ||
        !add(&set->request_frames, connection->setup.request_frame))
        collector->out_of_memory = true;
}

static void on_evicted(void *collector, const struct roce_event *event)
{
    collect(collector, event->evicted);
}

static bool collect_listed(struct collector *collector, const struct roce_engine *engine)
{
    /* Connections that were missed would change the numbers of the others. */
    collector->out_of_memory |= roce_engine_out_of_memory(engine);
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

bool flow_set_select(struct flow_set *set, const struct settings *settings)
{
    *set = (struct flow_set){0};
    struct collector collector = {.set = set, .selection = &settings->selection};
    struct pipeline pipeline;
    if (!pipeline_open(&pipeline, settings))
        return false;
    /* The report shows no numbers of evicted connections, so a number never means one. */
    if (settings->selection.number_count == 0)
        roce_engine_subscribe(
            pipeline.engine,
            &(struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_EVICTED), on_evicted, &collector});
    bool selected = pipeline_run(&pipeline, &(struct pipeline_hooks){.keeps_times = true}) &&
                    collect_listed(&collector, pipeline.engine);
    pipeline_close(&pipeline);

    sort(&set->flows);
    sort(&set->request_frames);
    if (!selected)
        flow_set_free(set);
    return selected;
}

bool flow_set_has(const struct flow_set *set, const struct roce_packet *packet,
                  const struct roce_verdict *verdict)
{
    return has(&set->flows, verdict->flow) || has(&set->request_frames, packet->frame.number);
}

void flow_set_free(struct flow_set *set)
{
    free(set->flows.numbers);
    free(set->request_frames.numbers);
    *set = (struct flow_set){0};
}
