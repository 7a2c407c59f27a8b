/* What the rules for samples share. sampled_signs.c has all but the rules themselves. */
#ifndef FABRIC_SAMPLED_H
#define FABRIC_SAMPLED_H

#include "ports.h"

/* A bulk flow with enough samples to judge. */
bool is_heavy(const struct flow *flow);

/* 0 unless the host has counters from the time of the samples. */
uint64_t counted_by_host(const struct model *model, uint32_t index, enum roce_nic_event event);

/* Whether the host's pause counters amount to much of the flow's time. */
bool stops_for_long(const struct model *model, uint32_t host, const struct flow *flow,
                    enum roce_nic_event pauses, enum roce_nic_event time);

bool is_dropped(const struct flow *flow);

bool is_held_back(const struct model *model, const struct flow *flow);

struct draft draft_from_samples(struct model *model, enum roce_cause_kind kind,
                                enum roce_severity severity);

/* Samples cannot tell waiting from idling, so no time is charged. */
void blame_held(const struct model *model, struct draft *draft, struct flow *flow);

void find_sampled_classes(struct model *model);
void find_sampled_incasts(struct model *model);
void find_sampled_collisions(struct model *model);

#endif
