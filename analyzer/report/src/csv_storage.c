/* The tables of storage targets, queues and commands. */
#include <errno.h>
#include <stdlib.h>

#include "csv_tables.h"
#include "places.h"
#include "report/storage.h"
#include "report/units.h"

static const char *const time_names[ROCE_BLAME_COUNT] = {"target_ns", "network_ns", "unclear_ns"};

static void write_latency(struct csv *csv, const struct roce_latency *latency)
{
    csv->prefixes[0] = "latency_";
    roce_csv_latency(csv, latency);
    csv->prefixes[0] = NULL;
}

static void write_work(struct csv *csv, const struct roce_storage_target *work)
{
    roce_csv_text(csv, "protocol", roce_protocol_name(work->protocol));
    roce_csv_text(csv, "kind", roce_command_kind_name(work->kind));
    roce_csv_uint(csv, "commands", work->commands);
    roce_csv_uint(csv, "completed", work->completed);
    roce_csv_uint(csv, "failed", work->failed);
    roce_csv_uint(csv, "bytes", work->bytes);
    roce_csv_known(csv, "iops",
                   work->milli_iops < 0 ? ROCE_UNKNOWN : (work->milli_iops + 500) / 1000);
    write_latency(csv, &work->latency);
    for (unsigned side = 0; side < ROCE_BLAME_COUNT; side++)
        roce_csv_known(csv, time_names[side],
                       work->latency.samples ? (int64_t)work->spent_ns[side] : ROCE_UNKNOWN);
    roce_csv_end_row(csv);
}

static void write_target(struct csv *csv, const struct roce_storage_target *target)
{
    roce_csv_text(csv, "target", roce_address_text(&target->address).text);
    roce_csv_uint(csv, "queues", target->queues);
    write_work(csv, target);
}

static struct roce_storage storage_of(struct roce_printer *printer,
                                      const struct roce_report *report)
{
    struct roce_storage storage;

    if (!roce_storage_of(&report->scope, &storage))
        printer->error = ENOMEM;
    return storage;
}

void roce_csv_targets(struct roce_printer *printer, const struct roce_report *report,
                      const struct roce_series *series)
{
    struct roce_storage storage = storage_of(printer, report);
    struct csv csv = {printer, .is_heading = true};
    (void)series;

    write_target(&csv, &(struct roce_storage_target){0});
    for (size_t i = 0; i < storage.target_count; i++)
        write_target(&csv, &storage.targets[i]);
    free(storage.targets);
}

static void write_ends(struct csv *csv, const struct roce_report *report,
                       const struct roce_storage_queue *queue)
{
    struct roce_connection connection = {0};

    if (!csv->is_heading)
        roce_scope_connection(&report->scope, queue->index, &connection);
    roce_csv_uint(csv, "connection", queue->connection);
    roce_csv_text(csv, "host", roce_address_text(&connection.ends[queue->host_end].address).text);
    roce_csv_text(csv, "target",
                  roce_address_text(&connection.ends[!queue->host_end].address).text);
    roce_csv_known(csv, "queue", queue->id);
}

static void write_queue(struct csv *csv, const struct roce_report *report,
                        const struct roce_storage_queue *queue, enum roce_command_kind kind)
{
    const struct roce_storage_work *work = &queue->work[kind];
    struct roce_storage_target row = {
        .protocol = queue->protocol,
        .kind = kind,
        .commands = work->commands,
        .completed = work->completed,
        .failed = work->failed,
        .bytes = work->bytes,
        .milli_iops = work->milli_iops,
        .latency = work->times[ROCE_SPAN_LATENCY],
    };

    memcpy(row.spent_ns, work->spent_ns, sizeof row.spent_ns);
    write_ends(csv, report, queue);
    write_work(csv, &row);
}

void roce_csv_queues(struct roce_printer *printer, const struct roce_report *report,
                     const struct roce_series *series)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    struct csv csv = {printer, .is_heading = true};
    (void)series;

    write_queue(&csv, report, &(struct roce_storage_queue){0}, ROCE_COMMAND_READ);
    for (size_t i = 0; i < snapshot->queue_count; i++) {
        for (unsigned kind = 0; kind < ROCE_COMMAND_KINDS; kind++)
            if (snapshot->queues[i].work[kind].commands &&
                roce_scope_has_queue(&report->scope, &snapshot->queues[i]))
                write_queue(&csv, report, &snapshot->queues[i], kind);
    }
}
