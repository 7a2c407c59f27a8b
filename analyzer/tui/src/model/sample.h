/* The analysis at one moment, in the shape that the screens need. It never changes once taken. */
#ifndef ROCE_TUI_SAMPLE_H
#define ROCE_TUI_SAMPLE_H

#include <stdatomic.h>

#include "live/session.h"
#include "model/columns.h"
#include "model/diagnosis.h"
#include "model/episodes.h"
#include "report/storage.h"

#define MARKED_SENDERS 32

/* What one end had sent, for the next sample to subtract. */
struct odometer {
    roce_flow flow;
    uint64_t packets;
    uint64_t bytes;
    uint64_t completed_bytes;
};

struct congestion {
    uint64_t packets;
    uint64_t marks;
    uint64_t cnps;
};

struct marked_sender {
    struct roce_end end;
    int32_t number; /* its QP or TCP port */
};

struct sample {
    atomic_uint references;
    uint32_t resets;
    int64_t now_ns;
    const struct roce_snapshot *snapshot; /* whose connections can be read only if it is merged */
    struct roce_snapshot *own;            /* the same, or NULL if that is the diagnosis's */
    struct diagnosis *diagnosis;          /* retained; it may be older */

    bool has_current_rates; /* and not means */
    size_t row_count;
    struct row *rows;           /* in the order of their numbers */
    struct odometer *odometers; /* two for each row */

    struct roce_storage storage;
    struct episodes episodes[ROCE_FINDING_KIND_COUNT];
    struct congestion priorities[ROCE_PRIORITIES]; /* of the listed connections */
    size_t marked_count;
    struct marked_sender marked[MARKED_SENDERS]; /* those with the most marks and CNPs */
};

/* Has one reference, and mean rates. NULL if memory is short. */
struct sample *sample_take(struct roce_session *session, const struct roce_session_status *status,
                           const struct journal *journal, struct diagnosis *diagnosis);

/* Before it is shared: makes its rates those since `since_ns`, when `earlier` (or nothing) held. */
void sample_subtract(struct sample *sample, const struct sample *earlier, int64_t since_ns);

/* Both take NULL. */
struct sample *sample_retain(struct sample *sample);
void sample_release(struct sample *sample);

/* Both are NULL if it is not listed. */
const struct row *sample_row(const struct sample *sample, roce_flow flow);
const struct row *sample_victim(const struct sample *sample, const struct victim *victim);

#endif
