/*
 * The rules that turn facts into findings. A "judge" rule is about one event that has ended. A
 * "survey" rule sums up a state, and runs for each snapshot and before that state is evicted.
 */
#ifndef ENGINE_RULES_H
#define ENGINE_RULES_H

#include "dissector/cm.h"
#include "fabric/pauses.h"
#include "findings/ledger.h"
#include "pair/setup.h"

/* episodes.c. `for_good` says that the requester was not seen to get past the episode. */
void judge_episode(struct ledger *ledger, const struct half *half, const struct episode *episode,
                   bool for_good);

/* failures.c. The first two return whether the episode ended the connection. */
bool judge_retries(struct ledger *ledger, const struct half *half, const struct episode *episode);
bool judge_rnr_retries(struct ledger *ledger, const struct half *half,
                       const struct episode *episode);
bool half_has_died(const struct ledger *ledger, const struct half *half);
void judge_fatal_nak(struct ledger *ledger, const struct half *requester,
                     const struct half *responder, const struct response *nak);
void judge_cm_retry(const struct step *step, const struct attempt *attempt,
                    const struct roce_cm *cm);
void judge_cm_reject(const struct step *step, const struct attempt *attempt,
                     const struct roce_cm *cm);

/* An episode's frames and cost, which every claim about it shares. */
void claim_episode(struct claim *claim, enum roce_finding_kind kind, const struct half *half,
                   const struct episode *episode);

/* flow_control.c */
void judge_stretch(struct ledger *ledger, const struct pause_timer *timer);
void survey_pauses(struct ledger *ledger);
void survey_congestion(struct ledger *ledger, const struct half *half);

/* trust.c */
void survey_visibility(struct ledger *ledger, const struct half *half);
void survey_capture(struct ledger *ledger);

/* integrity.c */
void survey_icrc(struct ledger *ledger, const struct hosts *hosts, unsigned direction);
void mark_icrc(struct ledger *ledger, const struct half *half);

/* qos.c */
void survey_qos(struct ledger *ledger);
void survey_entropy(struct ledger *ledger, const struct hosts *hosts, unsigned direction);
void mark_entropy(struct ledger *ledger, const struct half *half);

/* survey.c */
void claim_survey(struct claim *claim, enum roce_finding_kind kind, const struct half *half,
                  const struct sighting *sighting);
void survey_half(struct ledger *ledger, const struct half *half);
void survey_hosts(struct ledger *ledger, const struct hosts *hosts);
void survey_everything(struct ledger *ledger);

#endif
