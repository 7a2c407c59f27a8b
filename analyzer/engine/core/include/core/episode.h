/*
 * An episode: all that it took a requester to get past one PSN. Resends come in rounds, and an
 * episode has one or more. The tracker gathers these facts, and the rules judge them once, when
 * the episode closes.
 */
#ifndef CORE_EPISODE_H
#define CORE_EPISODE_H

#include "engine/facts.h"
#include "engine/thresholds.h"

/* The packet that an episode is about. */
struct suspect {
    int64_t psn;
    enum roce_first_copy copy;
    uint64_t missing; /* PSNs, where they can be counted */
    int64_t time_ns;  /* of the copy, or of the packet that showed it missing */
    uint64_t frame;
    uint16_t payload;
    uint8_t opcode;   /* a SEND's, which is 0, unless the packet was seen */
    bool fresh;       /* it had not been sent again before */
    bool reordered;   /* it got there without being sent again */
    bool was_skipped; /* it is in a gap or right behind one, whatever ACKs have said since */
};

/* What showed that the responder, or the requester, lacked a packet. */
enum loss_sign {
    LOSS_NONE,
    LOSS_NAK,
    LOSS_IMPLIED_NAK, /* a later response passed over the reply to a READ or atomic */
};

struct rnr_waits {
    uint32_t naks;
    int64_t time_ns; /* of the last NAK */
    int64_t timer_ns;
    int64_t taken_ns;
    uint8_t opcode; /* of the refused packet, as in struct suspect */
};

struct episode {
    struct suspect suspect;
    enum loss_sign loss;
    struct rnr_waits rnr;

    uint32_t rounds;
    uint32_t silent_rounds;     /* that began after silence */
    uint32_t prompt_rounds;     /* that began with neither silence nor a NAK */
    uint32_t short_timers;      /* of those, the ones that later evidence put down to the timer */
    uint32_t answered_timeouts; /* silent rounds in a row, though the answer had passed here */
    uint32_t damaged_rounds;    /* in a row, that began with a bad ICRC */
    uint64_t spanned;           /* missing PSNs that were no packets, but inside a lost READ */
    uint64_t resent_packets;
    uint64_t resent_bytes;

    int64_t silence_ns; /* before all timeouts together */
    int64_t last_wait_ns;
    int64_t shortest_timeout_ns;
    int64_t longest_timeout_ns;
    bool timer_grew; /* with the last timeout */
    int64_t round_ns;
    int64_t last_ns;      /* of the last resend or NAK */
    int64_t recovered_ns; /* or 0 */
    uint64_t nak_frame;
    uint64_t first_resend_frame;
    uint64_t round_frame;
};

static inline uint32_t episode_timeouts(const struct episode *episode)
{
    return episode->silent_rounds + episode->short_timers;
}

static inline uint32_t episode_unexplained(const struct episode *episode)
{
    return episode->prompt_rounds - episode->short_timers;
}

static inline int64_t episode_end_ns(const struct episode *episode)
{
    return episode->last_ns > episode->recovered_ns ? episode->last_ns : episode->recovered_ns;
}

static inline bool episode_backs_off(const struct episode *episode)
{
    return episode->longest_timeout_ns > BACKOFF_FACTOR * episode->shortest_timeout_ns;
}

/* What the other QPs between the same two hosts show. */
struct siblings {
    uint16_t alive;             /* were answered after this one's first timeout */
    uint16_t largest_delivered; /* payload, of the requesters on the same host */
};

/* An episode has closed, and this is where its requester stood. */
struct episode_event {
    const struct episode *episode;
    bool may_be_fatal; /* no later episode followed it, and no fatal NAK explains the end */
    bool awaits_rnr;   /* the last RNR NAK drew no resend */
    bool sent_more;    /* new packets followed the last resend */
    bool answered;     /* some request of this half was */
    int64_t first_psn;
    uint16_t largest_delivered; /* payload */
    uint32_t most_rnr_naks;     /* in an earlier episode that ended well */
    uint16_t newest_payload;    /* of the last request that is still unanswered */
    int64_t left_behind_psn;    /* where a go-back stopped short, and all before was answered */
    uint64_t left_behind;       /* PSNs, or 0 */
    struct siblings siblings;   /* only if it may be fatal, and had timeouts */
};

#endif
