/*
 * Why a requester went back. Resends come in rounds; the rounds that it takes to get past one PSN
 * are an episode. This records the facts, and findings/episodes.c judges them.
 */
#ifndef ENGINE_RECOVERY_H
#define ENGINE_RECOVERY_H

#include "engine/facts.h"
#include "track/holes.h"
#include "track/tracker.h"

/* An ACK timeout of 2^20 units, as NCCL sets it. */
#define LONGEST_USUAL_TIMEOUT_NS (INT64_C(4096) << 20)

struct suspect {
    int64_t psn;
    enum roce_first_copy copy;
    uint64_t missing; /* PSNs, where they can be counted */
    int64_t time_ns;  /* of the copy, or of the packet that showed it missing */
    uint64_t frame;
    uint16_t payload;
    bool fresh; /* it had not been sent again before */
    bool answered;
    bool reordered; /* it got there without being sent again */
};

/* A NAK that no resend has followed yet. */
struct pending_nak {
    bool waiting;
    bool shows_no_loss; /* it follows an RNR NAK, or has crossed a resend */
    bool for_overtaker; /* for a packet thrown away because it overtook a late one */
    struct suspect suspect;
    int64_t sent_until;
    int64_t time_ns;
    int64_t passed_ns; /* when its PSN was acknowledged all the same, or 0 */
    uint64_t frame;
};

struct rnr_waits {
    uint32_t naks;
    bool waiting;
    int64_t time_ns; /* of the last NAK */
    int64_t timer_ns;
    int64_t asked_ns;
    int64_t taken_ns;
};

struct episode {
    bool open;
    bool lost; /* by a NAK, or an implied one */
    bool implied;
    bool blind; /* the last round came before the half had a peer */

    struct suspect suspect;
    struct rnr_waits rnr;
    uint32_t rounds;
    uint32_t suspect_passes; /* of a packet that was missing */
    uint64_t spanned;        /* missing PSNs that were no packets, but inside a lost READ request */
    uint32_t timeouts;
    uint32_t answered_timeouts; /* though the answer had passed here */
    uint32_t unexplained;
    uint64_t resent_packets;
    uint64_t resent_bytes;
    int64_t silence_ns; /* before all timeouts together */
    int64_t last_wait_ns;
    int64_t round_ns;
    int64_t last_ns;      /* of the last resend or NAK */
    int64_t recovered_ns; /* or 0 */
    int64_t sent_until;   /* the tracker's `next` at the last resend */
    int64_t round_start;
    int64_t resend_next;
    uint64_t nak_frame;
    uint64_t first_resend_frame;
    uint64_t round_frame;
};

/* Holes filled with no NAK in sight and no IPv4 ID to judge by. */
struct late_run {
    int64_t end;
    int64_t sent_until;
    uint64_t packets;
    uint64_t bytes;
};

struct recovery {
    struct episode episode;
    struct pending_nak nak;
    struct late_run late;
    int64_t overtakers_end; /* of the packets that passed before the last late one */
    bool failed;            /* a fatal NAK has ended the connection */
    uint32_t most_rnr_naks; /* in an episode that ended well */
    uint16_t round;         /* counts them, and wraps */
    int64_t last_nak_psn;
    int64_t last_nak_ns;
    int64_t late_reply; /* the last reply that came late, and what had overtaken it */
    int64_t late_reply_overtakers_end;
    int64_t accounted_until_ns;
    int64_t recovering_ns;
    int64_t rnr_ns;
};

/* Whether the packet that fills the hole before `following` is its original. */
bool recovery_is_late(struct step *step, struct half *half, int64_t psn,
                      const struct sent *following);

/* Call before a refill enters the window. `span` is the PSNs that the packet uses. Returns whether
 * it was overtaken by later resends. */
bool recovery_resend(struct step *step, struct half *half, int64_t psn, uint32_t span, bool refill);
void recovery_nak(struct step *step, struct half *half, int64_t psn,
                  const struct response *response);
/* A reply below the acknowledged PSN: one that fills `hole`, or with NULL one that has passed
 * before. */
void recovery_earlier_reply(struct step *step, struct half *half, int64_t psn,
                            const struct hole *hole);
void recovery_progress(const struct roce_engine *engine, struct half *half, int64_t now_ns);

/* The longest that a requester is taken to need to react to what has passed here. */
int64_t recovery_reaction_ns(const struct roce_engine *engine, const struct half *half);

/* Ends the episode and any pending NAK: always, or only if nothing more is to be expected. */
void recovery_conclude(struct roce_engine *engine, struct half *half);
void recovery_conclude_if_quiet(struct roce_engine *engine, struct half *half, int64_t now_ns);

/* Adds an episode's share to the time spent recovering or waiting on RNR. */
void recovery_account(struct recovery *recovery);

#endif
