/* Reads a summary line by line, and says why if it cannot. */
#include <errno.h>

#include "assemble.h"
#include "decode.h"
#include "format.h"
#include "lines.h"

struct reading {
    struct lines lines;
    struct problem problem; /* with the records */
    size_t line_number;     /* of the one at hand, or 0 while a point is put together */
    struct heading heading;
    struct pile pile;
    struct roce_array points;
    struct roce_array texts;
};

static bool refuse(struct reading *reading, const char *complaint)
{
    return roce_problem_set(&reading->problem, PROBLEM_INVALID, "%s", complaint);
}

static bool finish_point(struct reading *reading)
{
    struct roce_summary_point point;
    size_t line_number = reading->line_number;

    reading->line_number = 0;
    if (!roce_pile_assemble(&reading->pile, &point, &reading->problem))
        return false;
    reading->line_number = line_number;
    if (roce_array_add(&reading->points, &point, sizeof point))
        return true;
    roce_summary_point_release(&point);
    return roce_problem_memory(&reading->problem);
}

static bool decode(struct reading *reading, enum record_kind kind, const json_t *json, void *record)
{
    const struct record_type *type = &roce_record_types[kind];
    struct decoder decoder = {.problem = &reading->problem, .texts = &reading->texts};

    return roce_decode_record(&decoder, type->key, type->shape, json, record) &&
           roce_lines_charge(&reading->lines, type->size + decoder.allocated);
}

/* Summaries that were joined with cat have a heading each. */
static bool take_heading(struct reading *reading, const json_t *json)
{
    if (!decode(reading, RECORD_HEADING, json, &reading->heading))
        return false;
    if (reading->heading.version > SUMMARY_VERSION)
        return roce_problem_set(&reading->problem, PROBLEM_NEWER, "its format is version %u",
                                reading->heading.version);
    return reading->heading.version > 0 || refuse(reading, "the version is missing");
}

static bool pile_up(struct reading *reading, enum record_kind kind, const json_t *json)
{
    struct roce_array *array = &reading->pile.of[kind];
    size_t size = roce_record_types[kind].size;

    if (kind == RECORD_POINT && array->count && !finish_point(reading))
        return false;
    if (kind != RECORD_POINT && !reading->pile.of[RECORD_POINT].count)
        return refuse(reading, "it belongs to no point");
    if (array->count == array->capacity && !roce_array_grow(array, size))
        return roce_problem_memory(&reading->problem);
    return decode(reading, kind, json,
                  memset((char *)array->items + array->count++ * size, 0, size));
}

/* A kind of record that this release does not know is skipped. */
static bool take_record(struct reading *reading, const json_t *line)
{
    const json_t *heading = json_object_get(line, roce_record_types[RECORD_HEADING].key);

    if (heading)
        return take_heading(reading, heading);
    if (!reading->heading.version)
        return refuse(reading, "the version is missing");
    if (json_object_size(line) != 1)
        return refuse(reading, "it is not one record");
    for (unsigned kind = RECORD_POINT; kind < RECORD_KIND_COUNT; kind++) {
        const json_t *json = json_object_get(line, roce_record_types[kind].key);

        if (json)
            return pile_up(reading, kind, json);
    }
    return true;
}

static bool take_line(struct reading *reading, const char *line, size_t length)
{
    json_error_t error = {0};

    errno = 0;
    json_t *json = json_loadb(line, length, JSON_REJECT_DUPLICATES, &error);
    /* Jansson may blame the syntax for an allocation that failed, or go on without a character. */
    bool taken = errno == ENOMEM ? roce_problem_memory(&reading->problem)
                 : json          ? take_record(reading, json)
                                 : refuse(reading, "it is not JSON");

    json_decref(json);
    return taken;
}

/* After a bad record it reads on to the checksum, which tells damage from a writer's doing. */
static bool read_points(struct reading *reading)
{
    bool good = true;
    const char *line;
    size_t length;

    while ((line = roce_lines_next(&reading->lines, &length))) {
        reading->line_number += good;
        good = good && take_line(reading, line, length);
    }
    return good && reading->lines.problem.kind == PROBLEM_NONE && finish_point(reading);
}

static void explain(const struct reading *reading, const char *path,
                    struct roce_capture_error *error)
{
    static const char *const words[][2] = {
        [PROBLEM_SYSTEM] = {"cannot read the summary", ""},
        [PROBLEM_FOREIGN] = {"not a summary", ""},
        [PROBLEM_CUT] = {"the summary is cut short", "; copy or make it again"},
        [PROBLEM_DAMAGED] = {"the summary is damaged", "; copy or make it again"},
        [PROBLEM_INVALID] = {"the summary is not valid", ""},
        [PROBLEM_NEWER] = {"the summary is too new for rocescope " ROCE_VERSION,
                           "; read it with the release that wrote it, or a later one"},
    };
    bool of_bytes = reading->lines.problem.kind != PROBLEM_NONE;
    const struct problem *problem = of_bytes ? &reading->lines.problem : &reading->problem;
    char aside[64] = "";

    if (problem->kind == PROBLEM_INVALID && reading->line_number)
        snprintf(aside, sizeof aside, " (line %zu)", reading->line_number);
    else if (problem->kind == PROBLEM_NEWER && reading->heading.written_by)
        snprintf(aside, sizeof aside, " (written by %.32s)", reading->heading.written_by);
    snprintf(error->message, sizeof error->message, "%.512s: %s: %s%s%s", path,
             words[problem->kind][0], problem->detail, aside, words[problem->kind][1]);
}

struct roce_summary *roce_summary_read(const char *path, struct roce_capture_error *error)
{
    struct reading reading = {0};
    struct roce_summary *summary = malloc(sizeof *summary);
    bool good = (summary || roce_problem_memory(&reading.problem)) &&
                roce_lines_open(&reading.lines, path) && read_points(&reading);

    if (!good)
        explain(&reading, path, error);
    roce_lines_close(&reading.lines);
    roce_pile_discard(&reading.pile);
    if (summary)
        *summary = (struct roce_summary){reading.points.count, reading.points.items, reading.texts};
    if (good)
        return summary;
    roce_summary_free(summary);
    return NULL;
}

void roce_summary_free(struct roce_summary *summary)
{
    if (!summary)
        return;
    for (size_t i = 0; i < summary->point_count; i++)
        roce_summary_point_release(&summary->points[i]);
    for (size_t i = 0; i < summary->texts.count; i++)
        free(((char **)summary->texts.items)[i]);
    free(summary->points);
    free(summary->texts.items);
    free(summary);
}
