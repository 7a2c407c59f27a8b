/* The congestion loop: CE marks one way, and CNPs the other. */
#include "pairing.h"

void ecn_on_mark(struct step *step, struct half *half)
{
    struct ecn_loop *loop = &step_cold(step, half)->ecn;

    step->flags |= ROCE_VERDICT_CE;
    sighting_add(&loop->marks, 1, step->frame, step->now_ns);
    if (!(step->traits & (ROCE_OP_REQUEST | ROCE_OP_REPLY)))
        return;
    /* CNPs are paced and some marks get none, so a CNP is matched with the newest mark. */
    loop->unanswered = (struct sighting){1, step->frame, step->now_ns};
    half_path(half)->data_marks++;
}

void ecn_on_notification(struct step *step, struct half *half)
{
    struct ecn_loop *own = &step_cold(step, half)->ecn;

    step->flags |= ROCE_VERDICT_CNP;
    own->cnp_ids_vary = own->cnps_sent.count && own->cnp_ip_id != step->packet->ip_id;
    own->cnp_ip_id = step->packet->ip_id;
    own->cnp_position = half->pair->recent.count;
    sighting_add(&own->cnps_sent, 1, step->frame, step->now_ns);
    half_path(half)->cnps++;
    half_path(half)->last_cnp_ns = ROCE_MAX(half_path(half)->last_cnp_ns, step->now_ns);
    if (backlog_of(half))
        pairing_hurry(step, half);
    if (!half->peer)
        return;

    struct ecn_loop *loop = &step_cold(step, half->peer)->ecn;
    if (step->now_ns - loop->last_cnp.time_ns > CNP_RUN_GAP_NS)
        loop->run_start_ns = step->now_ns;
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
