/* Gives a window's connections the numbers and findings of the whole analysis. */
#include "window/state.h"

static int by_number(const void *first, const void *second)
{
    const struct roce_label *a = first;
    const struct roce_label *b = second;
    return a->number != b->number ? ROCE_ORDER(a->number, b->number)
                                  : ROCE_ORDER(a->index, b->index);
}

/* The first label that does not come before `wanted`. */
static size_t find_label(const struct roce_window *window, struct roce_label wanted)
{
    size_t low = 0;
    for (size_t high = window->own->connection_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_number(&window->labels[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* What the whole analysis has evicted gets a number above all of its own. */
static void give_numbers(struct roce_window *window, const struct roce_engine *whole,
                         const struct roce_snapshot *of_whole)
{
    struct roce_connection connection = {0};
    if (of_whole->connection_count > 0)
        roce_snapshot_connection(of_whole, of_whole->connection_count - 1, &connection);

    uint32_t highest = connection.number;
    for (size_t i = 0; i < window->own->connection_count; i++) {
        roce_snapshot_connection(window->own, i, &connection);
        uint32_t number = roce_engine_connection_number(
            whole, roce_window_whole_flow(window, connection.flows[0]));
        window->labels[i] = (struct roce_label){i, .number = number ? number : ++highest};
    }
}

/* Storage queues name their connections by place, so they follow. */
static void sort_by_number(struct roce_window *window)
{
    struct roce_storage_queue *queues = window->own->queues;

    for (size_t i = 0; i < window->own->queue_count; i++)
        queues[i].connection = window->labels[queues[i].index].number;
    qsort(window->labels, window->own->connection_count, sizeof *window->labels, by_number);
    for (size_t i = 0; i < window->own->queue_count; i++)
        queues[i].index = find_label(
            window, (struct roce_label){queues[i].index, .number = queues[i].connection});
}

/* Where only one end is heard, as while it retries, the whole analysis knows its QP. */
static void pair_if_alone(struct roce_window *window, const struct roce_engine *whole, size_t at)
{
    struct roce_label *label = &window->labels[at];
    struct roce_connection own;
    struct roce_connection known;
    if ((at > 0 && label[-1].number == label->number) ||
        (at + 1 < window->own->connection_count && label[1].number == label->number))
        return;

    roce_snapshot_connection(window->own, label->index, &own);
    roce_flow flow = roce_window_whole_flow(window, own.flows[0]);
    if (own.paired_by != ROCE_PAIRED_NOT || own.ends[0].qpn != ROCE_UNKNOWN || !flow ||
        !roce_engine_connection(whole, flow, &known) || known.paired_by == ROCE_PAIRED_NOT)
        return;
    label->paired_by = known.paired_by;
    label->source_qpn = known.ends[known.flows[1] == flow].qpn;
    window->shown.totals.unpaired -= window->shown.totals.unpaired > 0;
}

/* Two halves that only the whole analysis could pair have one number. */
static void apply_mark(struct roce_window *window, const struct mark *mark)
{
    struct roce_label *end = window->labels + window->own->connection_count;
    struct roce_label *label =
        window->labels + find_label(window, (struct roce_label){.number = mark->number});

    for (; label < end && label->number == mark->number; label++) {
        roce_findings_add(&label->findings, mark->kind);
        label->severity = ROCE_MAX(label->severity, mark->severity);
    }
}

bool roce_window_label_connections(struct roce_window *window, const struct roce_engine *whole,
                                   const struct roce_snapshot *of_whole)
{
    window->labels = calloc(window->own->connection_count + 1, sizeof *window->labels);
    if (!window->labels)
        return false;
    give_numbers(window, whole, of_whole);
    sort_by_number(window);
    for (size_t i = 0; i < window->own->connection_count; i++)
        pair_if_alone(window, whole, i);
    for (size_t i = 0; i < window->marks.count; i++)
        apply_mark(window, (const struct mark *)window->marks.items + i);
    return true;
}
