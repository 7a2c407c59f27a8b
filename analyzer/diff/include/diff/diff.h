/*
 * Two runs side by side: is the second better or worse? Hosts are matched by their addresses, and
 * QP numbers play no part. It has no I/O. docs/diff.md has the method.
 */
#ifndef ROCE_DIFF_DIFF_H
#define ROCE_DIFF_DIFF_H

#include "fabric/fabric.h"

#define ROCE_DEFAULT_TOLERANCE 0.1

enum roce_run {
    ROCE_BEFORE,
    ROCE_AFTER,
    ROCE_RUNS,
};

enum roce_measure {
    ROCE_MEASURE_OPERATION, /* these five are nanoseconds; a tail is the 99th percentile */
    ROCE_MEASURE_READ,
    ROCE_MEASURE_READ_TAIL,
    ROCE_MEASURE_WRITE,
    ROCE_MEASURE_WRITE_TAIL,
    ROCE_MEASURE_GOODPUT, /* bits a second, of a connection while it has work */
    ROCE_MEASURE_LATENCY, /* these two are round trips */
    ROCE_MEASURE_LATENCY_TAIL,
    ROCE_MEASURE_RESENDS, /* these three are shares */
    ROCE_MEASURE_MARKS,
    ROCE_MEASURE_PAUSES,
    ROCE_MEASURE_COUNT,
};

enum roce_change {
    ROCE_CHANGE_UNCLEAR,
    ROCE_CHANGE_BETTER,
    ROCE_CHANGE_WORSE,
    ROCE_CHANGE_HIGHER, /* these two are for what is neither good nor bad by itself */
    ROCE_CHANGE_LOWER,
    ROCE_CHANGE_COUNT,
};

/* Why something is not judged. */
enum roce_doubt {
    ROCE_DOUBT_NONE,
    ROCE_DOUBT_ABSENT,  /* neither run has the figure */
    ROCE_DOUBT_ONE_RUN, /* the other lacks the figure, or the host */
    ROCE_DOUBT_FEW,     /* samples or episodes */
    ROCE_DOUBT_WORKLOAD,
    ROCE_DOUBT_VANTAGE, /* only one run was captured on a host's link */
    ROCE_DOUBT_CAPTURE, /* it lost or sampled packets, or a finding is about the capture itself */
    ROCE_DOUBT_COUNT,
};

struct roce_figure {
    double values[ROCE_RUNS]; /* negative where a run has none */
    double margin; /* the factor that it must change by to count; 0 for a share, or with a doubt */
    enum roce_change change;
    enum roce_doubt doubt;
};

struct roce_diff_row {
    bool is_in[ROCE_RUNS];
    uint64_t bytes; /* completed, in both runs together */
    struct roce_figure figures[ROCE_MEASURE_COUNT];
};

/* Whether any of its figures has this change. */
bool roce_row_has(const struct roce_diff_row *row, enum roce_change change);

/* What the source asks of the destination, and sends to it. */
struct roce_diff_pair {
    struct roce_diff_row row;
    struct roce_address source;
    struct roce_address destination;
};

struct roce_diff_job {
    struct roce_diff_row row;
    const struct roce_job *jobs[ROCE_RUNS]; /* NULL where a run lacks it */
    uint64_t operation_bytes;               /* of the operations that are timed */
};

struct roce_diff_target {
    struct roce_diff_row row;
    struct roce_address address;
    enum roce_protocol protocol;
};

enum roce_trouble_state {
    ROCE_TROUBLE_NEW,
    ROCE_TROUBLE_GONE,
    ROCE_TROUBLE_STAYS,
};

/* A cause, or a finding. */
struct roce_trouble {
    enum roce_trouble_state state;
    enum roce_run run; /* that the next two are of: the second, unless it is gone */
    const struct roce_cause *cause;
    const struct roce_finding *finding;       /* if it is no cause */
    enum roce_severity severities[ROCE_RUNS]; /* ROCE_SEVERITY_NONE where a run lacks it */
    bool is_explained;                        /* a finding, by a cause, which speaks for it */
    enum roce_change change;
    enum roce_doubt doubt;
};

struct roce_diff {
    const struct roce_fabric *runs[ROCE_RUNS];
    enum roce_change verdict; /* unclear, better or worse */
    bool is_mixed;            /* it is worse, although as much speaks for better */

    struct roce_diff_row all;
    size_t shared_pairs; /* if there are any, they alone make up a row of several pairs */
    size_t job_count;
    struct roce_diff_job *jobs;
    size_t target_count;
    struct roce_diff_target *targets;
    size_t pair_count;
    struct roce_diff_pair *pairs; /* the worse, the better, the other shared ones; each by bytes */
    size_t trouble_count;
    struct roce_trouble *troubles; /* causes, then findings; the second run's first, worst first */
};

/*
 * `tolerance` is the least share by which goodput must change to count. The fabrics must outlive
 * the result. NULL if memory is short.
 */
struct roce_diff *roce_diff_new(const struct roce_fabric *before, const struct roce_fabric *after,
                                double tolerance);
void roce_diff_free(struct roce_diff *diff);

#endif
