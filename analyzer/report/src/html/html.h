/* The page's data, which is JSON. It is no interface: only the script in page/ reads it. */
#ifndef ROCE_REPORT_HTML_H
#define ROCE_REPORT_HTML_H

#include "report/json.h"
#include "series/series.h"

#define HTML_CAUSES 50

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

/* Each writes one member of an object. Times count from `origin_ns`, so that doubles hold them. */
void roce_html_start(struct roce_printer *printer, const struct timeline *timeline);
void roce_html_timeline(struct roce_printer *printer, const struct timeline *timeline);
void roce_html_pauses(struct roce_printer *printer, const struct pause_log *log, int64_t origin_ns);
void roce_html_matrix(struct roce_printer *printer, const struct roce_scope *scope);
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
