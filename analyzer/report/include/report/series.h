/*
 * What happened when, which no snapshot holds, and the formats that show it. Series are gathered
 * from packets and verdicts in one pass, in fixed memory.
 */
#ifndef ROCE_REPORT_SERIES_H
#define ROCE_REPORT_SERIES_H

#include "report/report.h"

struct roce_series;

enum roce_series_depth {
    ROCE_SERIES_NONE,
    ROCE_SERIES_TIMELINE, /* counts for each bucket of time */
    ROCE_SERIES_PACKETS,  /* and single packets, of the connections that are worth a graph */
};

/* NULL if memory is short. Keeps `selection`, and follows only connections that match it. */
struct roce_series *roce_series_create(enum roce_series_depth depth,
                                       const struct roce_selection *selection);
void roce_series_destroy(struct roce_series *series);

/* Each packet, after `engine` has been fed it. */
void roce_series_add(struct roce_series *series, const struct roce_engine *engine,
                     const struct roce_packet *packet, const struct roce_verdict *verdict);

/* For the engine's listener, so that the connections which findings name get a graph. */
void roce_series_note(struct roce_series *series, const struct roce_occurrence *occurrence);

/* Once, after roce_engine_finish(). The engine must outlive the series' use. */
void roce_series_finish(struct roce_series *series, const struct roce_engine *engine,
                        const struct roce_scope *scope);

/* One page that needs nothing else. Takes finished series of ROCE_SERIES_PACKETS. */
void roce_report_html(struct roce_printer *printer, const struct roce_report *report,
                      const struct roce_series *series);

/* A format, or one table of CSV. */
struct roce_writer {
    const char *name;
    enum roce_series_depth needs; /* `series` may be NULL if none */
    void (*write)(struct roce_printer *printer, const struct roce_report *report,
                  const struct roce_series *series);
};

/* NULL past the end. The first is the default. */
const struct roce_writer *roce_csv_table_at(size_t index);

#endif
