#include "report_groups.h"

#include <errno.h>

#include "crew.h"
#include "interrupt.h"
#include "paths.h"
#include "pipeline/threads.h"
#include "points/grouping.h"
#include "points/survey.h"
#include "report_dumps.h"

#define NO_LEADER SIZE_MAX

/* What is found out about one file. */
struct candidate {
    struct roce_survey *survey; /* of a capture */
    char *problem;              /* that ends the command */
    bool needs_end;
    size_t leader; /* the first file of its group */
    unsigned formation;
};

struct search {
    struct given_files *files;
    const struct settings *settings;
    bool is_one_point;
    size_t count;
    struct candidate *candidates;
    struct roce_batch *batches[ROCE_MAX_THREADS];
};

static bool equip(struct search *search, unsigned thread, struct roce_surveyor *surveyor)
{
    if (!search->batches[thread])
        search->batches[thread] = roce_batch_new();
    *surveyor = (struct roce_surveyor){search->settings->filter, search->settings->decode,
                                       search->batches[thread], was_interrupted};
    return surveyor->batch != NULL;
}

/* The reader's message begins with the file's name. */
static char *reason_in(const char *message, const char *name)
{
    const size_t length = strlen(name) + strlen(": ");

    return strdup(strncmp(message, name, strlen(name)) == 0 && strlen(message) > length
                      ? message + length
                      : message);
}

static bool take_refusal(struct given_file *file, struct candidate *candidate,
                         const struct roce_capture_error *error)
{
    const bool is_no_capture =
        error->refusal == ROCE_REFUSED_AS_FOREIGN || error->refusal == ROCE_REFUSED_AS_EMPTY;

    if (file->is_from_folder && is_no_capture) {
        file->kind = FILE_SKIPPED;
        file->reason = reason_in(error->message, file->name);
        return file->reason != NULL;
    }
    if (error->refusal == ROCE_REFUSED_AS_EMPTY || error->refusal == ROCE_REFUSED_AS_DAMAGED) {
        file->kind = FILE_BLANK;
        return true;
    }
    candidate->problem = strdup(error->message);
    return false;
}

static bool survey_head(void *context, size_t index, unsigned thread)
{
    struct search *search = context;
    struct given_file *file = given_file_at(search->files, index);
    struct candidate *candidate = &search->candidates[index];
    struct roce_surveyor surveyor;
    struct roce_capture_error error;

    if (file->kind != FILE_CAPTURE || !can_be_reread(&file->path, 1))
        return true;
    candidate->survey = calloc(1, sizeof *candidate->survey);
    if (!candidate->survey || !equip(search, thread, &surveyor))
        return false;
    /* A file that was only partly read for want of memory would be grouped wrongly. */
    errno = 0;
    const bool is_open = roce_survey_head(&surveyor, file->path, candidate->survey, &error);
    return errno != ENOMEM && (is_open || take_refusal(file, candidate, &error));
}

static bool is_left_to_traffic(const struct search *search, size_t index)
{
    const struct given_file *file = given_file_at(search->files, index);

    return file->kind == FILE_CAPTURE && !file->point && !search->is_one_point &&
           search->candidates[index].survey;
}

static bool judge_head(void *context, size_t index, unsigned thread)
{
    struct search *search = context;
    struct candidate *candidates = search->candidates;

    (void)thread;
    if (!is_left_to_traffic(search, index) || candidates[index].survey->has_end)
        return true;
    for (size_t i = 0; i < search->count && !candidates[index].needs_end; i++)
        candidates[index].needs_end =
            i != index && is_left_to_traffic(search, i) &&
            roce_ends_matter(&candidates[index].survey->profile, &candidates[i].survey->profile);
    return true;
}

static bool survey_end(void *context, size_t index, unsigned thread)
{
    struct search *search = context;
    struct roce_surveyor surveyor;

    if (!search->candidates[index].needs_end)
        return true;
    if (!equip(search, thread, &surveyor))
        return false;
    errno = 0;
    roce_survey_end(&surveyor, given_file_at(search->files, index)->path,
                    search->candidates[index].survey);
    return errno != ENOMEM;
}

static bool survey_all(struct search *search)
{
    const unsigned threads = crew_size(search->settings->threads);

    catch_interrupts(NULL, 0);
    const bool surveyed = crew_run(threads, search->count, survey_head, search) &&
                          crew_run(threads, search->count, judge_head, search) &&
                          crew_run(threads, search->count, survey_end, search);
    release_interrupts();
    return surveyed;
}

static bool group_by_traffic(struct search *search)
{
    struct roce_member *members = calloc(search->count, sizeof *members);
    size_t *places = calloc(search->count, sizeof *places);
    size_t count = 0;

    for (size_t i = 0; members && places && i < search->count; i++) {
        if (!is_left_to_traffic(search, i))
            continue;
        members[count].profile = &search->candidates[i].survey->profile;
        places[count++] = i;
    }

    const bool grouped = members && places && roce_group(members, count);

    for (size_t i = 0; grouped && i < count; i++) {
        search->candidates[places[i]].leader = places[members[i].leader];
        search->candidates[places[i]].formation = members[i].formation;
    }
    free(members);
    free(places);
    return grouped;
}

static bool were_given_together(const struct search *search, const struct given_file *a,
                                const struct given_file *b)
{
    if (!is_of_point(a) || !is_of_point(b))
        return false;
    return search->is_one_point ||
           (a->point && b->point &&
            strncmp(a->point, b->point, given_name_length(a->point) + 1) == 0);
}

static void group_as_given(struct search *search)
{
    for (size_t i = 0; i < search->count; i++) {
        const struct given_file *file = given_file_at(search->files, i);
        struct candidate *candidate = &search->candidates[i];

        candidate->leader = is_of_point(file) ? i : NO_LEADER;
        if (!were_given_together(search, file, file))
            continue;
        candidate->formation = ROCE_FORMED_BY_USER;
        for (size_t j = 0; j < i && candidate->leader == i; j++)
            if (were_given_together(search, file, given_file_at(search->files, j)))
                candidate->leader = j;
    }
}

/* A blank file holds nothing, so any group will do: that of the capture before it, or the first. */
static void place_blank_files(struct search *search)
{
    size_t leader = NO_LEADER;

    for (size_t i = search->count; i-- > 0;)
        if (is_left_to_traffic(search, i))
            leader = search->candidates[i].leader;
    for (size_t i = 0; i < search->count; i++) {
        struct candidate *candidate = &search->candidates[i];

        if (is_left_to_traffic(search, i))
            leader = candidate->leader;
        if (given_file_at(search->files, i)->kind != FILE_BLANK || candidate->formation ||
            candidate->leader != i)
            continue;
        leader = leader == NO_LEADER ? i : leader;
        candidate->leader = leader;
    }
}

static void gather(struct groups *groups, const struct search *search, size_t leader)
{
    struct group *group = &groups->all[groups->count++];

    *group = (struct group){groups->files + groups->file_count, groups->paths + groups->file_count,
                            .formation = search->candidates[leader].formation};
    for (size_t i = 0; i < search->count; i++) {
        const struct given_file *file = given_file_at(search->files, i);

        if (search->candidates[i].leader != leader)
            continue;
        group->files[group->count] = file;
        group->paths[group->count++] = file->path;
        group->size += file->size;
    }
    groups->file_count += group->count;
}

static bool list_groups(struct groups *groups, const struct search *search)
{
    groups->all = calloc(search->count, sizeof *groups->all);
    groups->files = calloc(search->count, sizeof(struct given_file *));
    groups->paths = calloc(search->count, sizeof *groups->paths);
    if (!groups->all || !groups->files || !groups->paths)
        return false;
    for (size_t i = 0; i < search->count; i++) {
        const struct roce_survey *survey = search->candidates[i].survey;

        if (search->candidates[i].leader == i)
            gather(groups, search, i);
        if (survey && survey->profile.frames &&
            (!groups->has_first || survey->profile.first_ns < groups->first_ns)) {
            groups->first_ns = survey->profile.first_ns;
            groups->has_first = true;
        }
    }
    groups->path_count = groups->file_count;
    for (size_t i = 0; i < search->count; i++)
        if (given_file_at(search->files, i)->kind == FILE_DUMP)
            groups->paths[groups->path_count++] = given_file_at(search->files, i)->path;
    return true;
}

/* Files that can only be one group need no look, and their pipes no copy. */
static bool is_settled(const struct search *search, bool *has_folder)
{
    const struct given_file *first = NULL;
    bool settled = true;

    for (size_t i = 0; i < search->count; i++) {
        const struct given_file *file = given_file_at(search->files, i);

        *has_folder |= file->is_from_folder;
        if (!is_of_point(file))
            continue;
        settled &= !first || were_given_together(search, file, first);
        first = first ? first : file;
    }
    return settled && !(first && strcmp(first->name, "-") == 0 && standard_input_is_dump());
}

/* Says the first problem, unless all went well. */
static bool end_search(struct search *search, bool went_well)
{
    const char *problem = NULL;

    for (size_t i = 0; search->candidates && i < search->count && !problem; i++)
        problem = search->candidates[i].problem;
    if (!went_well)
        fail("%s",
             problem ? spool_explain(&search->files->spool, problem).message : "out of memory");
    for (size_t i = 0; search->candidates && i < search->count; i++) {
        free(search->candidates[i].survey);
        free(search->candidates[i].problem);
    }
    for (size_t i = 0; i < ROCE_MAX_THREADS; i++)
        roce_batch_free(search->batches[i]);
    free(search->candidates);
    return went_well;
}

bool groups_find(struct groups *groups, struct given_files *files, const struct settings *settings,
                 const struct grouping_options *options)
{
    struct search search = {files, settings, options->is_one_point, .count = files->list.count};
    bool has_folder = false;
    const bool settled = is_settled(&search, &has_folder);

    if (!settled && !given_files_spool(files))
        return false;
    search.candidates = calloc(search.count, sizeof *search.candidates);
    if (!search.candidates || ((!settled || has_folder) && !survey_all(&search)))
        return end_search(&search, false);
    group_as_given(&search);
    if (!group_by_traffic(&search))
        return end_search(&search, false);
    place_blank_files(&search);
    return end_search(&search, list_groups(groups, &search));
}

void groups_close(struct groups *groups)
{
    free(groups->all);
    free(groups->files);
    free(groups->paths);
}
