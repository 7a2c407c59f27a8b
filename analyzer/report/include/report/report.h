/* Reports on a snapshot. */
#ifndef ROCE_REPORT_REPORT_H
#define ROCE_REPORT_REPORT_H

#include "report/printer.h"
#include "report/ranking.h"
#include "report/selection.h"
#include "report/units.h"

#define ROCE_DEFAULT_TOP 10
#define ROCE_TOP_ALL     SIZE_MAX

/* Strings may hold any bytes. All but the name may be NULL. */
struct roce_input_file {
    const char *name;
    const char *format;
    const char *compression;
    const char *problem; /* why it was not read to its end */
};

struct roce_input_interface {
    const char *name;     /* or NULL */
    uint64_t speed;       /* bits a second, or 0 */
    int64_t drops;        /* or ROCE_UNKNOWN */
    uint32_t snap_length; /* or 0 */
    uint16_t link_type;
};

/* Where the packets came from, and how they were analysed. All zeros is a valid description. */
struct roce_inputs {
    size_t file_count;
    struct roce_input_file *files;
    size_t interface_count;
    struct roce_input_interface *interfaces;
    const char *filter;
    uint64_t link_speed; /* as the user gave it, or 0 */
    roce_finding_set ignored;
    bool icrc_skipped;
    bool interrupted;
    bool out_of_memory;
};

bool roce_inputs_complete(const struct roce_inputs *inputs);

/* Whether there are pauses whose length is unknown for want of a link speed. */
bool roce_has_untimed_pauses(const struct roce_snapshot *snapshot);

/* Only `scope` is required. */
struct roce_report {
    struct roce_scope scope;
    struct roce_inputs inputs;
    /* With neither of these, JSON has all connections, in the order of their numbers. */
    const struct roce_order *order; /* of connections; NULL is by bytes */
    size_t top;                     /* rows in a list; 0 is ROCE_DEFAULT_TOP in text, all in JSON */
    bool color;
};

/* The caller flushes the printer. A shortage of memory becomes the printer's error. */
void roce_report_text(struct roce_printer *printer, const struct roce_report *report);
void roce_report_json(struct roce_printer *printer, const struct roce_report *report);

#endif
