/* NVMe-oF queues as JSON. */
#include "internal.h"
#include "report/json.h"

bool roce_scope_has_queue(const struct roce_scope *scope, const struct roce_nvme_queue *queue)
{
    struct roce_connection connection;
    if (!roce_selection_narrows(scope->selection))
        return true;
    roce_scope_connection(scope, queue->index, &connection);
    return roce_selection_matches(scope->selection, &connection);
}

static void write_thousandths(struct roce_printer *printer, const char *key, int64_t value)
{
    if (value < 0) {
        roce_json_null(printer, key);
        return;
    }
    roce_json_raw(printer, key, "");
    roce_print_uint(printer, (uint64_t)value / 1000);
    roce_print_char(printer, '.');
    roce_print_padded(printer, (uint64_t)value % 1000, 3);
    roce_print_char(printer, ',');
}

static void write_work(struct roce_printer *printer, const char *key,
                       const struct roce_nvme_work *work)
{
    static const char *const spans[ROCE_NVME_SPAN_COUNT] = {"latency", "wait", "transfer"};
    roce_json_object(printer, key);
    roce_json_uint(printer, "commands", work->commands);
    roce_json_uint(printer, "completed", work->completed);
    roce_json_uint(printer, "failed", work->failed);
    roce_json_uint(printer, "bytes", work->bytes);
    write_thousandths(printer, "iops", work->milli_iops);
    roce_json_known(printer, "min_size", work->min_size);
    roce_json_known(printer, "mean_size", work->mean_size);
    roce_json_known(printer, "max_size", work->max_size);
    for (size_t span = 0; span < ROCE_NVME_SPAN_COUNT; span++)
        roce_json_latency(printer, spans[span], &work->times[span]);
    roce_json_end_object(printer);
}

static void write_queue(struct roce_printer *printer, const struct roce_nvme_queue *queue)
{
    roce_json_object(printer, NULL);
    roce_json_uint(printer, "connection", queue->connection);
    roce_json_uint(printer, "host_end", queue->host_end);
    roce_json_known(printer, "queue", queue->id);
    roce_json_known(printer, "duration_ns", queue->duration_ns);
    write_thousandths(printer, "mean_depth", queue->milli_depth);
    roce_json_nonzero(printer, "max_depth", queue->max_depth);
    roce_json_uint(printer, "open_commands", queue->open);
    roce_json_uint(printer, "unmatched_completions", queue->unmatched_completions);
    for (size_t kind = 0; kind < ROCE_NVME_CLASS_COUNT; kind++)
        write_work(printer, roce_nvme_class_name(kind), &queue->work[kind]);
    roce_json_end_object(printer);
}

void roce_json_storage(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_scope *scope = &report->scope;
    roce_json_array(printer, "nvme");
    for (size_t i = 0; i < scope->snapshot->nvme_count; i++)
        if (roce_scope_has_queue(scope, &scope->snapshot->nvme[i]))
            write_queue(printer, &scope->snapshot->nvme[i]);
    roce_json_end_array(printer);
}
