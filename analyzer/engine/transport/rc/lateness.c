/* Telling a late original from a resend. */
#include "tracker.h"

/* A sender that counts its IPv4 IDs up shows which of two packets it sent first. */
static int id_order(const struct step *step, const struct half *sender, uint16_t other_id)
{
    return step->packet && sender->id_rises >= ID_RISES_TRUSTED
               ? (int16_t)(uint16_t)(step->packet->ip_id - other_id)
               : 0;
}

static void decide_as_late(struct half *half)
{
    half->cold->late = cold_late(half->cold);
    half->cold->undecided = (struct sighting){0};
    tracker_of(half)->cold->recovery.run = (struct undecided_run){0};
}

static void add_undecided(struct step *step, struct half *half, int64_t psn)
{
    struct tracker *tracker = tracker_of(half);
    struct undecided_run *run = &tracker->cold->recovery.run;

    if (run->end != psn || run->sent_until != tracker->next)
        decide_as_late(half);
    *run =
        (struct undecided_run){psn + 1, tracker->next, run->bytes + step->packet->payload_length};
    sighting_add(&half->cold->undecided, 1, step->frame, step->now_ns);
    step->flags |= ROCE_VERDICT_OUT_OF_ORDER;
}

/* Packets that fill a hole and lead straight into a go-back were the start of it. */
void decide_by_go_back(struct half *half, int64_t psn)
{
    struct tracker *tracker = tracker_of(half);
    struct recovery *recovery = &tracker->cold->recovery;
    struct cold *cold = half->cold;

    if (recovery->run.end == psn && recovery->run.sent_until == tracker->next &&
        cold->late.count >= cold->late_in_episodes) {
        recovery->episode.resent_packets += cold->undecided.count;
        recovery->episode.resent_bytes += recovery->run.bytes;
        cold->undecided = (struct sighting){0};
    }
    decide_as_late(half);
}

/* Whether a NAK or a round that is under way has asked for `psn`. */
static bool is_asked_for(const struct half *half, int64_t psn)
{
    const struct recovery *recovery = recovery_or_none(half);
    const struct pending_nak *nak = &recovery->nak;

    return is_in_round(half, psn) || rnr_is_pending(recovery) ||
           (nak_is_pending(recovery) && !nak->passed_ns && psn >= nak->suspect.psn);
}

enum filler recovery_classify_filler(struct step *step, struct half *half, int64_t psn,
                                     const struct sent *following)
{
    struct tracker *tracker = tracker_of(half);
    bool silent = is_silence(step, half, wait_since(step, half, psn, following));
    int order = following ? id_order(step, half, following->ip_id) : 0;
    bool late =
        order ? order < 0 && (!silent || order > -ID_NEARBY) : !silent && !is_asked_for(half, psn);

    if (!late || !tracker_make_cold(step, half))
        return FILLER_RESEND;

    struct recovery *recovery = &tracker->cold->recovery;
    if (nak_asks_for(recovery, psn))
        recovery->nak.suspect.reordered = true;
    recovery->overtakers_end = tracker->next;
    if (psn < tracker->acknowledged)
        return FILLER_LATE_AT_MIRROR;
    if (order)
        return FILLER_LATE;
    add_undecided(step, half, psn);
    return FILLER_UNDECIDED;
}

static struct roce_lateness_facts *note_depth(const struct step *step, struct half *sender,
                                              int64_t depth)
{
    struct roce_lateness_facts *lateness = &step_cold(step, sender)->lateness;

    lateness->depth = (uint32_t)ROCE_MAX(lateness->depth, depth);
    return lateness;
}

/* A WRITE's short tail follows on from the rest in memory, also if each packet has its RETH. */
static bool is_flag_for(const struct sent *later, const struct prepared *late, int64_t psn)
{
    return is_plain_write_only(later->opcode) && later->payload && later->payload <= FLAG_BYTES &&
           verb_of(late->opcode) == ROCE_VERB_WRITE && late->payload > FLAG_BYTES &&
           !(is_mtu(late->payload) &&
             later->address == late->address + (uint64_t)(later->psn - psn) * late->payload);
}

void note_overtakers(const struct step *step, struct half *half, int64_t psn,
                     const struct sent *following)
{
    const struct sent *newest = window_newest(&tracker_of(half)->window);
    struct roce_lateness_facts *lateness = note_depth(step, half, newest->psn - psn);

    lateness->by_message |= (step->traits & ROCE_OP_LAST) ||
                            (traits_of(following->opcode) & ROCE_OP_FIRST) ||
                            newest->message != following->message;
    lateness->by_flag |=
        is_flag_for(following, step->prepared, psn) || is_flag_for(newest, step->prepared, psn);
}

/*
 * The missing packet passes a second time, though nothing has asked for it again. So one of the two
 * was its original, which was late and not lost.
 */
bool is_surplus_copy(const struct recovery *recovery, int64_t psn)
{
    const struct episode *episode = &recovery->episode;

    return episode->loss && episode->suspect.copy == ROCE_COPY_MISSING &&
           episode->suspect.psn == psn && episode->suspect.fresh &&
           recovery->rounds.suspect_passes == 1 && episode->rounds == 1 &&
           !episode_timeouts(episode) && !episode->rnr.naks && !nak_asks_for(recovery, psn);
}

void count_suspect_as_late(const struct step *step, struct cold *sender, struct episode *episode)
{
    sighting_add(&sender->late, 1, step->frame, step->now_ns);
    sender->late_in_episodes++;
    episode->suspect.reordered = true;
}

void recovery_on_earlier_reply(struct step *step, struct half *half, int64_t psn,
                               const struct hole *hole)
{
    const struct tracker *tracker = tracker_of(half);
    struct recovery *recovery = &tracker->cold->recovery;
    struct episode *episode = &recovery->episode;
    int order = hole ? id_order(step, half->peer, hole->ip_id) : 0;
    bool is_suspect = episode->loss == LOSS_IMPLIED_NAK &&
                      episode->suspect.copy == ROCE_COPY_REPLY_MISSING &&
                      episode->suspect.psn == psn && !episode->suspect.reordered;

    if (is_suspect &&
        ((order < 0 && order > -ID_NEARBY) ||
         (episode->suspect.fresh && ++recovery->rounds.suspect_passes > episode->rounds)))
        count_suspect_as_late(step, step_cold(step, half->peer), episode);
    if (hole && psn >= tracker->resent_until) {
        step->flags |= ROCE_VERDICT_OUT_OF_ORDER;
        sighting_add(&step_cold(step, half->peer)->late, 1, step->frame, step->now_ns);
        note_depth(step, half->peer, tracker->acknowledged - 1 - psn);
        recovery->late_reply = psn;
        recovery->late_reply_overtakers_end = tracker->acknowledged;
    }
}
