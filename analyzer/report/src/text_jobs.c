/* Each job: what it is, how fast it runs, where its ranks' time goes, and its operations. */
#include <errno.h>

#include "base/array.h"
#include "jobs.h"
#include "report/wording.h"
#include "text.h"

#define BRIEF_JOBS    2
#define BRIEF_MEMBERS 4
#define NAMED_IN_RING 64

struct subject {
    const struct roce_report *report;
    const struct roce_job *job;
    struct roce_ranking ranking;
};

static void member_rows(struct table *table, const void *context)
{
    const struct subject *it = context;

    for (size_t i = 0; i < it->ranking.count; i++) {
        const struct roce_job_member *member = &it->job->members[it->ranking.ranks[i].index];
        const struct roce_host_view *host = roce_fabric_host(it->report->fabric, &member->address);
        bool is_known = member->time_ns[ROCE_RANK_SENDING] >= 0;

        roce_cell(table, roce_ranks_text(member).text);
        roce_cell_styled(table, roce_severity_style(host->severity),
                         roce_address_text(&member->address).text);
        for (unsigned activity = 0; activity < ROCE_RANK_ACTIVITY_COUNT; activity++)
            roce_cell(table, is_known ? roce_share_text((uint64_t)member->time_ns[activity],
                                                        roce_member_time(member))
                                            .text
                                      : "-");
        roce_cell(table, member->is_timed ? roce_count_text(member->times_last).text : "-");
        roce_cell(table, roce_duration_text(roce_member_lateness(member)).text);
    }
}

static void operation_rows(struct table *table, const void *context)
{
    const struct subject *it = context;

    for (size_t i = 0; i < it->ranking.count; i++) {
        size_t index = it->ranking.ranks[i].index;
        const struct roce_operation *operation = &it->job->operations[index];

        roce_cell(table, roce_count_text(index + 1).text);
        roce_cell(table, roce_offset_text(it->report, operation->first_entry_ns).text);
        roce_cell(table,
                  roce_address_text(&it->job->members[operation->last_to_enter].address).text);
        roce_cell(table, roce_duration_text(operation->waited_ns).text);
        roce_cell(table, operation->is_complete ? roce_duration_text(operation->duration_ns).text
                                                : "incomplete");
        roce_cell(table, roce_bytes_text(operation->bytes).text);
        roce_cell(table, roce_bus_rate_text(operation->bus_rate).text);
    }
}

static uint64_t member_score(const struct subject *it, size_t index)
{
    const struct roce_job_member *member = &it->job->members[index];
    const struct roce_host_view *host = roce_fabric_host(it->report->fabric, &member->address);

    return roce_place_score(host->severity,
                            (uint64_t)member->late_ns +
                                (uint64_t)ROCE_MAX(member->time_ns[ROCE_RANK_NETWORK], 0));
}

static uint64_t operation_score(const struct subject *it, size_t index)
{
    const struct roce_operation *operation = &it->job->operations[index];

    return (uint64_t)(operation->last_ns - operation->first_entry_ns);
}

static int by_index(const void *left, const void *right)
{
    return ROCE_ORDER(((const struct roce_rank *)left)->index,
                      ((const struct roce_rank *)right)->index);
}

/* Those that score the most, in their own order. */
static bool choose(struct page *page, struct subject *it, size_t count, size_t limit,
                   uint64_t (*score)(const struct subject *it, size_t index))
{
    if (!roce_ranking_init(&it->ranking, ROCE_MIN(count, limit))) {
        page->printer->error = ENOMEM;
        return false;
    }
    for (size_t i = 0; i < count; i++)
        roce_ranking_offer(&it->ranking, score(it, i), i);
    qsort(it->ranking.ranks, it->ranking.count, sizeof *it->ranking.ranks, by_index);
    return true;
}

static void write_members(struct page *page, struct subject *it)
{
    static const struct column columns[] = {
        {"Rank", COLUMN_LEFT},
        {"Host", COLUMN_LEFT | COLUMN_YIELDS},
        {"Sending", 0},
        {"For receiver", 0},
        {"For upstream", 0},
        {"Network", COLUMN_OPTIONAL},
        {"Outside", 0},
        {"Last in", COLUMN_SPARE},
        {"Late by", COLUMN_OPTIONAL},
    };
    size_t count = it->job->member_count;

    if (!it->job->complete_count ||
        !choose(page, it, count, it->report->brief ? BRIEF_MEMBERS : roce_text_top(it->report),
                member_score))
        return;
    if (it->ranking.count < count)
        roce_page_heading(page,
                          "Where the ranks' time went (%zu of %zu, the latest and most held up)",
                          it->ranking.count, count);
    else
        roce_page_heading(page, "Where the ranks' time went");
    roce_table(page, columns, ROCE_COUNT(columns), member_rows, it);
    roce_ranking_free(&it->ranking);
}

static void write_operations(struct page *page, struct subject *it)
{
    static const struct column columns[] = {
        {"#", 0},
        {"Began", 0},
        {"Last to enter", COLUMN_LEFT | COLUMN_YIELDS},
        {"By", 0},
        {"Then took", 0},
        {"Data", COLUMN_SPARE},
        {"Bus bandwidth", 0},
    };
    size_t count = it->job->operation_count;

    if (!choose(page, it, count, roce_text_top(it->report), operation_score))
        return;
    if (it->ranking.count < count)
        roce_page_heading(page, "Operations (the %zu longest of %s)", it->ranking.count,
                          roce_count_text(count).text);
    else
        roce_page_heading(page, "Operations");
    roce_table(page, columns, ROCE_COUNT(columns), operation_rows, it);
    roce_ranking_free(&it->ranking);
}

static void write_order(struct page *page, const struct roce_job *job)
{
    uint32_t named = ROCE_MIN(job->member_count, NAMED_IN_RING);

    for (uint32_t i = 0; i < named; i++)
        roce_page_add(page, "%s%s", i ? " -> " : "",
                      roce_address_text(&job->members[i].address).text);
    if (named < job->member_count)
        roce_page_add(page, " -> %u more", job->member_count - named);
    roce_page_end(page, "Order");
}

static bool leads(const struct roce_fabric *fabric, const struct roce_job *job)
{
    const struct roce_cause *first = fabric->causes;

    return fabric->cause_count && first->severity > ROCE_SEVERITY_INFO &&
           roce_cause_is_of_job(first) && job == &fabric->jobs[first->job.index];
}

static void write_job(struct page *page, const struct roce_report *report,
                      const struct roce_job *job)
{
    struct subject subject = {.report = report, .job = job};
    struct roce_sentence waiting = roce_job_waiting(job);

    roce_page_heading(page, "%s", roce_job_title(report->fabric, job).text);
    roce_page_text(page, NULL, "%s", roce_job_summary(job).text);
    if (*waiting.text)
        roce_page_text(page, NULL, "%s", waiting.text);
    if (job->pattern == ROCE_PATTERN_RING && (!report->brief || job->member_count <= BRIEF_MEMBERS))
        write_order(page, job);
    if (!report->brief || leads(report->fabric, job))
        write_members(page, &subject);
    if (!report->brief)
        write_operations(page, &subject);
}

bool roce_text_jobs(struct page *page, const struct roce_report *report)
{
    const struct roce_fabric *fabric = report->fabric;
    size_t limit = report->brief ? BRIEF_JOBS : roce_text_top(report);
    size_t count = 0;
    bool has_led = false;

    for (size_t i = 0; fabric && i < fabric->job_count; i++) {
        const struct roce_job *job = &fabric->jobs[i];

        if (!roce_scope_has_job(&report->scope, job))
            continue;
        if (count++ < limit || leads(fabric, job))
            write_job(page, report, job);
        has_led |= leads(fabric, job);
    }
    if (count > limit)
        roce_page_text(page, NULL, "There are %s in all.", roce_plural(count, "job").text);
    return has_led;
}
