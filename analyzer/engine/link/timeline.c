#include "link/timeline.h"

static void apply_stretch(struct timeline *timeline, const struct timeline_change *change)
{
    uint8_t priority = change->stretch.priority;

    timeline->stretches[priority][change->place] = change->stretch;
    timeline->ends_ns[priority][change->place] = change->end_ns;
    for (unsigned paused = 0; paused < ROCE_PRIORITIES; paused++) {
        if (priority == paused || priority == ROCE_PRIORITY_ALL)
            timeline->until_ns[paused] = ROCE_MAX(timeline->until_ns[paused], change->end_ns);
    }
}

void timeline_apply(struct timeline *timeline, const struct timeline_change *change)
{
    if (change->kind == CHANGE_STRETCH) {
        apply_stretch(timeline, change);
    } else if (change->kind == CHANGE_PRIORITY) {
        timeline->priority_of_dscp[change->place] = change->priority;
        timeline->trusted_dscps |= set_bit(change->place);
        timeline->priority_epoch++;
    } else if (change->kind == CHANGE_SAMPLED) {
        timeline->sample_rate = change->sample_rate;
        timeline->priority_epoch++; /* so that no half takes the fast path */
    } else {
        timeline->capture_drops = true;
    }
}
