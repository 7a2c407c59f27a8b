/* Storage queues, their targets and their slowest commands as JSON. */
#include <errno.h>
#include <stdlib.h>

#include "internal.h"
#include "places.h"
#include "report/json.h"
#include "report/storage.h"

static const char *const time_keys[ROCE_BLAME_COUNT] = {"target_ns", "network_ns", "unclear_ns"};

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

static void write_spent(struct roce_printer *printer, const struct roce_latency *latency,
                        const uint64_t *spent_ns)
{
    for (size_t side = 0; side < ROCE_BLAME_COUNT; side++)
        roce_json_known(printer, time_keys[side],
                        latency->samples ? (int64_t)spent_ns[side] : ROCE_UNKNOWN);
}

static void write_work(struct roce_printer *printer, const char *key,
                       const struct roce_storage_work *work)
{
    static const char *const spans[ROCE_SPAN_COUNT] = {"latency", "wait", "transfer", "unclear",
                                                       "after_data"};
    roce_json_object(printer, key);
    roce_json_uint(printer, "commands", work->commands);
    roce_json_uint(printer, "completed", work->completed);
    roce_json_uint(printer, "failed", work->failed);
    roce_json_uint(printer, "bytes", work->bytes);
    write_thousandths(printer, "iops", work->milli_iops);
    roce_json_known(printer, "min_size", work->min_size);
    roce_json_known(printer, "mean_size", work->mean_size);
    roce_json_known(printer, "max_size", work->max_size);
    for (size_t span = 0; span < ROCE_SPAN_COUNT; span++)
        roce_json_latency(printer, spans[span], &work->times[span]);
    write_spent(printer, &work->times[ROCE_SPAN_LATENCY], work->spent_ns);
    roce_json_end_object(printer);
}

static void write_ends(struct roce_printer *printer, const struct roce_scope *scope,
                       const struct roce_storage_queue *queue)
{
    struct roce_connection connection;

    roce_scope_connection(scope, queue->index, &connection);
    roce_json_uint(printer, "connection", queue->connection);
    roce_json_address(printer, "host", &connection.ends[queue->host_end].address);
    roce_json_address(printer, "target", &connection.ends[!queue->host_end].address);
    roce_json_known(printer, "queue", queue->id);
}

static void write_queue(struct roce_printer *printer, const struct roce_scope *scope,
                        const struct roce_storage_queue *queue)
{
    roce_json_object(printer, NULL);
    write_ends(printer, scope, queue);
    roce_json_uint(printer, "host_end", queue->host_end);
    roce_json_bool(printer, "near_target", queue->near_target);
    roce_json_known(printer, "duration_ns", queue->duration_ns);
    write_thousandths(printer, "mean_depth", queue->milli_depth);
    roce_json_nonzero(printer, "max_depth", queue->max_depth);
    roce_json_uint(printer, "open_commands", queue->open);
    roce_json_uint(printer, "unmatched_completions", queue->unmatched_completions);
    for (size_t kind = 0; kind < ROCE_COMMAND_KINDS; kind++)
        write_work(printer, roce_command_kind_name(kind), &queue->work[kind]);
    roce_json_end_object(printer);
}

static uint64_t longest_tail(const struct roce_storage_queue *queue)
{
    int64_t p99_ns = 0;

    for (size_t kind = 0; kind < ROCE_COMMAND_KINDS; kind++)
        p99_ns = ROCE_MAX(p99_ns, queue->work[kind].times[ROCE_SPAN_LATENCY].p99_ns);
    return (uint64_t)p99_ns;
}

/* All in their order, or else the slowest. */
static void write_queues(struct roce_printer *printer, const struct roce_report *report,
                         const char *key, enum roce_protocol protocol)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    bool is_cut = report->storage_rows && report->storage_rows < snapshot->queue_count;
    struct roce_ranking ranking;

    if (!roce_ranking_init(&ranking, is_cut ? report->storage_rows : snapshot->queue_count)) {
        printer->error = ENOMEM;
        return;
    }
    for (size_t i = 0; i < snapshot->queue_count; i++) {
        const struct roce_storage_queue *queue = &snapshot->queues[i];
        if (queue->protocol == protocol && roce_scope_has_queue(&report->scope, queue))
            roce_ranking_offer(&ranking, is_cut ? longest_tail(queue) : 0, i);
    }
    roce_ranking_sort(&ranking);
    roce_json_array(printer, key);
    for (size_t i = 0; i < ranking.count; i++)
        write_queue(printer, &report->scope, &snapshot->queues[ranking.ranks[i].index]);
    roce_json_end_array(printer);
    roce_ranking_free(&ranking);
}

static void write_target(struct roce_printer *printer, const struct roce_storage_target *target)
{
    roce_json_object(printer, NULL);
    roce_json_address(printer, "target", &target->address);
    roce_json_name(printer, "protocol", roce_protocol_name(target->protocol));
    roce_json_name(printer, "kind", roce_command_kind_name(target->kind));
    roce_json_uint(printer, "queues", target->queues);
    roce_json_uint(printer, "commands", target->commands);
    roce_json_uint(printer, "completed", target->completed);
    roce_json_uint(printer, "failed", target->failed);
    roce_json_uint(printer, "bytes", target->bytes);
    write_thousandths(printer, "iops", target->milli_iops);
    roce_json_latency(printer, "latency", &target->latency);
    write_spent(printer, &target->latency, target->spent_ns);
    roce_json_end_object(printer);
}

static void write_command(struct roce_printer *printer, const struct roce_report *report,
                          const struct roce_slow_command *slow)
{
    const struct roce_timed_command *command = slow->command;

    roce_json_object(printer, NULL);
    write_ends(printer, &report->scope, slow->queue);
    roce_json_name(printer, "protocol", roce_protocol_name(slow->queue->protocol));
    roce_json_name(printer, "kind", roce_command_kind_name(command->kind));
    roce_json_name(printer, "command", roce_operation_name(command->operation));
    roce_json_uint(printer, "id", command->id);
    roce_json_nonzero(printer, "bytes", command->length);
    roce_json_known(printer, "latency_ns", roce_command_latency(command));
    for (size_t side = 0; side < ROCE_BLAME_COUNT; side++)
        roce_json_known(printer, time_keys[side], command->spent_ns[side]);
    roce_json_array(printer, "frames");
    roce_json_uint(printer, NULL, command->frame);
    roce_json_uint(printer, NULL, command->completion_frame);
    roce_json_end_array(printer);
    roce_json_point(printer, roce_point_name(report, slow->queue->point));
    roce_json_end_object(printer);
}

void roce_json_storage(struct roce_printer *printer, const struct roce_report *report)
{
    size_t most = report->storage_rows ? report->storage_rows : SIZE_MAX;
    struct roce_storage storage;

    if (!roce_storage_of(&report->scope, &storage))
        printer->error = ENOMEM;
    roce_json_array(printer, "storage_targets");
    for (size_t i = 0; i < storage.target_count && i < most; i++)
        write_target(printer, &storage.targets[i]);
    roce_json_end_array(printer);
    roce_json_array(printer, "slowest_commands");
    for (size_t i = 0; i < storage.slowest_count; i++)
        write_command(printer, report, &storage.slowest[i]);
    roce_json_end_array(printer);
    free(storage.targets);

    write_queues(printer, report, "nvme", ROCE_PROTOCOL_NVME);
    write_queues(printer, report, "nfs", ROCE_PROTOCOL_NFS);
    write_queues(printer, report, "smb_direct", ROCE_PROTOCOL_SMB_DIRECT);
}
