/* Telling a late original from a resend, and correcting the guess when more is seen. */
#include "track/recovery_parts.h"

#define ID_NEARBY 256 /* IDs this close are not a wrapped counter's coincidence */

/* A sender that counts its IPv4 IDs up shows which of two packets it sent first. */
static int id_order(const struct step *step, const struct half *sender, uint16_t other_id)
{
    return step->packet && sender->id_rises >= ID_RISES_TRUSTED
               ? (int16_t)(uint16_t)(step->packet->ip_id - other_id)
               : 0;
}

bool recovery_is_late(struct step *step, struct half *half, int64_t psn,
                      const struct sent *following)
{
    struct recovery *recovery = &half_trouble(step->engine, half)->recovery;
    struct pending_nak *nak = &recovery->nak;
    struct late_run *run = &recovery->late;
    bool silent = is_silence(step, half, recovery, silence_before(step, half, recovery, psn));
    int order = following ? id_order(step, half, following->ip_id) : 0;
    bool late;

    if (order) {
        late = order < 0 && (!silent || order > -ID_NEARBY);
    } else {
        late = !silent && !in_round(half, &recovery->episode, psn) &&
               !(nak->waiting && !nak->passed_ns && psn >= nak->suspect.psn) &&
               !recovery->episode.rnr.waiting;
        if (late && psn >= half->tracker.acknowledged) {
            if (run->end != psn || run->sent_until != half->tracker.next)
                *run = (struct late_run){.sent_until = half->tracker.next};
            run->end = psn + 1;
            run->packets++;
            run->bytes += step->packet->payload_length;
        }
    }
    if (late && nak->waiting && nak->suspect.psn == psn)
        nak->suspect.reordered = true;
    if (late)
        recovery->overtakers_end = half->tracker.next;
    return late;
}

/* Packets that filled a hole and were taken for late ones lead straight into a go-back. */
void late_run_was_resent(struct trouble *trouble, const struct tracker *tracker, int64_t psn)
{
    struct late_run *run = &trouble->recovery.late;

    if (run->packets && run->end == psn && run->sent_until == tracker->next &&
        trouble->late.count >= trouble->late_in_episodes + run->packets) {
        trouble->late.count -= run->packets;
        count_resends(trouble, (int64_t)run->packets, (int64_t)run->bytes);
    }
    *run = (struct late_run){0};
}

/*
 * The missing packet passes a second time, though nothing has asked for it again. So one of the two
 * was its original, which was late and not lost.
 */
bool is_surplus_copy(const struct recovery *recovery, int64_t psn)
{
    const struct episode *episode = &recovery->episode;

    return episode->lost && episode->suspect.copy == ROCE_COPY_MISSING &&
           episode->suspect.psn == psn && episode->suspect.fresh && episode->suspect_passes == 1 &&
           episode->rounds == 1 && !episode->timeouts && !episode->rnr.naks &&
           !(recovery->nak.waiting && recovery->nak.suspect.psn == psn);
}

void count_as_late(const struct step *step, struct trouble *trouble, struct episode *episode)
{
    sighting_add(&trouble->late, 1, step->frame, step->now_ns);
    trouble->late_in_episodes++;
    episode->suspect.reordered = true;
}

void recovery_earlier_reply(struct step *step, struct half *half, int64_t psn,
                            const struct hole *hole)
{
    struct recovery *recovery = &half->trouble->recovery;
    struct episode *episode = &recovery->episode;
    int order = hole ? id_order(step, half->peer, hole->ip_id) : 0;
    bool is_suspect = episode->implied && episode->suspect.copy == ROCE_COPY_REPLY_MISSING &&
                      episode->suspect.psn == psn && !episode->suspect.reordered;

    if (is_suspect && ((order < 0 && order > -ID_NEARBY) ||
                       (episode->suspect.fresh && ++episode->suspect_passes > episode->rounds)))
        count_as_late(step, half_trouble(step->engine, half->peer), episode);
    if (hole && psn >= half->tracker.resent_until) {
        step->flags |= ROCE_VERDICT_OUT_OF_ORDER;
        sighting_add(&half_trouble(step->engine, half->peer)->late, 1, step->frame, step->now_ns);
        recovery->late_reply = psn;
        recovery->late_reply_overtakers_end = half->tracker.acknowledged;
    }
}
