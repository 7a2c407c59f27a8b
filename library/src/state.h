/* What is behind the public handles. A record is a Jansson value. */
#ifndef ROCE_LIBRARY_STATE_H
#define ROCE_LIBRARY_STATE_H

#include <jansson.h>

#include "dissector/fields.h"
#include "report/report.h"
#include "rocescope/rocescope.h"

struct roce_pkt {
    struct roce_raw_frame frame;
    struct roce_packet decoded;
    struct roce_verdict verdict;

    /* Written only when asked for. */
    struct roce_text source;
    struct roce_text destination;
    struct roce_value_text field;
};

struct roce_analysis {
    struct roce_decode_options decode;
    struct roce_engine *engine;
    struct files *files; /* NULL if the caller feeds frames */
    uint64_t drops;      /* of frames that the caller feeds */
    struct roce_pkt pkt;
    bool finished;

    struct roce_snapshot *snapshot;
    struct roce_point point;
    struct roce_fabric *fabric;
    struct roce_report report;
    json_t *summary; /* NULL without results */
    json_t *connection;
    struct roce_printer printer;
};

/* Makes the causes and the summary from the snapshot, once the report's inputs are described. */
bool gather_results(struct roce_analysis *analysis, struct roce_error *error);

#endif
