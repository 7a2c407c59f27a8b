/* Storage: is it the network or the target? */
#include <inttypes.h>
#include <stdlib.h>

#include "report/storage.h"
#include "text.h"

#define BRIEF_TARGETS  6
#define BRIEF_COMMANDS 3

struct queues {
    const struct roce_scope *scope;
    const struct roce_ranking *ranking;
};

static struct roce_phrase thousandths_text(int64_t value)
{
    if (value < 0)
        return roce_phrase("-");
    if (value >= 100000)
        return roce_phrase("%s", roce_count_text(((uint64_t)value + 500) / 1000).text);
    if (value > 0 && value < 10)
        return roce_phrase("<0.01");
    return roce_phrase("%.*f", value < 10000 ? 2 : 1, (double)value / 1000);
}

static uint64_t commands_of(const struct roce_storage_queue *queue)
{
    uint64_t commands = 0;
    for (size_t kind = 0; kind < ROCE_COMMAND_KINDS; kind++)
        commands += queue->work[kind].commands;
    return commands;
}

static const struct roce_storage_queue *queue_at(const struct queues *queues, size_t rank)
{
    return &queues->scope->snapshot->queues[queues->ranking->ranks[rank].index];
}

static void queue_rows(struct table *table, const void *context)
{
    const struct queues *queues = context;
    for (size_t i = 0; i < queues->ranking->count; i++) {
        const struct roce_storage_queue *queue = queue_at(queues, i);
        struct roce_connection connection;
        roce_scope_connection(queues->scope, queue->index, &connection);

        roce_cell(table, roce_number_text(queue->connection).text);
        roce_cell(table, roce_end_text(&connection, queue->host_end).text);
        roce_cell(table, roce_end_text(&connection, !queue->host_end).text);
        roce_cell(table, roce_protocol_name(queue->protocol));
        roce_cell(table, queue->id == 0 ? "admin" : roce_number_text(queue->id).text);
        roce_cell(table, thousandths_text(queue->milli_depth ? queue->milli_depth : 1).text);
        roce_cell(table, queue->max_depth ? roce_count_text(queue->max_depth).text : "-");
        roce_cell(table, roce_count_text(queue->open).text);
        roce_cell(table, roce_count_text(queue->unmatched_completions).text);
    }
}

/* Calls `row` for each class of commands that a listed queue has, after the row's first cells. */
static void each_class(struct table *table, const struct queues *queues, bool timed,
                       void (*row)(struct table *table, const struct roce_storage_work *work))
{
    for (size_t i = 0; i < queues->ranking->count; i++) {
        const struct roce_storage_queue *queue = queue_at(queues, i);
        bool is_first = true;
        for (size_t kind = 0; kind < ROCE_COMMAND_KINDS; kind++) {
            const struct roce_storage_work *work = &queue->work[kind];
            if (!(timed ? work->times[ROCE_SPAN_LATENCY].samples : work->commands))
                continue;
            roce_cell(table, is_first ? roce_number_text(queue->connection).text : "");
            roce_cell(table, roce_command_kind_name(kind));
            row(table, work);
            is_first = false;
        }
    }
}

static void work_row(struct table *table, const struct roce_storage_work *work)
{
    const int64_t sizes[] = {work->min_size, work->mean_size, work->max_size};
    roce_cell(table, roce_count_text(work->commands).text);
    roce_cell(table, roce_count_text(work->completed).text);
    roce_cell(table, roce_count_text(work->failed).text);
    roce_cell(table, thousandths_text(work->milli_iops).text);
    roce_cell(table, roce_bytes_text(work->bytes).text);
    for (size_t i = 0; i < ROCE_COUNT(sizes); i++)
        roce_cell(table, sizes[i] < 0 ? "-" : roce_bytes_text((uint64_t)sizes[i]).text);
}

static void work_rows(struct table *table, const void *queues)
{
    each_class(table, queues, false, work_row);
}

static void time_row(struct table *table, const struct roce_storage_work *work)
{
    const struct roce_latency *all = &work->times[ROCE_SPAN_LATENCY];
    const struct roce_latency *wait = &work->times[ROCE_SPAN_WAIT];
    const struct roce_latency *transfer = &work->times[ROCE_SPAN_TRANSFER];
    const int64_t times[] = {all->p50_ns,  all->p99_ns,      all->max_ns,     wait->p50_ns,
                             wait->p99_ns, transfer->p50_ns, transfer->p99_ns};
    int64_t unclear_ns = work->times[ROCE_SPAN_UNCLEAR].p99_ns;

    for (size_t i = 0; i < ROCE_COUNT(times); i++)
        roce_cell(table, roce_duration_text(times[i]).text);
    roce_cell(table, unclear_ns > 0 ? roce_duration_text(unclear_ns).text : "-");
}

static void time_rows(struct table *table, const void *queues)
{
    each_class(table, queues, true, time_row);
}

static bool lists_any_time(const struct queues *queues)
{
    for (size_t i = 0; i < queues->ranking->count; i++) {
        for (size_t kind = 0; kind < ROCE_COMMAND_KINDS; kind++)
            if (queue_at(queues, i)->work[kind].times[ROCE_SPAN_LATENCY].samples)
                return true;
    }
    return false;
}

static void write_times(struct page *page, const struct queues *queues)
{
    static const struct column columns[] = {
        {"#", 0},           {"Kind", COLUMN_LEFT},
        {"p50", 0},         {"p99", 0},
        {"Max", 0},         {"Target p50", COLUMN_SPARE},
        {"Target p99", 0},  {"Network p50", COLUMN_SPARE},
        {"Network p99", 0}, {"Unclear p99", COLUMN_OPTIONAL},
    };
    if (!lists_any_time(queues))
        return;
    roce_page_heading(page, "Storage latency by queue");
    roce_table(page, columns, ROCE_COUNT(columns), time_rows, queues);
}

static void write_queues(struct page *page, const struct queues *queues)
{
    static const struct column queue_columns[] = {
        {"#", 0},
        {"Host", COLUMN_LEFT | COLUMN_YIELDS},
        {"Target", COLUMN_LEFT | COLUMN_YIELDS},
        {"Protocol", COLUMN_LEFT | COLUMN_SPARE},
        {"Queue", COLUMN_OPTIONAL},
        {"Mean depth", 0},
        {"Max depth", 0},
        {"Open", COLUMN_OPTIONAL},
        {"Unmatched", COLUMN_OPTIONAL},
    };
    static const struct column work_columns[] = {
        {"#", 0},
        {"Kind", COLUMN_LEFT},
        {"Commands", 0},
        {"Completed", 0},
        {"Failed", COLUMN_OPTIONAL},
        {"IOPS", 0},
        {"Bytes", 0},
        {"Min size", COLUMN_OPTIONAL},
        {"Mean size", COLUMN_OPTIONAL},
        {"Max size", COLUMN_OPTIONAL},
    };
    roce_page_heading(page, "Storage queues");
    roce_table(page, queue_columns, ROCE_COUNT(queue_columns), queue_rows, queues);
    roce_page_left_out(page, queues->ranking->count, queues->ranking->offered);
    roce_page_blank(page);
    roce_table(page, work_columns, ROCE_COUNT(work_columns), work_rows, queues);
    write_times(page, queues);
}

bool roce_text_queues(struct page *page, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    struct roce_ranking ranking;
    if (snapshot->queue_count == 0)
        return true;
    if (!roce_ranking_init(&ranking, ROCE_MIN(roce_text_top(report), snapshot->queue_count)))
        return false;
    for (size_t i = 0; i < snapshot->queue_count; i++)
        if (roce_scope_has_queue(&report->scope, &snapshot->queues[i]))
            roce_ranking_offer(&ranking, commands_of(&snapshot->queues[i]), i);
    roce_ranking_sort(&ranking);
    if (ranking.count > 0)
        write_queues(page, &(struct queues){&report->scope, &ranking});
    roce_ranking_free(&ranking);
    return true;
}

struct targets {
    const struct roce_report *report;
    struct roce_storage storage;
    struct roce_ranking ranking;
    size_t commands_shown;
};

static void target_rows(struct table *table, const void *context)
{
    const struct targets *targets = context;
    for (size_t i = 0; i < targets->ranking.count; i++) {
        const struct roce_storage_target *it =
            &targets->storage.targets[targets->ranking.ranks[i].index];

        roce_cell(table, roce_address_text(&it->address).text);
        roce_cell(table, roce_protocol_name(it->protocol));
        roce_cell(table, roce_command_kind_name(it->kind));
        roce_cell(table, roce_count_text(it->commands).text);
        roce_cell(table, roce_duration_text(it->latency.p50_ns).text);
        roce_cell(table, roce_duration_text(it->latency.p99_ns).text);
        roce_cell(table, roce_duration_text(it->latency.max_ns).text);
        for (size_t side = 0; side < ROCE_BLAME_COUNT; side++)
            roce_cell(table, it->spent_ns[side]
                                 ? roce_share_text(it->spent_ns[side], roce_target_time(it)).text
                                 : "-");
    }
}

static void write_targets(struct page *page, const struct targets *targets)
{
    static const struct column columns[] = {
        {"Address", COLUMN_LEFT | COLUMN_YIELDS},
        {"Protocol", COLUMN_LEFT | COLUMN_SPARE},
        {"Kind", COLUMN_LEFT},
        {"Commands", COLUMN_SPARE},
        {"p50", 0},
        {"p99", 0},
        {"Max", COLUMN_SPARE},
        {"Target", 0},
        {"Network", 0},
        {"Unclear", COLUMN_OPTIONAL},
    };
    roce_page_heading(page, "Storage targets: latency, and whose time it is");
    roce_table(page, columns, ROCE_COUNT(columns), target_rows, targets);
    roce_page_left_out(page, targets->ranking.count, targets->ranking.offered);
    for (size_t i = 0; i < targets->ranking.count; i++) {
        if (!targets->storage.targets[targets->ranking.ranks[i].index].spent_ns[ROCE_BLAME_UNCLEAR])
            continue;
        roce_page_add(page, "Unclear is silence that may hide a loss. A capture next to the target "
                            "would tell.");
        roce_page_end_styled(page, NULL, ROCE_STYLE_FAINT);
        return;
    }
}

static void command_rows(struct table *table, const void *context)
{
    const struct targets *targets = context;
    for (size_t i = 0; i < targets->commands_shown; i++) {
        const struct roce_storage_queue *queue = targets->storage.slowest[i].queue;
        const struct roce_timed_command *command = targets->storage.slowest[i].command;

        roce_cell(table, roce_number_text(queue->connection).text);
        roce_cell(table, roce_command_name(command));
        roce_cell(table, command->length ? roce_bytes_text(command->length).text : "-");
        roce_cell(table, roce_duration_text(roce_command_latency(command)).text);
        for (size_t side = 0; side < ROCE_BLAME_COUNT; side++)
            roce_cell(table, command->spent_ns[side]
                                 ? roce_duration_text(command->spent_ns[side]).text
                                 : "-");
        roce_cell(
            table,
            roce_phrase("%" PRIu64 ", %" PRIu64, command->frame, command->completion_frame).text);
        roce_cell_name(table, roce_point_name(targets->report, queue->point));
    }
}

static void write_slowest(struct page *page, const struct targets *targets)
{
    static const struct column columns[] = {
        {"#", 0},
        {"Command", COLUMN_LEFT | COLUMN_YIELDS},
        {"Size", COLUMN_OPTIONAL | COLUMN_SPARE},
        {"Latency", 0},
        {"Target", 0},
        {"Network", 0},
        {"Unclear", COLUMN_OPTIONAL},
        {"Frames", COLUMN_LEFT | COLUMN_YIELDS},
        {"At point", COLUMN_LEFT | COLUMN_OPTIONAL | COLUMN_YIELDS},
    };
    if (!targets->commands_shown)
        return;
    roce_page_heading(page, "Slowest commands");
    roce_table(page, columns, ROCE_COUNT(columns), command_rows, targets);
}

static bool has_slow_commands(const struct roce_scope *scope)
{
    for (size_t i = 0; i < scope->snapshot->finding_count; i++) {
        const struct roce_finding *finding = &scope->snapshot->findings[i];
        if (roce_is_storage_latency(finding->kind) && roce_scope_has_finding(scope, finding))
            return true;
    }
    return false;
}

/* Reads and writes come first, and of those the ones with the longest tail. */
static uint64_t target_score(const struct roce_storage_target *target)
{
    return roce_place_score(target->kind <= ROCE_COMMAND_WRITE,
                            (uint64_t)ROCE_MAX(target->latency.p99_ns, 0));
}

bool roce_text_targets(struct page *page, const struct roce_report *report)
{
    struct targets targets = {.report = report};
    size_t rows = report->brief ? BRIEF_TARGETS : roce_text_top(report);

    if (!roce_storage_of(&report->scope, &targets.storage))
        return false;
    if (!targets.storage.target_count)
        return true;
    bool ranked = roce_ranking_init(&targets.ranking, ROCE_MIN(rows, targets.storage.target_count));
    if (ranked) {
        for (size_t i = 0; i < targets.storage.target_count; i++)
            roce_ranking_offer(&targets.ranking, target_score(&targets.storage.targets[i]), i);
        roce_ranking_sort(&targets.ranking);
        if (report->brief)
            rows = has_slow_commands(&report->scope) ? BRIEF_COMMANDS : 0;
        targets.commands_shown = ROCE_MIN(targets.storage.slowest_count, rows);
        write_targets(page, &targets);
        write_slowest(page, &targets);
        roce_ranking_free(&targets.ranking);
    }
    free(targets.storage.targets);
    return ranked;
}
