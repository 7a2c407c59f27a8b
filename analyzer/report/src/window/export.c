/* A window as a point's result: the window's connections, with the whole analysis's judgement. */
#include "window/state.h"

/* So many digests may wait to be summed, beyond as many as there are sums. */
#define LOOSE_DIGESTS 256

static int by_flow(const void *first, const void *second)
{
    const struct roce_occurrence *a = &((const struct roce_digest *)first)->worst;
    const struct roce_occurrence *b = &((const struct roce_digest *)second)->worst;

    if (a->flow != b->flow)
        return ROCE_ORDER(a->flow, b->flow);
    return a->kind != b->kind ? ROCE_ORDER(a->kind, b->kind) : ROCE_ORDER(a->time_ns, b->time_ns);
}

static int by_connection(const void *first, const void *second)
{
    const uint32_t a = ((const struct roce_digest *)first)->worst.connection;
    const uint32_t b = ((const struct roce_digest *)second)->worst.connection;

    return a != b ? ROCE_ORDER(a, b) : by_flow(first, second);
}

static void settle_digests(struct roce_window *window)
{
    struct roce_digest *digests = window->digests.items;
    size_t kept = 0;

    roce_array_sort(&window->digests, sizeof *digests, by_flow);
    for (size_t i = 0; i < window->digests.count; i++) {
        if (kept && digests[kept - 1].worst.flow == digests[i].worst.flow &&
            digests[kept - 1].worst.kind == digests[i].worst.kind)
            roce_digest_add(&digests[kept - 1], &digests[i]);
        else
            digests[kept++] = digests[i];
    }
    window->digests.count = window->settled_digests = kept;
}

void roce_window_add_digest(struct roce_window *window, const struct roce_occurrence *occurrence)
{
    const struct roce_digest digest = roce_digest_of(occurrence, 0);

    roce_array_add(&window->digests, &digest, sizeof digest);
    if (window->digests.count > 2 * window->settled_digests + LOOSE_DIGESTS)
        settle_digests(window);
}

static const struct roce_finding *shown_finding(const struct roce_window *window,
                                                enum roce_finding_kind kind)
{
    const struct roce_finding *finding = window->shown.findings;

    while (finding->kind != kind)
        finding++;
    return finding;
}

/* `labels` is in the order of the copy, whose connections still have the own engine's numbers. */
static void add_summed_digests(struct roce_window *window, const struct roce_snapshot *copy,
                               const struct roce_label *const *labels)
{
    const struct roce_scope scope = {.snapshot = copy};

    for (size_t i = 0; i < copy->digest_count; i++) {
        struct roce_digest digest = copy->digests[i];
        struct roce_occurrence *worst = &digest.worst;
        struct roce_connection connection;
        size_t index;
        const bool is_listed = roce_find_connection(&scope, worst->connection, &index, &connection);

        if (!roce_findings_have(window->summed, worst->kind) ||
            (is_listed && !roce_findings_have(labels[index]->findings, worst->kind)))
            continue;
        worst->connection = is_listed ? labels[index]->number : 0;
        worst->severity = ROCE_MIN(worst->severity, shown_finding(window, worst->kind)->severity);
        roce_array_add(&window->digests, &digest, sizeof digest);
    }
}

static bool replace_digests(struct roce_window *window, const struct roce_engine *whole,
                            struct roce_snapshot *copy)
{
    const struct roce_label **labels =
        calloc(copy->connection_count + 1, sizeof(struct roce_label *));
    struct roce_digest *digests = window->digests.items;

    if (!labels)
        return false;
    for (size_t i = 0; i < copy->connection_count; i++)
        labels[window->labels[i].index] = &window->labels[i];
    settle_digests(window);
    for (size_t i = 0; i < window->digests.count; i++)
        digests[i].worst.connection = roce_engine_connection_number(whole, digests[i].worst.flow);
    add_summed_digests(window, copy, labels);
    free(labels);
    roce_array_sort(&window->digests, sizeof *digests, by_connection);
    free(copy->digests);
    copy->digests = window->digests.items;
    copy->digest_count = window->digests.count;
    window->digests.items = NULL;
    return !window->digests.out_of_memory;
}

static bool relabel_connections(const struct roce_window *window, struct roce_snapshot *copy)
{
    const struct roce_scope scope = {.snapshot = &window->shown, .window = &window->view};
    struct roce_trail *trails = calloc(2 * copy->connection_count + 1, sizeof *trails);

    if (!trails)
        return false;
    for (size_t i = 0; i < copy->connection_count; i++) {
        roce_scope_connection(&scope, i, &copy->copies[i]);
        memcpy(&trails[2 * i], &copy->trails[2 * window->labels[i].index], 2 * sizeof *trails);
    }
    free(copy->trails);
    copy->trails = trails;
    for (size_t i = 0; i < copy->queue_count; i++)
        copy->queues[i] = window->own->queues[i];
    copy->totals = window->shown.totals;
    return true;
}

struct roce_snapshot *roce_window_export(struct roce_window *window,
                                         const struct roce_engine *whole)
{
    struct roce_snapshot *copy = roce_snapshot_take(window->engine, ROCE_SNAPSHOT_COPY_TRAILS);

    if (copy && replace_digests(window, whole, copy) && relabel_connections(window, copy) &&
        roce_snapshot_gather_findings(copy))
        return copy;
    roce_snapshot_free(copy);
    return NULL;
}
