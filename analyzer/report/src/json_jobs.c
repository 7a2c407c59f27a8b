/* The jobs, their members and their operations. */
#include "internal.h"
#include "jobs.h"
#include "places.h"
#include "report/json.h"

bool roce_scope_has_job(const struct roce_scope *scope, const struct roce_job *job)
{
    for (uint32_t i = 0; i < job->member_count; i++)
        if (roce_selection_has_host(scope->selection, &job->members[i].address))
            return true;
    return false;
}

static void write_member(struct roce_printer *printer, const struct roce_job_member *member)
{
    roce_json_object(printer, NULL);
    roce_json_address(printer, "address", &member->address);
    roce_json_array(printer, "ranks");
    for (uint32_t i = 0; i < member->rank_count; i++)
        roce_json_known(printer, NULL, member->ranks[i]);
    roce_json_end_array(printer);
    roce_json_object(printer, "time_ns");
    for (unsigned activity = 0; activity < ROCE_RANK_ACTIVITY_COUNT; activity++)
        roce_json_known(printer, roce_rank_activity_name(activity), member->time_ns[activity]);
    roce_json_end_object(printer);
    roce_json_known(printer, "first_data_ns", member->first_data_ns);
    roce_json_uint(printer, "times_last", member->times_last);
    roce_json_uint(printer, "times_late", member->times_late);
    roce_json_known(printer, "late_ns", member->is_timed ? member->late_ns : ROCE_UNKNOWN);
    roce_json_end_object(printer);
}

static void write_turns(struct roce_printer *printer, const struct roce_job *job,
                        const struct roce_operation *operation)
{
    roce_json_array(printer, "entered_after_ns");
    for (uint32_t i = 0; i < job->member_count; i++)
        roce_json_known(printer, NULL, roce_turn_entered_after(operation, i));
    roce_json_end_array(printer);
    roce_json_array(printer, "finished_after_ns");
    for (uint32_t i = 0; i < job->member_count; i++)
        roce_json_known(printer, NULL, roce_turn_finished_after(operation, i));
    roce_json_end_array(printer);
}

static void write_operation(struct roce_printer *printer, const struct roce_report *report,
                            const struct roce_job *job, const struct roce_operation *operation)
{
    roce_print_char(printer, '\n');
    roce_json_object(printer, NULL);
    roce_json_bool(printer, "complete", operation->is_complete);
    roce_json_known(printer, "start_ns", operation->first_entry_ns);
    roce_json_known(printer, "duration_ns", operation->duration_ns);
    roce_json_address(printer, "last_to_enter", &job->members[operation->last_to_enter].address);
    roce_json_known(printer, "waited_ns", operation->waited_ns);
    roce_json_uint(printer, "frame", operation->frame);
    roce_json_point(printer, roce_point_name(report, operation->point));
    roce_json_uint(printer, "bytes", operation->bytes);
    roce_json_known(printer, "bus_bps", operation->bus_rate);
    write_turns(printer, job, operation);
    roce_json_end_object(printer);
}

static void write_job(struct roce_printer *printer, const struct roce_report *report,
                      const struct roce_job *job)
{
    roce_print_char(printer, '\n');
    roce_json_object(printer, NULL);
    roce_json_uint(printer, "number", (uint64_t)(job - report->fabric->jobs) + 1);
    roce_json_name(printer, "pattern", roce_pattern_name(job->pattern));
    roce_json_array(printer, "ranks");
    for (uint32_t i = 0; i < job->member_count; i++)
        roce_json_address(printer, NULL, &job->members[i].address);
    roce_json_end_array(printer);
    roce_json_bool(printer, "whole", job->is_whole);
    roce_json_name(printer, "protocol", job->protocol);
    roce_json_name(printer, "nccl_versions", roce_nccl_layout_name(job->layout));
    roce_json_uint(printer, "channels", job->channels);
    roce_json_uint(printer, "qps", job->qps);
    roce_json_known(printer, "link_bps", job->link_speed);
    roce_json_known(printer, "median_duration_ns", job->usual_duration_ns);
    roce_json_known(printer, "bus_bps", job->bus_rate);
    roce_json_array(printer, "members");
    for (uint32_t i = 0; i < job->member_count; i++)
        write_member(printer, &job->members[i]);
    roce_json_end_array(printer);
    roce_json_bool(printer, "earlier_operations", job->has_earlier);
    roce_json_array(printer, "operations");
    for (uint32_t i = 0; i < job->operation_count; i++)
        write_operation(printer, report, job, &job->operations[i]);
    roce_json_end_array(printer);
    roce_json_end_object(printer);
}

void roce_json_jobs(struct roce_printer *printer, const struct roce_report *report)
{
    roce_json_array(printer, "jobs");
    for (size_t i = 0; report->fabric && i < report->fabric->job_count; i++)
        if (roce_scope_has_job(&report->scope, &report->fabric->jobs[i]))
            write_job(printer, report, &report->fabric->jobs[i]);
    roce_json_end_array(printer);
}
