/* NCCL's jobs: how fast each runs, and where its ranks' time goes. */
#include "app.h"

#define WIDE          110
#define DETAIL_HEIGHT 6
#define LABEL_START   10

enum {
    JOB,
    RANK,
    HOST,
    SHARES,
    LAST = SHARES + ROCE_RANK_ACTIVITY_COUNT,
    LATE,
    JOB_COLUMNS,
};

static const struct fixed_column job_columns[JOB_COLUMNS] = {
    [JOB] = {"Job", 3, 3, ALIGN_RIGHT},
    [RANK] = {"Rank", 4, 12, ALIGN_RIGHT},
    [HOST] = {"Host", 15, 26, ALIGN_TAIL},
    [SHARES + ROCE_RANK_SENDING] = {"Sending", 7, 7, ALIGN_RIGHT},
    [SHARES + ROCE_RANK_RECEIVER] = {"Receiver", 8, 8, ALIGN_RIGHT},
    [SHARES + ROCE_RANK_UPSTREAM] = {"Upstream", 8, 8, ALIGN_RIGHT},
    [SHARES + ROCE_RANK_NETWORK] = {"Network", 7, 7, ALIGN_RIGHT},
    [SHARES + ROCE_RANK_OUTSIDE] = {"Outside", 7, 7, ALIGN_RIGHT},
    [LAST] = {"Last in", 0, 7, ALIGN_RIGHT},
    [LATE] = {"Late by", 8, 8, ALIGN_RIGHT},
};

static void put(struct area row, size_t column, enum ink ink, const char *text)
{
    draw_aligned(column_area(row, row.width >= WIDE, job_columns, column),
                 job_columns[column].align, ink, text);
}

static void draw_member(struct area row, const struct shown_member *shown)
{
    const struct roce_job_member *member = &shown->facts;
    enum ink ink = severity_ink(shown->severity);
    double whole = (double)roce_member_time(member);

    draw_text(row, 0, 0, ink, severity_mark(shown->severity));
    put(row, JOB, INK_PLAIN, plain_number((int64_t)shown->job + 1).text);
    put(row, RANK, ink, roce_ranks_text(member).text);
    put(row, HOST, ink, roce_address_text(&member->address).text);
    for (size_t i = 0; i < ROCE_RANK_ACTIVITY_COUNT; i++)
        put(row, SHARES + i, INK_PLAIN,
            percentage(whole > 0 ? (double)member->time_ns[i] / whole : -1).text);
    put(row, LAST, INK_PLAIN,
        short_count(member->is_timed ? (int64_t)member->times_last : ROCE_UNKNOWN).text);
    put(row, LATE, ink, roce_duration_text(roce_member_lateness(member)).text);
}

static void draw_detail(struct area area, const struct shown_job *job)
{
    struct cursor cursor = {0};

    draw_rule(take_top(&area, 1), INK_STRONG, job->title.text);
    struct sheet sheet = sheet_start(area, &cursor);
    if (*job->cause.text)
        sheet_paragraph(&sheet, "Cause", LABEL_START, severity_ink(job->severity), "%s",
                        job->cause.text);
    sheet_paragraph(&sheet, "So far", LABEL_START, INK_PLAIN, "%s", job->summary.text);
    if (*job->newest.text)
        sheet_paragraph(&sheet, "Newest", LABEL_START, INK_PLAIN, "%s", job->newest.text);
    if (*job->waiting.text)
        sheet_paragraph(&sheet, "Waiting", LABEL_START, INK_PLAIN, "%s", job->waiting.text);
}

static void draw_jobs(struct app *app, struct area area)
{
    const struct shown_jobs *jobs = &shown_diagnosis(app)->jobs;
    struct cursor *cursor = &app->jobs;

    if (!jobs->member_count) {
        draw_remark(area, "No NCCL or RCCL traffic so far");
        return;
    }
    struct area heading = take_top(&area, 1);
    draw_fill(heading, INK_HEADING);
    for (size_t i = 0; i < JOB_COLUMNS; i++)
        put(heading, i, INK_HEADING, job_columns[i].heading);

    int most = ROCE_MAX(area.height - DETAIL_HEIGHT, (area.height + 1) / 2);
    struct area list = take_top(&area, (int)ROCE_MIN(jobs->member_count, (size_t)most));
    int rows = cursor_fit(cursor, jobs->member_count, list.height);
    for (int y = 0; y < rows; y++)
        draw_member(area_row(list, y), &jobs->members[cursor->top + (size_t)y]);
    cursor_draw(cursor, list);
    draw_detail(area, &jobs->jobs[jobs->members[cursor->at].job]);
}

static void move_selection(struct app *app, enum motion motion)
{
    cursor_move(&app->jobs, motion);
}

static void list_connections(struct app *app, int key)
{
    const struct shown_jobs *jobs = &shown_diagnosis(app)->jobs;

    (void)key;
    if (app->jobs.at < jobs->member_count)
        table_show_filtered(app,
                            roce_address_text(&jobs->members[app->jobs.at].facts.address).text);
}

const struct screen jobs_screen = {
    "Jobs",
    draw_jobs,
    move_selection,
    (const struct binding[]){
        {{PRESS_ENTER, 'c'}, "Enter", "List", "List the rank's connections", list_connections, 1},
        {{0}, NULL, NULL, NULL, NULL, 0},
    },
};
