/* Feeds the window's engine, and keeps track of which of its flows is which of the whole. */
#include "window/state.h"

struct roce_window *roce_window_new(struct roce_engine *engine)
{
    struct roce_window *window = calloc(1, sizeof *window);
    if (window)
        window->engine = engine;
    return window;
}

void roce_window_free(struct roce_window *window)
{
    if (!window)
        return;
    roce_snapshot_free(window->own);
    free(window->twins.items);
    free(window->marks.items);
    free(window->digests.items);
    free(window->labels);
    free(window->numbers);
    free(window);
}

void roce_window_place(struct roce_window *window, int64_t from_ns, int64_t to_ns)
{
    window->view.from_ns = from_ns;
    window->view.to_ns = to_ns;
}

bool roce_window_holds(const struct roce_window *window, int64_t time_ns)
{
    return time_ns >= window->view.from_ns && time_ns <= window->view.to_ns;
}

static int by_own_flow(const void *first, const void *second)
{
    return ROCE_ORDER(((const struct twin *)first)->own, ((const struct twin *)second)->own);
}

static void settle_twins(struct roce_window *window)
{
    struct twin *twins = window->twins.items;
    size_t kept = 0;

    roce_array_sort(&window->twins, sizeof *twins, by_own_flow);
    for (size_t i = 0; i < window->twins.count; i++)
        if (kept == 0 || twins[kept - 1].own != twins[i].own)
            twins[kept++] = twins[i];
    window->twins.count = window->settled_twins = kept;
}

void roce_window_feed(struct roce_window *window, const struct roce_packet *packet,
                      const struct roce_verdict *whole)
{
    struct roce_verdict own;

    if (!window->first_frame)
        window->first_frame = packet->frame.number;
    roce_engine_feed(window->engine, packet, &own);

    roce_flow *recent = &window->recent[(own.flow ^ own.flow >> 32) % RECENT_FLOWS];
    if (!own.flow || !whole->flow || *recent == own.flow)
        return;
    *recent = own.flow;
    roce_array_add(&window->twins, &(struct twin){own.flow, whole->flow}, sizeof(struct twin));
    if (window->twins.count > 2 * window->settled_twins + RECENT_FLOWS)
        settle_twins(window);
}

roce_flow roce_window_whole_flow(const struct roce_window *window, roce_flow flow)
{
    struct twin wanted = {flow, 0};
    const struct twin *twin =
        window->twins.count
            ? bsearch(&wanted, window->twins.items, window->twins.count, sizeof wanted, by_own_flow)
            : NULL;
    return twin ? twin->whole : 0;
}

bool roce_window_conclude(struct roce_window *window, const struct roce_engine *whole,
                          const struct roce_snapshot *of_whole,
                          const struct roce_selection *selection, struct roce_scope *scope)
{
    window->own = roce_snapshot_take(window->engine, ROCE_SNAPSHOT_BORROW);
    settle_twins(window);
    bool concluded = window->own && !window->twins.out_of_memory &&
                     roce_window_settle_findings(window, whole, of_whole) &&
                     roce_window_label_connections(window, whole, of_whole);
    if (concluded) {
        window->view.whole = of_whole->capture;
        window->view.labels = window->labels;
        *scope = roce_scope_of_window(&window->shown, selection, &window->view);
    }
    return concluded;
}
