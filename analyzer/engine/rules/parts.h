/* The single rules. Each check_* raises its finding if the facts call for it. */
#ifndef RULES_PARTS_H
#define RULES_PARTS_H

#include "core/occurrence.h"
#include "rules/rules.h"
#include "store/hash.h"

/* Without a seed, so that a collision is the same in every run. */
static inline uint64_t hash_of_host(const struct roce_address *address)
{
    uint64_t words[2];

    memcpy(words, address, sizeof words);
    return hash_two(0, words[0], words[1]);
}

/* What a review has found. */
struct summary {
    enum roce_finding_kind kind;
    struct sighting seen; /* with a count of 0, nothing is raised */
    bool mild;            /* so it is only info */
    uint64_t other_frame;
    uint64_t packets;        /* that it cost */
    const struct pair *pair; /* with `direction`, the hosts, unless they are the half's */
    unsigned direction;
    union roce_facts facts;
};

/* review.c. `half` may be NULL. */
void raise_summary(const struct step *step, struct half *half, struct summary summary);

static inline struct sighting first_packet_of(const struct half *half)
{
    return (struct sighting){1, half->first_frame, half->first_ns};
}

/* episodes.c: an occurrence with an episode's frames and cost, and its resends or its RNR waits. */
struct roce_occurrence resend_occurrence(const struct step *step, const struct half *half,
                                         const struct episode *episode,
                                         enum roce_finding_kind kind);
struct roce_occurrence rnr_occurrence(const struct step *step, const struct half *half,
                                      const struct episode *episode, enum roce_finding_kind kind);

/* failures.c. Returns whether the episode ended the connection. */
bool check_failure(const struct step *step, struct half *half, const struct episode_event *event);

/* flow_control.c */
void check_congestion(const struct step *step, struct half *half,
                      const struct capture_state *state);

/* trust.c */
void check_visibility(const struct step *step, struct half *half,
                      const struct capture_state *state);
void check_capture(const struct step *step, const struct capture_state *state);

/* samples.c */
void check_sampled_naks(const struct step *step, struct half *half);
void check_sampling(const struct step *step, const struct capture_state *state);

/* integrity.c */
void check_icrc(const struct step *step, const struct pair *pair, unsigned direction);
void mark_icrc(const struct step *step, struct half *half);

/* classes.c */
void tally_class(const struct step *step, struct half *half, struct capture_state *state);
void check_lossy_class(const struct step *step, const struct capture_state *state);

/* qos.c */
uint8_t priority_of(const struct timeline *timeline, const struct half *half);
/* Whether its tag says 0, but a port that trusts DSCP would give it one of these priorities. */
bool dscp_would_give(const struct timeline *timeline, const struct half *half, unsigned priorities);
void check_class(const struct step *step, struct half *half, const struct capture_state *state);
void check_partners(const struct step *step, const struct capture_state *state);
void check_entropy(const struct step *step, const struct pair *pair, unsigned direction);
void mark_entropy(const struct step *step, struct half *half);

#endif
