#include "summaries.h"

#include <sys/mman.h>
#include <unistd.h>

#include "report/report.h"

static struct roce_printer printer;

struct roce_summary *read_as_summary(const void *bytes, size_t size)
{
    char path[32];
    struct roce_capture_error error = {0};
    int file = memfd_create("summary", 0);

    REQUIRE(file >= 0 && write(file, bytes, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);

    struct roce_summary *summary = roce_summary_read(path, &error);
    REQUIRE(summary ? summary->point_count > 0 : strstr(error.message, path) != NULL);
    close(file);
    return summary;
}

char *write_as_summary(const struct roce_summary_point *points, size_t count, size_t *size)
{
    char *bytes = NULL;
    FILE *file = open_memstream(&bytes, size);

    REQUIRE(file);
    roce_printer_to_file(&printer, file);
    roce_summary_write(&printer, points, count);
    REQUIRE(roce_printer_flush(&printer) && fclose(file) == 0);
    return bytes;
}

void check_summary(struct roce_snapshot *snapshot, const char *json, size_t json_room)
{
    static const struct roce_selection everything;
    size_t size;
    char *bytes = write_as_summary(
        &(struct roce_summary_point){.point = {.name = "", .snapshot = snapshot}}, 1, &size);
    struct roce_summary *summary = read_as_summary(bytes, size);
    char *again = malloc(json_room);

    REQUIRE(summary && again);
    roce_printer_to_string(&printer, again, json_room);
    roce_report_json(&printer,
                     &(struct roce_report){
                         .scope = roce_scope_of(summary->points[0].point.snapshot, &everything)});
    roce_printer_flush(&printer);
    require_same_text("from the engine", json, "from its summary", again);
    free(again);
    roce_summary_free(summary);
    free(bytes);
}
