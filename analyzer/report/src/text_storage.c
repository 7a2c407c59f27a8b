/* NVMe-oF queues: is it the network or the target? */
#include "text.h"

struct queues {
    const struct roce_scope *scope;
    const struct roce_ranking *ranking;
};

static struct roce_phrase thousandths_text(int64_t value)
{
    if (value < 0)
        return roce_phrase("-");
    if (value >= 100000)
        return roce_phrase("%s", roce_count_text((uint64_t)(value + 500) / 1000).text);
    if (value > 0 && value < 10)
        return roce_phrase("<0.01");
    return roce_phrase("%.*f", value < 10000 ? 2 : 1, (double)value / 1000);
}

static uint64_t commands_of(const struct roce_nvme_queue *queue)
{
    uint64_t commands = 0;
    for (size_t kind = 0; kind < ROCE_NVME_CLASS_COUNT; kind++)
        commands += queue->work[kind].commands;
    return commands;
}

static const struct roce_nvme_queue *queue_at(const struct queues *queues, size_t rank)
{
    return &queues->scope->snapshot->nvme[queues->ranking->ranks[rank].index];
}

static void queue_rows(struct table *table, const void *context)
{
    const struct queues *queues = context;
    for (size_t i = 0; i < queues->ranking->count; i++) {
        const struct roce_nvme_queue *queue = queue_at(queues, i);
        struct roce_connection connection;
        roce_scope_connection(queues->scope, queue->index, &connection);

        roce_cell(table, roce_number_text(queue->connection).text);
        roce_cell(table, roce_end_text(&connection, queue->host_end).text);
        roce_cell(table, roce_end_text(&connection, !queue->host_end).text);
        roce_cell(table, queue->id == 0 ? "admin" : roce_number_text(queue->id).text);
        roce_cell(table, thousandths_text(queue->milli_depth ? queue->milli_depth : 1).text);
        roce_cell(table, queue->max_depth ? roce_count_text(queue->max_depth).text : "-");
        roce_cell(table, roce_count_text(queue->open).text);
        roce_cell(table, roce_count_text(queue->unmatched_completions).text);
    }
}

/* Calls `row` for each class of commands that a listed queue has, after the row's first cells. */
static void each_class(struct table *table, const struct queues *queues, bool timed,
                       void (*row)(struct table *table, const struct roce_nvme_work *work))
{
    for (size_t i = 0; i < queues->ranking->count; i++) {
        const struct roce_nvme_queue *queue = queue_at(queues, i);
        bool is_first = true;
        for (size_t kind = 0; kind < ROCE_NVME_CLASS_COUNT; kind++) {
            const struct roce_nvme_work *work = &queue->work[kind];
            if (!(timed ? work->times[ROCE_NVME_LATENCY].samples : work->commands))
                continue;
            roce_cell(table, is_first ? roce_number_text(queue->connection).text : "");
            roce_cell(table, roce_nvme_class_name(kind));
            row(table, work);
            is_first = false;
        }
    }
}

static void work_row(struct table *table, const struct roce_nvme_work *work)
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

static void time_row(struct table *table, const struct roce_nvme_work *work)
{
    const struct roce_latency *all = &work->times[ROCE_NVME_LATENCY];
    const struct roce_latency *wait = &work->times[ROCE_NVME_WAIT];
    const struct roce_latency *transfer = &work->times[ROCE_NVME_TRANSFER];
    const int64_t times[] = {all->p50_ns,  all->p99_ns,      all->max_ns,     wait->p50_ns,
                             wait->p99_ns, transfer->p50_ns, transfer->p99_ns};
    uint64_t mean_ns = (uint64_t)(wait->mean_ns + transfer->mean_ns);

    for (size_t i = 0; i < ROCE_COUNT(times); i++)
        roce_cell(table, roce_duration_text(times[i]).text);
    roce_cell(table, wait->samples && mean_ns
                         ? roce_share_text((uint64_t)wait->mean_ns, mean_ns).text
                         : "-");
}

static void time_rows(struct table *table, const void *queues)
{
    each_class(table, queues, true, time_row);
}

static bool lists_any_time(const struct queues *queues)
{
    for (size_t i = 0; i < queues->ranking->count; i++) {
        for (size_t kind = 0; kind < ROCE_NVME_CLASS_COUNT; kind++)
            if (queue_at(queues, i)->work[kind].times[ROCE_NVME_LATENCY].samples)
                return true;
    }
    return false;
}

static void write_times(struct page *page, const struct queues *queues)
{
    static const struct column columns[] = {
        {"#", 0},
        {"Kind", COLUMN_LEFT},
        {"p50", 0},
        {"p99", 0},
        {"Max", 0},
        {"Wait p50", 0},
        {"Wait p99", 0},
        {"Transfer p50", 0},
        {"Transfer p99", 0},
        {"Waiting", 0},
    };
    if (!lists_any_time(queues))
        return;
    roce_page_heading(page, "NVMe-oF latency");
    roce_table(page, columns, ROCE_COUNT(columns), time_rows, queues);
    roce_page_add(page, "Wait is the target's time, with the trip there from the capture point and "
                        "back. Transfer is the network's: moving data, and resending commands.");
    roce_page_end_styled(page, NULL, ROCE_STYLE_FAINT);
}

static void write_queues(struct page *page, const struct queues *queues)
{
    static const struct column queue_columns[] = {
        {"#", 0},
        {"Host", COLUMN_LEFT | COLUMN_YIELDS},
        {"Target", COLUMN_LEFT | COLUMN_YIELDS},
        {"Queue", 0},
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
    roce_page_heading(page, "NVMe-oF queues");
    roce_table(page, queue_columns, ROCE_COUNT(queue_columns), queue_rows, queues);
    roce_page_left_out(page, queues->ranking->count, queues->ranking->offered);
    roce_page_blank(page);
    roce_table(page, work_columns, ROCE_COUNT(work_columns), work_rows, queues);
    write_times(page, queues);
}

bool roce_text_storage(struct page *page, const struct roce_report *report)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    struct roce_ranking ranking;
    if (snapshot->nvme_count == 0)
        return true;
    if (!roce_ranking_init(&ranking, ROCE_MIN(roce_text_top(report), snapshot->nvme_count)))
        return false;
    for (size_t i = 0; i < snapshot->nvme_count; i++)
        if (roce_scope_has_queue(&report->scope, &snapshot->nvme[i]))
            roce_ranking_offer(&ranking, commands_of(&snapshot->nvme[i]), i);
    roce_ranking_sort(&ranking);
    if (ranking.count > 0)
        write_queues(page, &(struct queues){&report->scope, &ranking});
    roce_ranking_free(&ranking);
    return true;
}
