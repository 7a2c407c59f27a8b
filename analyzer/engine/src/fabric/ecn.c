#include "fabric/ecn.h"

#include "state.h"

void ecn_mark(struct step *step, struct half *half)
{
    struct ecn_loop *loop = &half_trouble(step->engine, half)->ecn;

    step->flags |= ROCE_VERDICT_CE;
    sighting_add(&loop->marks, 1, step->frame, step->now_ns);
    if (!(step->traits & (ROCE_OP_REQUEST | ROCE_OP_REPLY)))
        return;
    /* CNPs are paced and some marks get none, so a CNP is matched with the newest mark. */
    loop->unanswered = (struct sighting){1, step->frame, step->now_ns};
    half_path(half)->data_marks++;
}

void ecn_notification(struct step *step, struct half *half)
{
    step->flags |= ROCE_VERDICT_CNP;
    sighting_add(&half_trouble(step->engine, half)->ecn.cnps_sent, 1, step->frame, step->now_ns);
    half_path(half)->cnps++;
    if (!half->peer && half->backlog)
        pairing_hurry(step, half);
    if (!half->peer)
        return;

    struct ecn_loop *loop = &half_trouble(step->engine, half->peer)->ecn;

    loop->last_cnp = (struct progress_mark){step->now_ns, half->peer->wire_bytes};
    if (!loop->first_cnp.time_ns)
        loop->first_cnp = loop->last_cnp;
    if (loop->unanswered.count) {
        int64_t delay = elapsed(loop->unanswered.time_ns, step->now_ns);

        loop->answers++;
        add_time(&loop->delay_ns, delay);
        loop->unanswered.count = 0;
        step_relate(step, half, ROCE_RELATION_NOTIFIES, loop->unanswered.frame, delay);
    }
}

/* A rate over less than a few packets says more about their spacing than about the sender. */
static int64_t rate_over(const struct half *half, uint64_t bytes, int64_t ns)
{
    return bytes >= 4 * (half->wire_bytes / half->packets) ? roce_rate(bytes, ns) : ROCE_UNKNOWN;
}

void ecn_describe(const struct half *half, struct roce_end *end)
{
    const struct ecn_loop *loop = &half_troubles(half)->ecn;
    struct progress_mark until = loop->last_cnp;

    end->cnp_delay_ns = loop->answers ? loop->delay_ns / (int64_t)loop->answers : ROCE_UNKNOWN;
    end->rate_before_cnp = end->rate_after_cnp = ROCE_UNKNOWN;
    if (!loop->first_cnp.time_ns || !half->packets)
        return;
    if (until.wire_bytes == loop->first_cnp.wire_bytes)
        until = (struct progress_mark){half->last_ns, half->wire_bytes};
    end->rate_before_cnp = rate_over(half, loop->first_cnp.wire_bytes,
                                     elapsed(half->first_ns, loop->first_cnp.time_ns));
    end->rate_after_cnp = rate_over(half, until.wire_bytes - loop->first_cnp.wire_bytes,
                                    elapsed(loop->first_cnp.time_ns, until.time_ns));
}
