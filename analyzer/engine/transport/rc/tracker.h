/*
 * The tracker: one requester's PSN space, as an observer sees it.
 *
 *      finished            acknowledged              next
 *   ------|--------------------|-----------------------|------
 *         | held up by a hole  | in flight             | not yet seen
 *
 * A mirror may show an ACK before its request, so `acknowledged` can also run ahead of `next`.
 * This part is exact arithmetic. Why a requester went back is recovery.h's business.
 */
#ifndef RC_TRACKER_H
#define RC_TRACKER_H

#include "core/mtu.h"
#include "core/paused.h"
#include "holes.h"
#include "rc/rc.h"
#include "recovery.h"
#include "window.h"

#define PAYLOAD_ALIGNMENT 4

enum tracker_phase {
    PHASE_UNKNOWN,
    PHASE_ANNOUNCED,    /* no request yet, but CM has announced `next` */
    PHASE_ACKNOWLEDGED, /* no request yet, but a response has acknowledged all before `next` */
    PHASE_TRACKING,
};

/* The sequence of opcodes and MSNs so far, for conformance.h. */
struct grammar {
    uint32_t write_left; /* of the RETH's length; 0 unless a WRITE is open and its length holds */
    uint8_t last_opcode;
    uint8_t open_verb; /* of the message that the last packet left open, plus one; or 0 */
    bool follows;      /* the next PSN directly follows last_opcode */
    bool has_msn;
    uint32_t msn;
    uint32_t messages_at_msn;
    uint8_t msn_lag;
    uint8_t msn_stuck;
};

/* The message that is being finished. Its first packet may have left the window already. */
struct finishing {
    bool open;
    uint8_t opcode; /* these five are of the first packet that was seen */
    uint32_t rkey;
    int64_t psn;
    uint64_t address;
    uint32_t length; /* by its RETH; 0 if unknown */
    uint64_t bytes;
};

/* The last READ, which is remembered after it has finished. */
struct last_read {
    uint32_t psn;
    uint32_t address; /* the low bits */
    uint32_t length;  /* 0 if there was none */
};

/* Work that left a full window before its ACK came. */
struct spill {
    int64_t until;
    struct roce_work work[ROCE_VERB_COUNT];
};

struct recent_gap {
    uint32_t psn;
    uint32_t missing;
};

/* What a healthy requester never needs. A half that has this also has its own cold state. */
struct tracker_cold {
    struct recovery recovery;
    struct holes *holes;
    int64_t held_until; /* what was acknowledged when the tracker began to be held up */
    int64_t held_ns;
    uint64_t held_frame;
    int64_t foreign_end; /* after the last PSN of a packet with an unknown opcode */
    uint32_t foreign;    /* such packets, whose holes are yet to be passed */
    uint32_t gap_count;
    struct recent_gap gaps[RECENT_GAPS];
    struct spill spill[2]; /* the first is closed, so that an ACK can catch up with it */
};

/* All that the fast path needs comes first, as far as `finishing.open`. */
struct tracker {
    _Alignas(ROCE_CACHE_LINE) struct work work;

    struct window window;
    int64_t next;
    int64_t acknowledged;
    int64_t clock_ns; /* of the last request or response */
    int64_t busy_ns;
    uint64_t bytes_in_flight;
    uint32_t messages_begun;
    uint32_t awaiting_reply; /* READs and atomics in the window */
    uint8_t phase;
    bool held_up;               /* `finished` waits at a hole that is acknowledged */
    bool spilled;               /* finished work waits in the spill for its ACK */
    bool had_gap;               /* so its messages cannot be counted from the start */
    bool answered;              /* some response has come */
    bool wary;                  /* the cold state may be waiting for a response */
    uint16_t largest_delivered; /* payload */
    struct grammar grammar;
    uint32_t messages_finished;

    int64_t finished;
    int64_t resent_until; /* an ACK below this may answer either copy, and gives no latency */
    int64_t regular_from; /* all requests from here on came in order, and broke no rule */
    int64_t response_ns;
    struct finishing finishing;

    int64_t paused_ns;
    struct tracker_cold *cold;

    int64_t first;
    int64_t lowest; /* below `first` after a resend from before the capture */
    int64_t first_ns;
    uint32_t slot;
    uint32_t first_hash; /* of the headers at `first`; 0 if that was not seen */
    struct last_read last_read;
    struct originals *originals;
    struct list_node on_path;
};

/* NULL for a half that has neither sent a request nor been answered. */
static inline struct tracker *tracker_of(const struct half *half)
{
    return (struct tracker *)half->work;
}

/* For reading only: all zeros where there is none. */
const struct tracker *tracker_or_none(const struct half *half);
const struct recovery *recovery_or_none(const struct half *half);

/* Both allocate on first use, and return NULL if memory is short. */
struct tracker *tracker_make(const struct step *step, struct half *half);
struct tracker_cold *tracker_make_cold(const struct step *step, struct half *half);

/* Only with cold state. */
static inline struct recovery *recovery_of(const struct half *half)
{
    return &tracker_of(half)->cold->recovery;
}

static inline struct holes *holes_of(const struct tracker *tracker)
{
    return tracker->cold ? tracker->cold->holes : NULL;
}

/* Whether packets with unknown opcodes account for all the PSNs from `start` to `end`. */
static inline bool is_foreign(const struct tracker *tracker, int64_t start, int64_t end)
{
    return tracker->cold && end <= tracker->cold->foreign_end &&
           end - start <= tracker->cold->foreign;
}

static inline struct page_source pages_for(struct shard *shard, const struct half *half)
{
    return (struct page_source){&shard->window_pages, &half->pair->window_pages};
}

/* The PSNs that a request uses. Until the MTU is known, a READ is taken to use the fewest. */
static inline uint32_t span_of(const struct half *half, uint8_t opcode, uint32_t dma_length)
{
    if (ROCE_LIKELY(verb_of(opcode) != ROCE_VERB_READ))
        return 1;
    return ROCE_MIN(packets_for(dma_length, half->mtu ? half->mtu : MTU_MAX), PSN_SIGN - 1u);
}

/* A READ's last response shows by its PSN how large the others are. 0 if it is no such thing. */
static inline uint16_t mtu_by_last_reply(const struct sent *read, int64_t psn,
                                         const struct response *reply)
{
    if (verb_of(read->opcode) != ROCE_VERB_READ || !(traits_of(reply->opcode) & ROCE_OP_LAST) ||
        reply->payload > read->dma_length)
        return 0;
    return mtu_of(read->dma_length - reply->payload, psn - read->psn);
}

static inline uint64_t sent_bytes(const struct sent *sent)
{
    if (ROCE_LIKELY(!(traits_of(sent->opcode) & ROCE_OP_NEEDS_REPLY)))
        return sent->payload;
    if (verb_of(sent->opcode) == ROCE_VERB_READ)
        return sent->dma_length;
    return verb_of(sent->opcode) == ROCE_VERB_ATOMIC ? sizeof(uint64_t) : sent->payload;
}

/* Requests stay in the window behind a hole, also when they have all been acknowledged. */
static inline bool tracker_is_busy(const struct tracker *tracker)
{
    return tracker->grammar.open_verb ||
           ((tracker->window.count != 0) & (tracker->acknowledged < tracker->next));
}

/* The first PSN that the requester still needs a response to, by what has passed here. */
static inline int64_t tracker_unanswered(const struct tracker *tracker)
{
    const struct holes *holes = holes_of(tracker);

    return holes && holes->count ? holes->items[0].start : tracker->acknowledged;
}

void tracker_book_pauses(struct step *step, struct half *requester, struct half *sender);

/* Time that runs backwards or leaps cannot simply be added. */
static inline bool is_plain_time(const struct tracker *tracker, int64_t passed)
{
    return ((uint64_t)passed | (uint64_t)tracker->busy_ns) < ELAPSED_MAX;
}

/* Moves a requester's clock on to a packet of `sender`, and books the time in between. */
ROCE_INLINE void tracker_tick(struct step *step, struct half *requester, struct half *sender)
{
    struct tracker *tracker = tracker_of(requester);

    if (ROCE_UNLIKELY(
            timeline_paused_since(step->shard->timeline, sender->priority, tracker->clock_ns)))
        tracker_book_pauses(step, requester, sender);
    int64_t passed = step->now_ns - tracker->clock_ns;
    if (ROCE_UNLIKELY(!is_plain_time(tracker, passed)))
        add_time(&tracker->busy_ns, elapsed(0, passed) * tracker_is_busy(tracker));
    else
        tracker->busy_ns += passed * tracker_is_busy(tracker);
    tracker->clock_ns = step->now_ns;
}

static inline void tracker_fill_verdict(struct roce_verdict *verdict, const struct half *requester,
                                        int64_t psn)
{
    const struct tracker *tracker = tracker_of(requester);

    verdict->relative_psn = psn < tracker->first ? ROCE_UNKNOWN : psn - tracker->first;
    if (requester->peer && half_is_reliable(requester))
        verdict->bytes_in_flight = (int64_t)tracker->bytes_in_flight;
}

/* requests.c */
void tracker_on_request(struct step *step, struct half *half);
void tracker_start(struct tracker *tracker, int64_t psn);
void tracker_reach_back(struct tracker *tracker, int64_t psn);
uint32_t request_hash(const struct roce_packet *packet);

/* siblings.c */
struct siblings ask_siblings(const struct half *half, const struct episode *episode);

/* mtu.c */
void tracker_set_span(struct tracker *tracker, struct sent *sent, uint32_t span);
void tracker_follow_mtu(const struct step *step, struct half *half);
void tracker_size_read(struct half *half, int64_t psn, const struct response *reply);
/* Stretches the last request, if it is a READ that some MTU would make end just before `psn`. */
bool tracker_stretch_read(struct half *half, int64_t psn);

/* completion.c */
void tracker_finish_acknowledged(struct step *step, struct half *half);
void tracker_give_up_requests(struct step *step, struct half *half);
void tracker_give_up_replies(struct step *step, struct half *half);
void tracker_make_room_for_hole(struct step *step, struct half *half);
/* The place for a new packet in the window. NULL if memory is short, or `psn` was given up. */
struct sent *tracker_make_room(struct step *step, struct half *half, int64_t psn);
void tracker_close(struct step *step, struct half *half);

/* originals.c: what verdicts and relations can say of a request. No result depends on this. */
struct original {
    int64_t psn;
    uint64_t frame; /* 0 if it is not known */
    uint32_t span;
    uint32_t message;
};

struct original originals_find(const struct tracker *tracker, int64_t psn);
void originals_add(struct shard *shard, struct tracker *tracker, const struct sent *finished);
/* Relates the step's packet, which `sender` sent, to the request at `psn`, if that is known. */
void relate_to_request(struct step *step, const struct half *sender, enum roce_relation relation,
                       int64_t psn, int64_t latency_ns);

#endif
