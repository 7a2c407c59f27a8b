/*
 * The rules that turn facts into findings. A rule "on" an event judges something that has ended. A
 * "review" sums up a state: for each snapshot, and once more before that state is evicted.
 */
#ifndef RULES_RULES_H
#define RULES_RULES_H

#include "core/step.h"
#include "link/links.h"

#define NOTIFIER_WORDS 2048

/* The senders that have one value of DSCP or PCP. */
struct class_tally {
    uint64_t senders;
    uint64_t packets;
    uint64_t lossy; /* senders */
    uint64_t losses;
    struct half *first_lossy;
    uint64_t destinations; /* a bit for each hash of an address; the lossy senders' only, if any */
};

/* What only all shards together know. */
struct capture_state {
    const struct links *links;
    const struct roce_capture_counts *counts;
    struct census census;
    struct sighting copies;
    uint64_t first_original; /* the frame that the first copy repeats */
    bool copies_are_usual;   /* between some two hosts */
    /* For each interface of a tap, the set of those that carry the other direction. */
    uint64_t opposite[SET_BITS];
    /* The hosts that send CNPs, a bit for each hash. A collision can only withhold a warning. */
    uint64_t notifiers[NOTIFIER_WORDS];
    /* Filled in by the halves' reviews. */
    struct class_tally classes[ROCE_QOS_ECT][ROCE_DSCP_COUNT];
};

void rules_on_episode(struct step *step, struct half *half, const struct episode_event *event);
void rules_on_stretch(const struct step *step, const struct pause_timer *timer);

/* For every pair, before the reviews. */
void rules_note_notifiers(struct capture_state *state, const struct pair *pair);

/* The step must have a review. Before an eviction, `state` is NULL. */
void rules_review_half(struct step *step, struct half *half, struct capture_state *state);
void rules_review_pair(const struct step *step, const struct pair *pair);
void rules_review_timer(const struct step *step, const struct pause_timer *timer,
                        const struct roce_pause_row *row, const struct defiance *defiance);
void rules_review_capture(const struct step *step, const struct capture_state *state);

#endif
