/*
 * Why a requester went back. This gathers the facts of an episode; the rules judge them when it
 * closes, and only then are its resends added to the half's counts.
 */
#ifndef RC_RECOVERY_H
#define RC_RECOVERY_H

#include "rc/rc.h"

struct hole;
struct sent;

/* What the requester is waiting for. The table in recovery.c has every transition. */
enum recovery_state {
    RECOVERY_IDLE,           /* nothing */
    RECOVERY_NAK_PENDING,    /* a sequence NAK has passed, and no resend yet */
    RECOVERY_RETRANSMITTING, /* an episode is under way */
    RECOVERY_RNR_WAIT,       /* an RNR NAK has passed, and its timer runs */
    RECOVERY_RNR_WAIT_NAK,   /* and the packets behind the refused one have drawn a sequence NAK */
    RECOVERY_FAILED,         /* a fatal NAK has ended the connection */
};

enum recovery_input {
    INPUT_SEQUENCE_NAK,
    INPUT_NAK_TAKEN, /* by an episode: a resend answered it, or a later NAK replaced it */
    INPUT_RNR_NAK,
    INPUT_RNR_RESEND,
    INPUT_EPISODE_OPENS,
    INPUT_EPISODE_CLOSES,
    INPUT_FATAL_NAK,
};

/* A sequence NAK that no resend has followed yet. */
struct pending_nak {
    struct suspect suspect;
    bool shows_no_loss; /* it follows an RNR NAK, or has crossed a resend */
    bool for_overtaker; /* for a packet thrown away because it overtook a late one */
    int64_t sent_until;
    int64_t time_ns;
    int64_t passed_ns; /* when its PSN was acknowledged all the same, or 0 */
    uint64_t frame;
};

/* Where the open episode's resends have got to. */
struct rounds {
    int64_t start; /* of the last round */
    int64_t resend_next;
    int64_t sent_until;      /* the tracker's `next` at the last resend */
    uint32_t suspect_passes; /* of a packet that was missing */
    bool blind;              /* the last round came before the half had a peer */
};

/* The extent of the half's undecided packets: they filled a hole, with nothing to judge them by. */
struct undecided_run {
    int64_t end;
    int64_t sent_until;
    uint64_t bytes;
};

struct recovery {
    enum recovery_state state;
    bool has_episode;
    uint16_t round;         /* counts them, and wraps */
    uint32_t most_rnr_naks; /* in an episode that ended well */
    struct episode episode;
    struct rounds rounds;
    struct pending_nak nak;
    struct undecided_run run;
    int64_t overtakers_end; /* of the packets that passed before the last late one */
    int64_t last_nak_psn;
    int64_t last_nak_ns;
    int64_t late_reply; /* the last reply that came late, and what had overtaken it */
    int64_t late_reply_overtakers_end;
    int64_t accounted_until_ns;
    int64_t recovering_ns;
    int64_t rnr_ns;
};

static inline bool nak_is_pending(const struct recovery *recovery)
{
    return recovery->state == RECOVERY_NAK_PENDING || recovery->state == RECOVERY_RNR_WAIT_NAK;
}

static inline bool nak_asks_for(const struct recovery *recovery, int64_t psn)
{
    return nak_is_pending(recovery) && recovery->nak.suspect.psn == psn;
}

static inline bool rnr_is_pending(const struct recovery *recovery)
{
    return recovery->state == RECOVERY_RNR_WAIT || recovery->state == RECOVERY_RNR_WAIT_NAK;
}

static inline bool recovery_awaits_progress(const struct recovery *recovery)
{
    return nak_is_pending(recovery) || (recovery->has_episode && !recovery->episode.recovered_ns);
}

/* recovery.c: the state machine, and the life of an episode. */
void recovery_move(struct recovery *recovery, enum recovery_input input);
void recovery_on_nak(struct step *step, struct half *half, int64_t psn, const struct response *nak);
void recovery_on_progress(struct step *step, struct half *half);
/* rc_close_episode(), but only if no more is to be expected. */
void recovery_conclude_if_quiet(struct step *step, struct half *half);
/* Tells the rules of the open episode. `last` says that no other is known to follow. */
void recovery_report(struct step *step, struct half *half, bool last);
/* Adds the open episode's share to the time spent recovering or waiting on RNR. */
void recovery_account(struct recovery *recovery);
/* The episode about `suspect`: the open one, unless the requester has got past that. */
struct episode *episode_for(struct step *step, struct half *half, const struct suspect *suspect);
/* Gives the pending NAK, if there is one, to its episode. */
void episode_take_nak(struct step *step, struct half *half);
void episode_note_loss(struct episode *episode, const struct suspect *lost, enum loss_sign sign);
/* The requester has waited this long for its timer. */
void episode_note_timeout(struct episode *episode, int64_t wait_ns);
/* The last round that had no visible cause turns out to have been the timer's. */
void episode_note_short_timer(struct episode *episode);

/* rounds.c. `span` is the PSNs that the packet uses. Returns whether later resends overtook it. */
bool recovery_on_resend(struct step *step, struct half *half, int64_t psn, uint32_t span,
                        bool fills_hole);
/* Whether `psn` would continue the last round. */
bool is_in_round(const struct half *half, int64_t psn);

/* lateness.c */
enum filler {
    FILLER_RESEND,
    FILLER_LATE,
    FILLER_UNDECIDED,      /* it has been added to the half's undecided packets */
    FILLER_LATE_AT_MIRROR, /* its ACK has passed already, so only the mirror held it back */
};

/* What the packet is that fills the hole before `following`, which may be NULL. */
enum filler recovery_classify_filler(struct step *step, struct half *half, int64_t psn,
                                     const struct sent *following);
/* Notes what has passed the late request at `psn`. */
void note_overtakers(const struct step *step, struct half *half, int64_t psn,
                     const struct sent *following);
/* A reply below the acknowledged PSN: it fills `hole`, or with NULL it has passed before. */
void recovery_on_earlier_reply(struct step *step, struct half *half, int64_t psn,
                               const struct hole *hole);
/* The requester goes back to `psn` with no cause in sight, which decides the undecided packets. */
void decide_by_go_back(struct half *half, int64_t psn);
bool is_surplus_copy(const struct recovery *recovery, int64_t psn);
void count_suspect_as_late(const struct step *step, struct cold *sender, struct episode *episode);

/* silence.c */
int64_t least_silence_ns(const struct step *step, const struct half *half);
/* The longest that a requester is taken to need to react to what has passed here. */
int64_t longest_reaction_ns(const struct step *step, const struct half *half);
int64_t wait_before(const struct step *step, const struct half *half, int64_t psn);
/* The same, given the packet at `psn`, or else the first after it, or NULL. */
int64_t wait_since(const struct step *step, const struct half *half, int64_t psn,
                   const struct sent *sent);
bool is_silence(const struct step *step, const struct half *half, int64_t wait_ns);
/* Whether a go-back to `psn`, too soon for that and with no NAK, was an adaptive timer's doing. */
bool is_short_silence(const struct step *step, const struct half *half, int64_t psn,
                      int64_t wait_ns);

/* suspect.c */
struct suspect examine_psn(const struct step *step, const struct half *half, int64_t psn);

#endif
