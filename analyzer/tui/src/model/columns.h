/* A row of the connection table, and the table of its columns. */
#ifndef ROCE_TUI_COLUMNS_H
#define ROCE_TUI_COLUMNS_H

#include "draw/canvas.h"
#include "draw/wording.h"

enum column_id {
    COLUMN_NUMBER,
    COLUMN_END_A,
    COLUMN_END_B,
    COLUMN_MEMBERS,
    COLUMN_TYPE,
    COLUMN_PRIORITY,
    COLUMN_RATE,
    COLUMN_GOODPUT,
    COLUMN_PACKET_RATE,
    COLUMN_PACKETS,
    COLUMN_BYTES,
    COLUMN_MESSAGES,
    COLUMN_RESENT,
    COLUMN_TIMEOUTS,
    COLUMN_NAKS,
    COLUMN_RNR,
    COLUMN_MARKS,
    COLUMN_CNPS,
    COLUMN_P99,
    COLUMN_IDLE,
    COLUMN_FINDINGS,
    COLUMN_COUNT,
};

enum grouping {
    GROUP_NONE,
    GROUP_HOST,
    GROUP_PAIR,
    GROUPING_COUNT,
};

/* A connection, or a group of them. */
struct row {
    roce_flow flow; /* the connection's flows[0]; 0 for a group, which its addresses identify */
    struct roce_address addresses[2];
    int64_t values[COLUMN_COUNT]; /* or ROCE_UNKNOWN; an end's value is its QP or TCP port */
    int64_t first_ns;
    int64_t last_ns;
    uint64_t completed_bytes;
    roce_finding_set findings;
    enum roce_severity severity;
};

/* How a group's value follows from its members'. */
enum merge {
    MERGE_SUM,
    MERGE_MOST,
    MERGE_LEAST,
};

struct column {
    const char *heading;
    const char *meaning;
    struct roce_text (*text)(
        int64_t value); /* NULL for the ends and findings, which are not numbers */
    int width;          /* the least, for those */
    int rank;           /* lower ranks are the last to give up their room */
    enum align align;
    enum merge merge;
    unsigned hidden; /* a bit for each grouping in which it has no meaning */
    bool ascending;  /* when it is first chosen */
};

extern const struct column table_columns[COLUMN_COUNT];

bool column_applies(enum column_id column, enum grouping grouping);
const char *column_heading(enum column_id column, enum grouping grouping);
struct roce_phrase column_words(enum column_id column, const struct row *row);

int64_t packet_rate(uint64_t packets, int64_t ns); /* or ROCE_UNKNOWN if no time passed */

/* Rates are means over the connection's duration, as in the report. */
void row_from_connection(struct row *row, const struct roce_connection *connection, int64_t now_ns);
void row_merge(struct row *group, const struct row *member);

/* Means over different times do not add up: this makes them those over the row's own time. */
void row_average(struct row *row);
bool row_is_same(const struct row *a, const struct row *b);

#endif
