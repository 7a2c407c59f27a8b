/* The jobs, in short rows, since the JSON report's form grows with ranks times operations. */
#include "html/html.h"
#include "jobs.h"
#include "report/wording.h"

/* For all jobs together. */
#define JOBS       64
#define MEMBERS    16384
#define OPERATIONS 8192
#define TURNS      (1U << 18)

/* With more turns than this, their times are rounded to three digits. */
#define EXACT_TURNS 16384

struct job_list {
    size_t count;
    size_t members;
    size_t total;
    const struct roce_job *jobs[JOBS];
};

static void list_job(struct job_list *list, const struct roce_job *job)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->jobs[i] == job)
            return;
    if (list->count == JOBS || (list->count && list->members + job->member_count > MEMBERS))
        return;
    list->jobs[list->count++] = job;
    list->members += job->member_count;
}

/* Those with a cause come first. */
static struct job_list list_jobs(const struct roce_report *report)
{
    const struct roce_fabric *fabric = report->fabric;
    struct job_list list = {0};

    for (size_t i = 0; fabric && i < fabric->cause_count; i++) {
        const struct roce_cause *cause = &fabric->causes[i];
        if (roce_cause_is_of_job(cause) &&
            roce_scope_has_job(&report->scope, &fabric->jobs[cause->job.index]))
            list_job(&list, &fabric->jobs[cause->job.index]);
    }
    for (size_t i = 0; fabric && i < fabric->job_count; i++) {
        if (!roce_scope_has_job(&report->scope, &fabric->jobs[i]))
            continue;
        list_job(&list, &fabric->jobs[i]);
        list.total++;
    }
    return list;
}

static void write_member(struct roce_printer *printer, const struct roce_job_member *member)
{
    roce_json_array(printer, NULL);
    roce_json_address(printer, NULL, &member->address);
    roce_json_name(printer, NULL, member->rank_count ? roce_ranks_text(member).text : NULL);
    roce_json_known(printer, NULL, member->is_timed ? (int64_t)member->times_last : ROCE_UNKNOWN);
    roce_json_uint(printer, NULL, member->times_late);
    roce_json_known(printer, NULL, member->late_ns);
    for (unsigned activity = 0; activity < ROCE_RANK_ACTIVITY_COUNT; activity++)
        roce_json_known(printer, NULL, member->time_ns[activity]);
    roce_json_end_array(printer);
}

static void write_in_units(struct roce_printer *printer, int64_t ns, int64_t unit_ns)
{
    roce_json_known(printer, NULL, ns < 0 ? ROCE_UNKNOWN : (ns + unit_ns / 2) / unit_ns);
}

/* Two numbers each: when the member entered, and when it finished. */
static void write_turns(struct roce_printer *printer, const struct roce_job *job,
                        const struct roce_operation *operation, bool is_exact)
{
    int64_t unit_ns = 1;
    while (!is_exact && (operation->last_ns - operation->first_entry_ns) / unit_ns >= 1000)
        unit_ns *= 10;

    roce_json_known(printer, NULL, unit_ns);
    roce_json_array(printer, NULL);
    for (uint32_t i = 0; i < job->member_count; i++) {
        write_in_units(printer, roce_turn_entered_after(operation, i), unit_ns);
        write_in_units(printer, roce_turn_finished_after(operation, i), unit_ns);
    }
    roce_json_end_array(printer);
}

/* Two numbers each: the member, and by how much. */
static void write_late(struct roce_printer *printer, const struct roce_job *job,
                       const struct roce_operation *operation, bool only_last)
{
    roce_json_array(printer, NULL);
    for (uint32_t i = 0; i < job->member_count; i++) {
        if (!operation->turns[i].is_late || (only_last && i != operation->last_to_enter))
            continue;
        roce_json_uint(printer, NULL, i);
        roce_json_known(printer, NULL, operation->turns[i].late_ns);
    }
    roce_json_end_array(printer);
}

static void write_figures(struct roce_printer *printer, const struct roce_job *job,
                          const struct roce_operation *operation)
{
    int64_t start_ns = operation->first_entry_ns;

    roce_json_known(printer, NULL, ROCE_MAX(start_ns - job->first_ns, 0));
    roce_json_known(printer, NULL, operation->last_entry_ns - start_ns);
    roce_json_known(printer, NULL, operation->last_ns - start_ns);
    roce_json_uint(printer, NULL, operation->last_to_enter);
    roce_json_known(printer, NULL, operation->waited_ns);
    roce_json_known(printer, NULL, operation->duration_ns);
    roce_json_uint(printer, NULL, operation->bytes);
    roce_json_known(printer, NULL, operation->bus_rate);
}

/* The latest operations are kept, and the latest of those have every member's turn. */
static void write_operations(struct roce_printer *printer, const struct roce_job *job,
                             const struct job_list *list)
{
    size_t count = job->operation_count;
    size_t first = count - ROCE_MIN(count, OPERATIONS / list->count);
    size_t first_in_full = count - ROCE_MIN(count, TURNS / ROCE_MAX(list->members, 1));

    roce_json_uint(printer, "skipped", first);
    roce_json_array(printer, "operations");
    for (size_t i = first; i < count; i++) {
        roce_json_array(printer, NULL);
        write_figures(printer, job, &job->operations[i]);
        write_late(printer, job, &job->operations[i], i < first_in_full);
        if (i >= first_in_full)
            write_turns(printer, job, &job->operations[i], count * list->members <= EXACT_TURNS);
        roce_json_end_array(printer);
    }
    roce_json_end_array(printer);
}

void roce_html_jobs(struct roce_printer *printer, const struct roce_report *report)
{
    struct job_list list = list_jobs(report);

    roce_json_uint(printer, "job_total", list.total);
    roce_json_array(printer, "jobs");
    for (size_t i = 0; i < list.count; i++) {
        const struct roce_job *job = list.jobs[i];
        roce_json_object(printer, NULL);
        roce_json_known(printer, "number", job - report->fabric->jobs + 1);
        roce_json_string(printer, "title", roce_job_title(report->fabric, job).text);
        roce_json_string(printer, "summary", roce_job_summary(job).text);
        roce_json_string(printer, "waiting", roce_job_waiting(job).text);
        roce_json_name(printer, "pattern", roce_pattern_name(job->pattern));
        roce_json_known(printer, "start_ns", job->first_ns);
        roce_json_array(printer, "members");
        for (uint32_t j = 0; j < job->member_count; j++)
            write_member(printer, &job->members[j]);
        roce_json_end_array(printer);
        write_operations(printer, job, &list);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}
