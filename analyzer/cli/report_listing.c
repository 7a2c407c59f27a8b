#include "report_listing.h"

#include <stdio.h>

#include "points/names.h"

struct listing {
    struct points *points;
    struct roce_naming *namings;
    bool is_lone_group;
    bool speeds_differ;             /* with which the summaries were made */
    struct roce_array stored_names; /* of the points in summaries, sorted */
};

static size_t count_points(const struct outcome *outcome)
{
    return outcome->summary ? outcome->summary->point_count : outcome->reading.point_count;
}

/* A reading has one description for all its points, and a summary has one for each. */
static size_t count_origins(const struct outcome *outcome)
{
    return outcome->summary ? outcome->summary->point_count : 1;
}

static const struct roce_inputs *inputs_of(const struct outcome *outcome, size_t origin)
{
    return outcome->summary ? &outcome->summary->points[origin].inputs : &outcome->reading.inputs;
}

static bool allocate(struct listing *listing, size_t given)
{
    struct points *points = listing->points;
    struct roce_inputs *inputs = &points->inputs;
    size_t count = 0;
    size_t interfaces = 0;

    for (size_t i = 0; i < points->outcome_count; i++) {
        count += count_points(&points->outcomes[i]);
        for (size_t j = 0; j < count_origins(&points->outcomes[i]); j++)
            interfaces += inputs_of(&points->outcomes[i], j)->interface_count;
    }
    points->count = 0;
    listing->namings = calloc(count + 1, sizeof *listing->namings);
    points->all = calloc(count + 1, sizeof *points->all);
    points->analyses = calloc(count + 1, sizeof(struct analysis *));
    points->origins = calloc(count + 1, sizeof(struct roce_inputs *));
    inputs->points = calloc(count + 1, sizeof *inputs->points);
    inputs->files = calloc(given + 1, sizeof *inputs->files);
    inputs->interfaces = calloc(interfaces + 1, sizeof *inputs->interfaces);
    inputs->skipped = calloc(given + 1, sizeof *inputs->skipped);
    return listing->namings && points->all && points->analyses && points->origins &&
           inputs->points && inputs->files && inputs->interfaces && inputs->skipped;
}

static const struct given_file *leading_file(const struct group *group)
{
    for (size_t i = 0; i < group->count; i++)
        if (group->files[i]->kind != FILE_BLANK)
            return group->files[i];
    return group->files[0];
}

static char *name_of_group(const struct group *group)
{
    const struct given_file *file = leading_file(group);

    if (file->point)
        return strndup(file->point, given_name_length(file->point));
    return roce_name_of_file(strcmp(file->name, "-") == 0 ? "stdin" : file->name);
}

/* One of several points in a group, which other groups may have the like of. */
static char *name_of_part(const struct listing *listing, const struct group *group,
                          const char *part)
{
    char *whole = listing->is_lone_group ? NULL : name_of_group(group);
    char *name = NULL;

    if (listing->is_lone_group)
        return strdup(part);
    if (whole && asprintf(&name, "%s:%s", whole, part) < 0)
        name = NULL;
    free(whole);
    return name;
}

/* Takes over the name. */
static bool add_point(struct listing *listing, const struct group *group, struct roce_point point,
                      char *name, unsigned formation)
{
    struct points *points = listing->points;
    const struct given_file *file = leading_file(group);
    const size_t index = points->count++;

    points->all[index] = point;
    points->inputs.points[index] = (struct roce_input_point){NULL, formation, group->count};
    listing->namings[index] = (struct roce_naming){name, file->point ? NULL : file->name};
    return name != NULL;
}

static int by_origin(const void *first, const void *second)
{
    return strverscmp((*(struct analysis *const *)first)->origin.name,
                      (*(struct analysis *const *)second)->origin.name);
}

static bool add_reading(struct listing *listing, const struct group *group, struct reading *reading)
{
    struct points *points = listing->points;
    struct analysis **analyses = points->analyses + points->count;

    memcpy(analyses, reading->analyses, reading->point_count * sizeof(struct analysis *));
    qsort(analyses, reading->point_count, sizeof(struct analysis *), by_origin);
    for (size_t i = 0; i < reading->point_count; i++) {
        const struct roce_stream_point *origin = &analyses[i]->origin;

        points->origins[points->count] = &reading->inputs;
        if (!add_point(listing, group, analyses[i]->point,
                       reading->point_count > 1 ? name_of_part(listing, group, origin->name)
                                                : name_of_group(group),
                       group->formation | origin->formation))
            return false;
    }
    for (size_t i = 0; i < reading->inputs.file_count; i++)
        points->inputs.files[points->inputs.file_count++] = reading->inputs.files[i];
    return true;
}

/* What was wrong with the captures is still wrong with their summary. */
static const char *problem_behind(const struct roce_summary *summary)
{
    for (size_t i = 0; i < summary->point_count; i++) {
        const struct roce_inputs *inputs = &summary->points[i].inputs;

        for (size_t j = 0; j < inputs->file_count; j++)
            if (inputs->files[j].problem)
                return inputs->files[j].problem;
    }
    return NULL;
}

static int by_text(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* False if memory is short. */
static bool gather_stored_names(struct listing *listing)
{
    const struct points *points = listing->points;

    for (size_t i = 0; i < points->outcome_count; i++) {
        const struct roce_summary *summary = points->outcomes[i].summary;

        for (size_t j = 0; summary && j < summary->point_count; j++)
            roce_array_add(&listing->stored_names, &summary->points[j].point.name, sizeof(char *));
    }
    roce_array_sort(&listing->stored_names, sizeof(char *), by_text);
    return !listing->stored_names.out_of_memory;
}

/* As "capture" is, if each host made its summary from a capture.pcap. */
static bool is_stored_twice(const struct listing *listing, const char *name)
{
    const char **names = listing->stored_names.items;
    const size_t count = listing->stored_names.count;
    const char **it = bsearch(&name, names, count, sizeof *names, by_text);

    return (it > names && by_text(it - 1, it) == 0) ||
           (it + 1 < names + count && by_text(it, it + 1) == 0);
}

static char *name_in_summary(const struct listing *listing, const struct group *group,
                             const struct roce_summary *summary, size_t index)
{
    const char *own = summary->points[index].point.name;

    if (!group->files[0]->point && !is_stored_twice(listing, own))
        return strdup(own);
    return summary->point_count > 1 ? name_of_part(listing, group, own) : name_of_group(group);
}

static bool add_summary(struct listing *listing, const struct group *group,
                        const struct roce_summary *summary)
{
    struct points *points = listing->points;

    for (size_t i = 0; i < summary->point_count; i++) {
        points->origins[points->count] = &summary->points[i].inputs;
        if (!add_point(listing, group, summary->points[i].point,
                       name_in_summary(listing, group, summary, i),
                       group->formation | ROCE_FORMED_FROM_SUMMARY))
            return false;
    }
    points->inputs.files[points->inputs.file_count++] = (struct roce_input_file){
        group->files[0]->name, "summary", .problem = problem_behind(summary)};
    return true;
}

static void add_conditions(struct roce_inputs *sum, const struct roce_inputs *more)
{
    sum->filter = sum->filter ? sum->filter : more->filter;
    roce_findings_merge(&sum->ignored, more->ignored);
    sum->icrc_skipped |= more->icrc_skipped;
    sum->strict |= more->strict;
    sum->interrupted |= more->interrupted;
    sum->out_of_memory |= more->out_of_memory;
}

static bool add_outcome(struct listing *listing, const struct group *group, struct outcome *outcome)
{
    struct roce_inputs *inputs = &listing->points->inputs;
    const size_t first_point = listing->points->count;
    const size_t first_file = inputs->file_count;

    if (outcome->problem) {
        inputs->files[inputs->file_count++] =
            (struct roce_input_file){group->files[0]->name, "summary", .problem = outcome->problem};
        return true;
    }
    if (!(outcome->summary ? add_summary(listing, group, outcome->summary)
                           : add_reading(listing, group, &outcome->reading)))
        return false;
    for (size_t i = first_file; i < inputs->file_count; i++) {
        inputs->files[i].first_point = (uint32_t)first_point;
        inputs->files[i].point_count = (uint32_t)count_points(outcome);
    }
    for (size_t origin = 0; origin < count_origins(outcome); origin++) {
        const struct roce_inputs *own = inputs_of(outcome, origin);

        listing->speeds_differ |= first_point + origin > 0 && own->link_speed != inputs->link_speed;
        inputs->link_speed = own->link_speed;
        add_conditions(inputs, own);
        for (size_t i = 0; i < own->interface_count; i++)
            inputs->interfaces[inputs->interface_count++] = own->interfaces[i];
    }
    return true;
}

static void add_others(struct roce_inputs *inputs, const struct given_files *files)
{
    for (size_t i = 0; i < files->list.count; i++) {
        const struct given_file *file = given_file_at(files, i);

        if (file->kind == FILE_DUMP)
            inputs->files[inputs->file_count++] = (struct roce_input_file){
                strcmp(file->name, "-") == 0 ? "standard input" : file->name, "counters",
                .problem = file->reason};
        if (file->kind == FILE_SKIPPED)
            inputs->skipped[inputs->skipped_count++] =
                (struct roce_skipped_file){file->name, file->reason};
    }
}

bool list_points(struct points *points, const struct request *request,
                 const struct given_files *files)
{
    struct listing listing = {points, .is_lone_group = points->outcome_count == 1};
    struct roce_inputs *inputs = &points->inputs;
    bool listed = allocate(&listing, files->list.count) && gather_stored_names(&listing);

    for (size_t i = 0; listed && i < points->outcome_count; i++)
        listed = add_outcome(&listing, &request->groups->all[i], &points->outcomes[i]);
    listed = listed && roce_make_names_unique(listing.namings, points->count);
    for (size_t i = 0; i < points->count; i++)
        points->all[i].name = inputs->points[i].name = listing.namings[i].name;
    free(listing.namings);
    free(listing.stored_names.items);
    inputs->point_count = points->count;
    inputs->interrupted |= files->spool.was_stopped;
    if (request->settings->engine.link_speed || listing.speeds_differ)
        inputs->link_speed = request->settings->engine.link_speed;
    roce_findings_merge(&inputs->ignored, request->settings->engine.ignored);
    if (listed)
        add_others(inputs, files);
    return listed;
}

void unlist_points(struct points *points)
{
    for (size_t i = 0; i < points->count; i++)
        free((char *)points->all[i].name);
    free(points->all);
    free(points->analyses);
    free(points->origins);
    free(points->inputs.points);
    free(points->inputs.files);
    free(points->inputs.interfaces);
    free(points->inputs.skipped);
}
