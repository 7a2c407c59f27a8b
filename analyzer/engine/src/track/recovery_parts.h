/* What the files behind recovery.h share. */
#ifndef ENGINE_RECOVERY_PARTS_H
#define ENGINE_RECOVERY_PARTS_H

#include "state.h"

/* After this many rises in a row, a sender is taken to count its IPv4 IDs up. */
#define ID_RISES_TRUSTED 3

static inline bool in_round(const struct half *half, const struct episode *episode, int64_t psn)
{
    return episode->rounds && psn >= episode->resend_next &&
           half->tracker.next == episode->sent_until;
}

static inline void count_resends(struct trouble *trouble, int64_t packets, int64_t bytes)
{
    trouble->retransmitted_packets += (uint64_t)packets;
    trouble->retransmitted_bytes += (uint64_t)bytes;
    trouble->recovery.episode.resent_packets += (uint64_t)packets;
    trouble->recovery.episode.resent_bytes += (uint64_t)bytes;
}

/* silence.c */
int64_t silence_least_ns(const struct roce_engine *engine, const struct half *half);
int64_t silence_before(const struct step *step, const struct half *half,
                       const struct recovery *recovery, int64_t psn);
bool is_silence(const struct step *step, const struct half *half, const struct recovery *recovery,
                int64_t wait_ns);

/* suspect.c */
struct suspect examine_psn(const struct step *step, const struct half *half, int64_t psn);

/* episode.c */
struct episode *episode_for(struct roce_engine *engine, struct half *half,
                            struct recovery *recovery, const struct suspect *suspect);
void episode_note_loss(struct episode *episode, const struct suspect *lost);
struct episode *episode_take_nak(struct roce_engine *engine, struct half *half,
                                 struct recovery *recovery);
void unexplained_was_timeout(struct trouble *trouble);

/* lateness.c */
void late_run_was_resent(struct trouble *trouble, const struct tracker *tracker, int64_t psn);
bool is_surplus_copy(const struct recovery *recovery, int64_t psn);
void count_as_late(const struct step *step, struct trouble *trouble, struct episode *episode);

#endif
