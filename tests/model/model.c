/* The event loop. */
#include "model.h"

#include <err.h>
#include <stdlib.h>

#include "base/macros.h"

void events_append(struct events *events, struct event event)
{
    if (events->count == events->capacity) {
        events->capacity = ROCE_MAX(256, 2 * events->capacity);
        events->items = reallocarray(events->items, events->capacity, sizeof event);
        if (!events->items)
            err(EXIT_FAILURE, "growing a list of events");
    }
    events->items[events->count++] = event;
}

static int compare_events(const void *first, const void *second)
{
    const struct event *a = first;
    const struct event *b = second;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

void schedule(struct model *model, int64_t time_ns, action *act, struct packet packet)
{
    struct event event = {time_ns, model->scheduled++, act, packet};
    size_t at = model->agenda.count;
    events_append(&model->agenda, event);
    struct event *heap = model->agenda.items;
    for (; at > 0 && compare_events(&event, &heap[(at - 1) / 2]) < 0; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

static struct event take_earliest(struct events *agenda)
{
    struct event *heap = agenda->items;
    struct event earliest = heap[0];
    struct event last = heap[--agenda->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < agenda->count; at = child) {
        child += child + 1 < agenda->count && compare_events(&heap[child + 1], &heap[child]) < 0;
        if (compare_events(&last, &heap[child]) < 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return earliest;
}

static void start_mid_flow(struct model *model)
{
    struct events *captured = &model->captured;
    size_t missed = draw(model, captured->count / 2 + 1);
    captured->count -= missed;
    for (size_t i = 0; i < captured->count; i++)
        captured->items[i] = captured->items[i + missed];
}

struct model *model_run(const struct scenario *scenario)
{
    struct model *model = calloc(1, sizeof *model);
    if (!model)
        err(EXIT_FAILURE, "making a model");
    model->scenario = *scenario;
    plan_work(model);
    while (model->agenda.count) {
        struct event event = take_earliest(&model->agenda);
        model->now_ns = event.time_ns;
        event.act(model, &event.packet);
    }
    if (scenario->starts_mid_flow)
        start_mid_flow(model);
    return model;
}

void model_free(struct model *model)
{
    free(model->agenda.items);
    free(model->captured.items);
    free(model);
}
