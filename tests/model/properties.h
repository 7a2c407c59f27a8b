/* What must hold between the model's account of a run and the engine's. */
#ifndef ROCE_MODEL_PROPERTIES_H
#define ROCE_MODEL_PROPERTIES_H

#include "trial.h"

/* Complains about what is wrong. Returns false if it has nothing to say about such a run. */
typedef bool property(struct trial *trial);

/* counts.c */
property every_requester_is_listed;
property no_pair_is_wrong;
property distinct_qps_are_paired;
property completed_work_is_exact;
property work_is_never_invented;
property resends_are_counted;
property timeouts_are_counted;
property naks_and_cnps_are_counted;
property duplicates_are_counted;
property time_adds_up;
property batches_change_nothing;

/* findings.c */
property healthy_runs_draw_no_warning;
property the_capture_is_not_the_network;
property a_whole_capture_is_not_blamed;
property no_rule_is_broken;
property no_strict_rule_is_broken;
property findings_have_a_cause;
property loss_is_on_the_right_side;
property loss_is_found;
property rnr_is_found;
property a_dead_path_is_found;
property a_recovered_path_is_not_dead;
property the_ending_is_right;

static inline bool tap_saw_everything(const struct trial *trial)
{
    return !trial->scenario->capture_drop_percent && !trial->scenario->starts_mid_flow;
}

/* With a constant IP ID, a resend or a repeated response is the same bytes as a copy. */
static inline bool copies_are_plain(const struct trial *trial)
{
    const struct scenario *scenario = trial->scenario;
    bool copied = scenario->mirror_duplicates || scenario->fault->duplicates;
    return !scenario->constant_ip_id || !copied;
}

/* Where nothing tells QPs apart, the engine may leave a stream without its responses. */
static inline bool is_followed(const struct trial *trial, const struct subject *subject)
{
    return subject->connection &&
           (subject->connection->paired_by != ROCE_PAIRED_NOT || qps_are_distinct(trial->model));
}

#endif
