/* The files, and how they were grouped into capture points. */
#include "nic_sections.h"
#include "text.h"

#define BRIEF_FILES  2
#define POINTS_NAMED 3

/* By the number of the bit in enum roce_formation. */
static const char *const formations[ROCE_FORMATIONS] = {
    "joined from files that continue one another",
    "joined from the two directions of a tap",
    "from one of several interfaces",
    "from one of several mirror sessions",
    "as --point or --one-point said",
    "from a summary",
};

static void add_points_of(struct page *page, const struct roce_inputs *inputs,
                          const struct roce_input_file *file)
{
    if (inputs->point_count < 2 || file->point_count == 0)
        return;
    roce_page_add(page, ": point %s", inputs->points[file->first_point].name);
    if (file->point_count > 1)
        roce_page_add(page, " and %s", roce_plural(file->point_count - 1, "other").text);
}

static void write_files(struct page *page, const struct roce_report *report)
{
    const struct roce_inputs *inputs = &report->inputs;
    size_t limit = report->brief ? BRIEF_FILES : roce_text_top(report);
    size_t shown = ROCE_MIN(inputs->file_count, limit);

    for (size_t i = 0; i < shown; i++) {
        const struct roce_input_file *file = &inputs->files[i];
        roce_page_add(page, "%s", file->name);
        if (file->format)
            roce_page_add(page, " (%s%s%s)", file->format, file->compression ? ", " : "",
                          file->compression ? file->compression : "");
        add_points_of(page, inputs, file);
        roce_page_end(page, i > 0 ? "" : inputs->file_count > 1 ? "Files" : "File");
    }
    if (shown < inputs->file_count)
        roce_page_text(page, "", "and %zu more", inputs->file_count - shown);
}

/* Names a few of the points that came about in this way, unless that is all of them. */
static void add_formation(struct page *page, const struct roce_inputs *inputs, unsigned bit)
{
    size_t count = 0;
    size_t named = 0;

    for (size_t i = 0; i < inputs->point_count; i++)
        count += inputs->points[i].formation >> bit & 1;
    if (count == 0)
        return;
    roce_page_add(page, "; ");
    if (count == inputs->point_count) {
        roce_page_add(page, "%s%s", count > 1 ? "each " : "", formations[bit]);
        return;
    }
    for (size_t i = 0; i < inputs->point_count && named < POINTS_NAMED; i++)
        if (inputs->points[i].formation >> bit & 1)
            roce_page_add(page, "%s%s", named++ ? ", " : "", inputs->points[i].name);
    if (named < count)
        roce_page_add(page, " and %s more", roce_count_text(count - named).text);
    roce_page_add(page, " %s", formations[bit]);
}

static void write_grouping(struct page *page, const struct roce_report *report)
{
    const struct roce_inputs *inputs = &report->inputs;
    const size_t files = inputs->file_count - roce_count_dumps(inputs);
    size_t idle = 0;

    if (inputs->point_count == 0 || (inputs->point_count == 1 && files == 1))
        return;
    roce_page_add(page, "%s, from %s", roce_count_text(inputs->point_count).text,
                  roce_plural(files, "file").text);
    for (unsigned bit = 0; bit < ROCE_FORMATIONS; bit++)
        add_formation(page, inputs, bit);
    for (size_t i = 0; roce_has_points(report) && i < report->fabric->point_count; i++)
        idle += report->fabric->points[i].point->snapshot->capture.rdma_packets == 0;
    if (idle)
        roce_page_add(page, "; %s saw no RDMA", roce_count_text(idle).text);
    roce_page_end(page, "Points");
}

static void write_skipped(struct page *page, const struct roce_report *report)
{
    const struct roce_inputs *inputs = &report->inputs;
    size_t shown = ROCE_MIN(inputs->skipped_count, report->brief ? 1 : roce_text_top(report));

    for (size_t i = 0; i < shown; i++) {
        roce_page_add(page, "%s (%s)", inputs->skipped[i].name, inputs->skipped[i].reason);
        if (i + 1 == shown && shown < inputs->skipped_count)
            roce_page_add(page, ", and %s more",
                          roce_count_text(inputs->skipped_count - shown).text);
        roce_page_end(page, i > 0 ? "" : "Skipped");
    }
}

void roce_text_inputs(struct page *page, const struct roce_report *report)
{
    if (!report->brief || !roce_has_points(report) || report->inputs.file_count == 1)
        write_files(page, report);
    write_skipped(page, report);
    write_grouping(page, report);
}
