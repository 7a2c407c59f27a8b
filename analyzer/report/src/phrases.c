/* Small pieces of wording that the sections of the text report share. */
#include <inttypes.h>

#include "text.h"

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
