/* What a transport is to the rest of the engine. Its state for a half hangs on `half->work`. */
#ifndef CORE_TRANSPORT_H
#define CORE_TRANSPORT_H

#include "core/step.h"

/* All but `on_packet` and `release` may be NULL. */
struct transport_ops {
    /* The slow path: any packet of the half that is no copy. The half has counted it. */
    void (*on_packet)(struct step *step, struct half *half);
    /* Time has passed on a live capture. */
    void (*advance)(struct step *step, struct half *half);
    /* Nothing more will be seen of the half. */
    void (*conclude)(struct step *step, struct half *half);
    void (*release)(struct shard *shard, struct half *half);

    /* The rest change nothing in the half. This one reports what is still under way. */
    void (*on_snapshot)(struct step *step, struct half *half);
    /* Adds what the half's cold state does not hold yet. */
    void (*count)(const struct half *half, struct roce_counters *counters);
    /* Fills in what only the transport knows of the connection and of the end that sends `half`. */
    void (*describe)(const struct half *half, struct roce_connection *connection,
                     struct roce_end *end);
    /* Whether the capture may lack some of the half's messages. */
    bool (*has_gaps)(const struct half *half);
    /* Whether some request that has passed has had no response. */
    bool (*awaits_answer)(const struct half *half);
    /* When the last response to its requests passed, or 0. */
    int64_t (*last_answer)(const struct half *half);
};

#endif
