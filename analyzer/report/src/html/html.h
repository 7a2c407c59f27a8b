/* The page's data, which is JSON. It is no interface: only the script in page/ reads it. */
#ifndef ROCE_REPORT_HTML_H
#define ROCE_REPORT_HTML_H

#include "report/json.h"
#include "series/series.h"

#define HTML_CAUSES 50
#define HTML_ROWS   32768 /* up to so many connections, the page has them all */

/* Where what is printed becomes the content of an element. */
struct html_element {
    struct roce_printer *page;
    bool is_script;
    size_t length;
    struct roce_printer printer;
};

static inline size_t html_length(const struct html_element *element)
{
    return element->length + element->printer.used;
}

enum html_detail {
    HTML_UNLISTED,
    HTML_ROW,
    HTML_IN_FULL,
};

/* Which connections the page has, unless the selection leaves them out. */
struct html_listing {
    uint8_t *details; /* by the snapshot's indexes */
    bool is_cut;
    size_t linked;
};

static inline void html_keep(struct html_listing *listing, size_t index, enum html_detail detail)
{
    listing->details[index] = (uint8_t)ROCE_MAX(listing->details[index], detail);
}

/* False if memory is short. Either way the caller frees `details`. */
bool roce_html_list(struct html_listing *listing, const struct roce_report *report,
                    const struct roce_series *series);
void roce_html_rows(struct roce_printer *printer, const struct roce_scope *scope,
                    const struct html_listing *listing);
void roce_html_featured(struct roce_printer *printer, const struct roce_report *report,
                        const struct html_listing *listing);

/* Also lists the connection that adds most to each cell, for each counter. */
void roce_html_matrix(struct roce_printer *printer, const struct roce_scope *scope,
                      struct html_listing *listing);

/* Each writes one member of an object. Times count from `origin_ns`, so that doubles hold them. */
void roce_html_start(struct roce_printer *printer, const struct timeline *timeline);
void roce_html_timeline(struct roce_printer *printer, const struct timeline *timeline);
void roce_html_pauses(struct roce_printer *printer, const struct pause_log *log, int64_t origin_ns);
void roce_html_jobs(struct roce_printer *printer, const struct roce_report *report);
void roce_html_fabric(struct roce_printer *printer, const struct roce_report *report);

/* No graph is begun once the element is as long as the budget. */
void roce_html_views(struct html_element *element, const struct roce_report *report,
                     const struct roce_series *series, size_t budget);

/* Members of an object. */
void roce_html_graph(struct roce_printer *printer, const struct roce_series *series,
                     const struct roce_connection *connection, const struct trace *trace);

/* The start of the timeline's main run. */
int64_t roce_html_origin(const struct timeline *timeline);

/* Files that are embedded at build time. */
extern const char roce_page_html[];
extern const char roce_page_style[];
extern const char roce_page_script[];
extern const char roce_page_library[];
extern const char roce_page_notice[];

#endif
