/* The single rules. Each check_* raises its finding if the facts call for it. */
#ifndef RULES_PARTS_H
#define RULES_PARTS_H

#include "core/occurrence.h"
#include "rules/rules.h"

/* episodes.c: an episode's frames and cost, which all its occurrences share. */
void occurrence_of_episode(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                           const struct half *half, const struct episode *episode);

/* failures.c. Both return whether the episode ended the connection. */
bool check_retries(const struct step *step, struct half *half, const struct episode_event *event);
bool check_rnr_retries(const struct step *step, struct half *half,
                       const struct episode_event *event);

/* flow_control.c */
void check_congestion(const struct step *step, struct half *half);

/* trust.c */
void check_visibility(const struct step *step, struct half *half);
void check_capture(const struct step *step, const struct capture_state *state);

/* integrity.c */
void check_icrc(const struct step *step, const struct pair *pair, unsigned direction);
void mark_icrc(const struct step *step, struct half *half);

/* qos.c */
void check_class(const struct step *step, struct half *half, const struct capture_state *state);
void check_partners(const struct step *step, const struct capture_state *state);
void check_entropy(const struct step *step, const struct pair *pair, unsigned direction);
void mark_entropy(const struct step *step, struct half *half);

#endif
