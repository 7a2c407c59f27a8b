#include "report_points.h"

#include "crew.h"
#include "interrupt.h"
#include "pipeline/threads.h"
#include "report_listing.h"
#include "shortage.h"

struct work {
    struct points *points;
    const struct request *request;
    unsigned threads;
    uint64_t size; /* of all groups */
};

static bool is_summary(const struct group *group)
{
    return group->files[0]->kind == FILE_SUMMARY;
}

/* Says so if an option cannot apply to a summary among the files. */
static bool check_summaries(const struct request *request)
{
    const struct settings *settings = request->settings;

    for (size_t i = 0; i < request->groups->count; i++) {
        const struct group *group = &request->groups->all[i];

        for (size_t j = 0; j < group->count; j++) {
            const char *name = group->files[j]->name;

            if (group->files[j]->kind != FILE_SUMMARY)
                continue;
            if (group->count > 1)
                fail("%s: a summary cannot be joined with other files into one point", name);
            else if (settings->filter || window_narrows(&settings->window))
                fail("%s: a summary has no packets for --filter, --from or --to; give those when "
                     "it is made",
                     name);
            else
                continue;
            return false;
        }
    }
    return true;
}

/* False if memory is short. */
static bool apply_options(struct roce_point *point, const struct roce_engine_options *options)
{
    if (options->link_speed)
        point->speed = options->link_speed;
    return !roce_findings_any(options->ignored) ||
           roce_snapshot_drop_findings(point->snapshot, options->ignored);
}

static bool was_strict_enough(const struct roce_summary *summary, const struct request *request,
                              const char *path)
{
    if (!request->settings->engine.strict || summary->points[0].inputs.strict)
        return true;
    fail("%s: a summary has no packets for --strict; give that when it is made", path);
    return false;
}

/* One that cannot be read is only noted, so that it costs nothing of the other inputs. */
static bool read_summary(struct outcome *outcome, const struct request *request, const char *path)
{
    struct roce_capture_error error;
    struct roce_summary *summary = outcome->summary = roce_summary_read(path, &error);

    if (!summary)
        outcome->problem = strdup(spool_explain(request->spool, error.message).message);

    bool has_memory = summary || outcome->problem;
    for (size_t i = 0; summary && has_memory && i < summary->point_count; i++)
        has_memory = apply_options(&summary->points[i].point, &request->settings->engine);
    if (!has_memory)
        fail("out of memory");
    return has_memory && (!summary || was_strict_enough(summary, request, path));
}

/* False, after a message for each, if all are summaries that could not be read. */
static bool check_any_read(const struct points *points)
{
    for (size_t i = 0; i < points->outcome_count; i++)
        if (!points->outcomes[i].problem)
            return true;
    for (size_t i = 0; i < points->outcome_count; i++)
        fail("%s", points->outcomes[i].problem);
    return points->outcome_count == 0;
}

static bool read_group(const struct work *work, size_t place, unsigned threads)
{
    const struct group *group = &work->request->groups->all[place];
    struct outcome *outcome = &work->points->outcomes[place];

    return is_summary(group) ? read_summary(outcome, work->request, group->paths[0])
                             : reading_run(&outcome->reading, work->request, place, threads);
}

/* One that would keep its thread busy after all others are done gets all of them. */
static bool is_large(const struct work *work, size_t place)
{
    const struct group *group = &work->request->groups->all[place];

    return !is_summary(group) && group->size > work->size / work->threads;
}

static bool read_if_small(void *work, size_t place, unsigned thread)
{
    (void)thread;
    return is_large(work, place) || read_group(work, place, 1);
}

static bool read_several(struct work *work)
{
    const size_t count = work->request->groups->count;

    for (size_t place = 0; place < count; place++)
        if (is_large(work, place) && !read_group(work, place, work->threads))
            return false;
    return crew_run(crew_size(work->threads), count, read_if_small, work);
}

static bool read_all(struct points *points, struct request *request)
{
    const unsigned threads = request->settings->threads;
    struct work work = {points, request, threads ? threads : roce_default_threads(), 0};

    if (request->groups->count <= 1)
        return !request->groups->count || read_group(&work, 0, threads);
    for (size_t i = 0; i < request->groups->count; i++)
        work.size += request->groups->all[i].size;

    struct joint_progress joint = {PTHREAD_MUTEX_INITIALIZER, progress_start(true),
                                   .bytes.total = work.size};
    void *reserve = hold_reserve();

    request->joint = &joint;
    catch_interrupts(NULL, 0);
    const bool read = read_several(&work);
    release_interrupts();
    request->joint = NULL;
    release_reserve(reserve);
    progress_clear(&joint.bar);
    return read;
}

bool points_analyse(struct points *points, struct request *request, const struct given_files *files)
{
    if (!check_summaries(request))
        return false;
    points->outcomes = calloc(request->groups->count + 1, sizeof *points->outcomes);
    points->outcome_count = points->outcomes ? request->groups->count : 0;
    if (points->outcomes && !(read_all(points, request) && check_any_read(points)))
        return false;
    if (points->outcomes && list_points(points, request, files))
        return true;
    fail("out of memory");
    return false;
}

bool points_summarise(const struct points *points, struct roce_printer *printer)
{
    struct roce_summary_point *all = calloc(points->count, sizeof *all);

    if (!all) {
        fail("out of memory");
        return false;
    }
    for (size_t i = 0; i < points->count; i++) {
        all[i] = (struct roce_summary_point){points->all[i], *points->origins[i]};
        /* What several points were read from is listed once. */
        if (i > 0 && points->origins[i] == points->origins[i - 1])
            all[i].inputs.file_count = all[i].inputs.interface_count = 0;
    }
    roce_summary_write(printer, all, points->count);
    free(all);
    return true;
}

void points_close(struct points *points)
{
    unlist_points(points);
    for (size_t i = 0; i < points->outcome_count; i++) {
        reading_discard(&points->outcomes[i].reading);
        roce_summary_free(points->outcomes[i].summary);
        free(points->outcomes[i].problem);
    }
    free(points->outcomes);
}
