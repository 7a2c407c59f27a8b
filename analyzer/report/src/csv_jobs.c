/* The jobs' operations and members. */
#include "csv_tables.h"
#include "jobs.h"

typedef void row_writer(struct csv *csv, const struct roce_report *report,
                        const struct roce_job *job, uint32_t index);

static void write_operation(struct csv *csv, const struct roce_report *report,
                            const struct roce_job *job, uint32_t index)
{
    const struct roce_operation *operation = &job->operations[index];

    roce_csv_uint(csv, "operation", index + 1);
    roce_csv_bool(csv, "complete", operation->is_complete);
    roce_csv_moment(csv, report, "start_ns", "start_s", operation->first_entry_ns);
    roce_csv_known(csv, "duration_ns", operation->duration_ns);
    roce_csv_text(csv, "last_to_enter",
                  roce_address_text(&job->members[operation->last_to_enter].address).text);
    roce_csv_known(csv, "waited_ns", operation->waited_ns);
    roce_csv_uint(csv, "bytes", operation->bytes);
    roce_csv_known(csv, "bus_bps", operation->bus_rate);
    roce_csv_known(csv, "link_bps", job->link_speed);
}

static void write_member(struct csv *csv, const struct roce_report *report,
                         const struct roce_job *job, uint32_t index)
{
    const struct roce_job_member *member = &job->members[index];
    struct csv_list ranks = {0};
    (void)report;

    for (uint32_t i = 0; i < member->rank_count; i++)
        roce_csv_list_add_number(&ranks, (uint64_t)member->ranks[i]);
    roce_csv_text(csv, "address", roce_address_text(&member->address).text);
    roce_csv_text(csv, "ranks", ranks.text);
    for (unsigned activity = 0; activity < ROCE_RANK_ACTIVITY_COUNT; activity++)
        roce_csv_known(csv, roce_phrase("%s_ns", roce_rank_activity_name(activity)).text,
                       member->time_ns[activity]);
    roce_csv_known(csv, "first_data_ns", member->first_data_ns);
    roce_csv_uint(csv, "times_last", member->times_last);
    roce_csv_uint(csv, "times_late", member->times_late);
    roce_csv_known(csv, "late_ns", member->is_timed ? member->late_ns : ROCE_UNKNOWN);
}

static void write_row(struct csv *csv, const struct roce_report *report, const struct roce_job *job,
                      row_writer *write, uint32_t index)
{
    roce_csv_uint(csv, "job", csv->is_heading ? 0 : (uint64_t)(job - report->fabric->jobs) + 1);
    roce_csv_text(csv, "pattern", roce_pattern_name(job->pattern));
    write(csv, report, job, index);
    roce_csv_end_row(csv);
}

static void write_table(struct roce_printer *printer, const struct roce_report *report,
                        row_writer *write)
{
    struct roce_job none = {.members = &(struct roce_job_member){0},
                            .operations = &(struct roce_operation){0}};
    struct csv csv = {printer, .is_heading = true};

    write_row(&csv, report, &none, write, 0);
    for (size_t i = 0; report->fabric && i < report->fabric->job_count; i++) {
        const struct roce_job *job = &report->fabric->jobs[i];
        uint32_t count = write == write_member ? job->member_count : job->operation_count;

        for (uint32_t row = roce_scope_has_job(&report->scope, job) ? 0 : count; row < count; row++)
            write_row(&csv, report, job, write, row);
    }
}

void roce_csv_operations(struct roce_printer *printer, const struct roce_report *report,
                         const struct roce_series *series)
{
    (void)series;
    write_table(printer, report, write_operation);
}

void roce_csv_ranks(struct roce_printer *printer, const struct roce_report *report,
                    const struct roce_series *series)
{
    (void)series;
    write_table(printer, report, write_member);
}
