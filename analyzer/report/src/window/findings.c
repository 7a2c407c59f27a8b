/* Which findings of the whole capture belong to a window. */
#include "window/state.h"
#include "window/tally.h"

/* An episode lasts for the time that it cost, and at least until its last evidence. */
static bool touches(const struct roce_window *window, const struct roce_occurrence *occurrence)
{
    bool reaches =
        ROCE_MAX(occurrence->cost.time_ns, 0) >= window->view.from_ns - occurrence->time_ns;
    for (size_t i = 0; i < ROCE_OCCURRENCE_FRAMES && window->first_frame; i++)
        reaches |= occurrence->frames[i] >= window->first_frame;
    return reaches && occurrence->time_ns <= window->view.to_ns;
}

static void add_mark(struct roce_window *window, struct mark mark)
{
    roce_array_add(&window->marks, &mark, sizeof mark);
}

static void take_if_touching(struct roce_window *window, const struct roce_occurrence *occurrence)
{
    if (!touches(window, occurrence))
        return;
    roce_tally_occurrence(&window->findings[occurrence->kind], occurrence);
    roce_window_add_digest(window, occurrence);
    if (occurrence->flow)
        add_mark(window,
                 (struct mark){occurrence->flow, 0, occurrence->kind, occurrence->severity});
}

void roce_window_note(struct roce_window *window, const struct roce_occurrence *occurrence)
{
    window->announced[occurrence->kind]++;
    take_if_touching(window, occurrence);
}

static const struct roce_finding *find_kind(const struct roce_snapshot *snapshot,
                                            enum roce_finding_kind kind)
{
    for (size_t i = 0; i < snapshot->finding_count; i++)
        if (snapshot->findings[i].kind == kind)
            return &snapshot->findings[i];
    return NULL;
}

/* The analysis of the whole capture, once it has finished. */
struct whole {
    const struct roce_engine *engine;
    struct roce_scope scope;
};

/* False if the whole analysis does not say that the connection has this finding. */
static bool mark_if_confirmed(struct roce_window *window, const struct whole *whole,
                              uint32_t number, const struct roce_finding *finding)
{
    struct roce_connection connection;
    size_t index;
    if (!roce_find_connection(&whole->scope, number, &index, &connection) ||
        !roce_findings_have(connection.findings, finding->kind))
        return false;
    add_mark(window, (struct mark){0, number, finding->kind,
                                   ROCE_MIN(finding->severity, connection.severity)});
    return true;
}

/* For a finding of the window's engine. False if it has connections, and none is confirmed. */
static bool mark_own_connections(struct roce_window *window, const struct whole *whole,
                                 const struct roce_finding *own)
{
    struct roce_scope scope = {.snapshot = window->own};
    bool confirmed = own->connection_count == 0;

    for (size_t i = 0; i < own->connection_count; i++) {
        struct roce_connection connection;
        size_t index;
        if (!roce_find_connection(&scope, own->connections[i], &index, &connection))
            continue;
        roce_flow flow = roce_window_whole_flow(window, connection.flows[0]);
        confirmed |= mark_if_confirmed(window, whole,
                                       roce_engine_connection_number(whole->engine, flow), own);
    }
    return confirmed;
}

/* An episode of a link, such as a storm, does not name the connections that it held up. */
static void mark_bystanders(struct roce_window *window, const struct whole *whole,
                            const struct roce_finding *of_whole)
{
    const struct roce_finding *finding = &window->findings[of_whole->kind];
    const struct roce_finding *own = find_kind(window->own, of_whole->kind);

    if (finding->occurrence_total == of_whole->occurrence_total) {
        for (size_t i = 0; i < of_whole->connection_count; i++)
            mark_if_confirmed(window, whole, of_whole->connections[i], finding);
    } else if (own) {
        mark_own_connections(window, whole, own);
    }
}

/* What had not ended with the capture was never announced, and is only in the snapshot. */
static void take_unannounced(struct roce_window *window, const struct roce_finding *of_whole)
{
    const struct roce_finding *finding = &window->findings[of_whole->kind];

    for (size_t i = 0; i < of_whole->occurrence_count; i++) {
        const struct roce_occurrence *occurrence = &of_whole->occurrences[i];
        bool is_known = false;
        for (size_t j = 0; j < finding->occurrence_count; j++)
            is_known |= memcmp(finding->occurrences[j].frames, occurrence->frames,
                               sizeof occurrence->frames) == 0 &&
                        finding->occurrences[j].flow == occurrence->flow;
        if (!is_known)
            take_if_touching(window, occurrence);
    }
}

/*
 * A finding that sums up a state, such as congestion, must have the window's own figures. So it is
 * taken from the window's engine, but only as far as the whole analysis agrees.
 */
static void take_summed(struct roce_window *window, const struct whole *whole,
                        const struct roce_finding *of_whole)
{
    const struct roce_finding *own = find_kind(window->own, of_whole->kind);
    if (!own)
        return;

    struct roce_finding finding = *own;
    finding.severity = ROCE_MIN(own->severity, of_whole->severity);
    for (size_t i = 0; i <= finding.occurrence_count; i++) {
        struct roce_occurrence *it = i == 0 ? &finding.worst : &finding.occurrences[i - 1];
        it->flow = roce_window_whole_flow(window, it->flow);
        it->severity = ROCE_MIN(it->severity, finding.severity);
    }
    if (!mark_own_connections(window, whole, &finding))
        return;
    window->findings[finding.kind] = finding;
    roce_findings_add(&window->summed, finding.kind);
}

static void complete_finding(struct roce_window *window, const struct whole *whole,
                             const struct roce_finding *of_whole)
{
    const struct roce_finding *finding = &window->findings[of_whole->kind];
    uint64_t announced = window->announced[of_whole->kind];
    bool has_unannounced = announced == 0 || announced < of_whole->occurrence_total;

    /* A failure is an episode too: it shows in what went before it and in the silence after it. */
    if (has_unannounced && (finding->occurrence_total || of_whole->severity == ROCE_SEVERITY_ERROR))
        take_unannounced(window, of_whole);
    if (has_unannounced && !finding->occurrence_total)
        take_summed(window, whole, of_whole);
    else if (finding->occurrence_total && !finding->worst.flow)
        mark_bystanders(window, whole, of_whole);
}

static int by_kind_and_number(const void *first, const void *second)
{
    const struct mark *a = first;
    const struct mark *b = second;
    return a->kind != b->kind ? ROCE_ORDER(a->kind, b->kind) : ROCE_ORDER(a->number, b->number);
}

static void list_connections(struct roce_window *window, const struct roce_engine *whole)
{
    struct mark *marks = window->marks.items;
    size_t listed = 0;

    for (size_t kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        struct roce_finding *finding = &window->findings[kind];
        finding->connection_total = finding->connection_count = 0;
        finding->connections = NULL;
        for (size_t i = 0; i <= finding->occurrence_count; i++) {
            struct roce_occurrence *it = i == 0 ? &finding->worst : &finding->occurrences[i - 1];
            it->connection = roce_engine_connection_number(whole, it->flow);
        }
    }
    for (size_t i = 0; i < window->marks.count; i++)
        if (marks[i].flow)
            marks[i].number = roce_engine_connection_number(whole, marks[i].flow);
    roce_array_sort(&window->marks, sizeof *marks, by_kind_and_number);

    for (size_t i = 0; i < window->marks.count; i++) {
        struct roce_finding *finding = &window->findings[marks[i].kind];
        if (marks[i].number && i > 0 && by_kind_and_number(&marks[i - 1], &marks[i]) == 0)
            continue;
        finding->connection_total++;
        if (!marks[i].number)
            continue;
        if (finding->connection_count++ == 0)
            finding->connections = &window->numbers[listed];
        window->numbers[listed++] = marks[i].number;
    }
}

/* Kinds that were not found have no severity, and come last. */
static int worst_first(const void *first, const void *second)
{
    const struct roce_finding *a = first;
    const struct roce_finding *b = second;
    return a->severity != b->severity ? ROCE_ORDER(b->severity, a->severity)
                                      : ROCE_ORDER(a->kind, b->kind);
}

static void show_findings(struct roce_window *window)
{
    struct roce_snapshot *shown = &window->shown;

    qsort(window->findings, ROCE_FINDING_KIND_COUNT, sizeof *window->findings, worst_first);
    *shown = *window->own;
    shown->findings = window->findings;
    shown->finding_count = 0;
    for (size_t i = 0; i < ROCE_FINDING_KIND_COUNT; i++)
        shown->finding_count += window->findings[i].severity != ROCE_SEVERITY_NONE;
}

bool roce_window_settle_findings(struct roce_window *window, const struct roce_engine *engine,
                                 const struct roce_snapshot *of_whole)
{
    struct whole whole = {engine, {.snapshot = of_whole}};

    for (size_t i = 0; i < of_whole->finding_count; i++)
        complete_finding(window, &whole, &of_whole->findings[i]);
    window->numbers = calloc(window->marks.count + 1, sizeof *window->numbers);
    if (!window->numbers || window->marks.out_of_memory)
        return false;
    list_connections(window, engine);
    show_findings(window);
    return true;
}
