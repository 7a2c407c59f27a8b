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

/* episodes.c: an episode's frames and cost, which all its occurrences share. */
void occurrence_of_episode(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                           const struct half *half, const struct episode *episode);

struct roce_resend_facts resend_facts(const struct step *step, const struct half *half,
                                      const struct episode *episode);
struct roce_rnr_facts rnr_facts(const struct half *half, const struct episode *episode);
/* Raises a sequence gap: once for each gap that was located, and once for the rest. */
void raise_gaps(const struct step *step, struct half *half, struct roce_occurrence *all);

/* failures.c. Each returns whether the episode ended the connection. */
bool check_resend_complete(const struct step *step, struct half *half,
                           const struct episode_event *event);
bool check_retries(const struct step *step, struct half *half, const struct episode_event *event);
bool check_rnr_retries(const struct step *step, struct half *half,
                       const struct episode_event *event);

/* flow_control.c */
void check_congestion(const struct step *step, struct half *half,
                      const struct capture_state *state);

/* trust.c */
void check_visibility(const struct step *step, struct half *half,
                      const struct capture_state *state);
void check_capture(const struct step *step, const struct capture_state *state);

/* integrity.c */
void check_icrc(const struct step *step, const struct pair *pair, unsigned direction);
void mark_icrc(const struct step *step, struct half *half);

/* classes.c */
void tally_class(const struct step *step, struct half *half, struct capture_state *state);
void check_lossy_class(const struct step *step, const struct capture_state *state);

/* qos.c */
void occurrence_of_sender(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                          const struct half *half);
uint8_t priority_of(const struct timeline *timeline, const struct half *half);
/* Whether its tag says 0, but a port that trusts DSCP would give it one of these priorities. */
bool dscp_would_give(const struct timeline *timeline, const struct half *half, unsigned priorities);
void check_class(const struct step *step, struct half *half, const struct capture_state *state);
void check_partners(const struct step *step, const struct capture_state *state);
void check_entropy(const struct step *step, const struct pair *pair, unsigned direction);
void mark_entropy(const struct step *step, struct half *half);

#endif
