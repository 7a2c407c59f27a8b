/*
 * What happened when, which no snapshot holds, and the formats that show it. Series are gathered
 * from the engine's events in one pass.
 */
#ifndef ROCE_REPORT_SERIES_H
#define ROCE_REPORT_SERIES_H

#include "engine/engine.h"
#include "report/report.h"

struct roce_series;

enum roce_series_depth {
    ROCE_SERIES_NONE,
    ROCE_SERIES_TIMELINE, /* counts for each bucket of time */
    ROCE_SERIES_PACKETS,  /* and single packets, of the connections that are worth a graph */
};

/* NULL if memory is short. Keeps both pointers, and follows only the selected connections. */
struct roce_series *roce_series_create(enum roce_series_depth depth,
                                       const struct roce_selection *selection,
                                       const struct roce_decode_options *decode);
void roce_series_destroy(struct roce_series *series);

/* Before the first frame. The engine must outlive the series' use. False if it has no room. */
bool roce_series_subscribe(struct roce_series *series, struct roce_engine *engine);

/* Once, after roce_engine_finish(). */
void roce_series_finish(struct roce_series *series, const struct roce_scope *scope);

/* What a packet adds to a graph of goodput: its payload, when a connection first sends it. */
uint32_t roce_goodput_of(const struct roce_packet_event *packet,
                         const struct roce_decode_options *decode);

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
