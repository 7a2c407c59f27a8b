/* Small pieces of wording that the sections of the text report share. */
#include <inttypes.h>
#include <stdlib.h>

#include "text.h"

/* Logs seldom resolve less, so a clock that is off by less needs no mention. */
#define NOTABLE_OFFSET_NS 1000000

struct roce_phrase roce_number_text(int64_t number)
{
    return number < 0 ? roce_phrase("-") : roce_phrase("%" PRId64, number);
}

struct roce_phrase roce_end_text(const struct roce_connection *connection, size_t end)
{
    const struct roce_end *it = &connection->ends[end];
    bool iwarp = connection->transport == ROCE_TRANSPORT_IWARP;
    return roce_phrase("%s/%s", roce_address_text(&it->address).text,
                       roce_number_text(iwarp ? it->source_port : it->qpn).text);
}

struct roce_phrase roce_offset_text(const struct roce_report *report, int64_t ns)
{
    int64_t offset = ROCE_MAX(ns - roce_scope_origin(&report->scope), 0);
    return roce_phrase("+%" PRId64 ".%06d s", offset / NS_PER_SECOND,
                       (int)(offset % NS_PER_SECOND / 1000));
}

const char *roce_severity_mark(enum roce_severity severity)
{
    static const char *const marks[] = {
        [ROCE_SEVERITY_NONE] = "",
        [ROCE_SEVERITY_INFO] = "INFO",
        [ROCE_SEVERITY_WARNING] = "WARNING",
        [ROCE_SEVERITY_ERROR] = "ERROR",
    };
    return marks[severity];
}

static void add_clock(struct page *page, const struct roce_fabric *fabric, uint32_t point)
{
    const struct roce_point_view *view = &fabric->points[point];
    int64_t offset = view->has_clock ? view->clock_offset_ns : 0;

    roce_page_add(page, " by the clock of %s",
                  fabric->points[view->has_clock ? view->reference : point].point->name);
    if (llabs(offset) >= NOTABLE_OFFSET_NS)
        roce_page_add(page, "; that of %s is %s %s", view->point->name,
                      roce_duration_text(llabs(offset)).text, offset > 0 ? "ahead" : "behind");
}

void roce_page_since(struct page *page, const struct roce_report *report, int64_t ns,
                     uint32_t point)
{
    if (ns < 0)
        return;
    roce_page_add(page, "%s, at %s", roce_offset_text(report, ns).text, roce_date_text(ns).text);
    if (roce_point_name(report, point))
        add_clock(page, report->fabric, point);
    roce_page_end(page, "Since");
}

void roce_page_point(struct page *page, const char *name)
{
    if (name)
        roce_page_add(page, " at point %s", name);
}

void roce_page_frames(struct page *page, const struct roce_report *report,
                      const struct roce_occurrence *occurrence)
{
    if (!occurrence->frames[0])
        return;
    roce_page_item(page, occurrence->frames[1] ? "frames " : "frame ");
    for (size_t i = 0; i < ROCE_OCCURRENCE_FRAMES && occurrence->frames[i]; i++)
        roce_page_item(page, "%" PRIu64, occurrence->frames[i]);
    roce_page_point(page, roce_point_name(report, occurrence->point));
}

void roce_page_finding_names(struct page *page, roce_finding_set findings)
{
    ROCE_FOR_EACH_KIND(kind, findings)
        roce_page_item(page, "%s", roce_finding_name(kind).text);
}

void roce_page_left_out(struct page *page, size_t shown, size_t total)
{
    if (shown >= total)
        return;
    roce_page_add(page, "... and %s more; --top sets how many are shown.",
                  roce_count_text(total - shown).text);
    roce_page_end_styled(page, NULL, ROCE_STYLE_FAINT);
}
