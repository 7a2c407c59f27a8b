#include "state.h"

#define DSCPS_PER_PRIORITY 8
#define VISITS_PER_PACKET  16

void dcbx_init(struct dcbx_log *log, const struct roce_engine_options *options)
{
    for (unsigned dscp = 0; dscp < ROCE_DSCP_COUNT; dscp++) {
        bool given = options->dscp_priority[dscp] >= 0;

        log->priority_of_dscp[dscp] = given
                                          ? (uint8_t)options->dscp_priority[dscp] % ROCE_PRIORITIES
                                          : (uint8_t)(dscp / DSCPS_PER_PRIORITY);
    }
}

static struct roce_dcbx_row *row_of(struct dcbx_log *log, uint64_t source)
{
    for (size_t i = 0; i < log->count; i++) {
        if (log->rows[i].source == source)
            return &log->rows[i];
    }
    return log->count < DCBX_PARTNERS ? &log->rows[log->count++] : NULL;
}

/*
 * Sends each half's next packet down the general path, which looks its priority up again. No new
 * habits form for a while, so that announcements which keep changing need not each visit them all.
 */
static void forget_habits(struct roce_engine *engine)
{
    const struct halves *halves = &engine->halves;

    if (engine->capture.packets < engine->dcbx.settled_from)
        return;
    engine->dcbx.settled_from = engine->capture.packets + halves->slab.slots / VISITS_PER_PACKET;
    for (uint32_t slot = 0; slot < halves->slab.slots; slot++)
        ((struct half *)slab_at(&halves->slab, slot))->habit = 0;
}

void dcbx_feed(struct step *step)
{
    struct dcbx_log *log = &step->engine->dcbx;
    struct roce_dcbx_row announced = {.source = roce_source_mac(step->packet),
                                      .interface = step->packet->frame.interface,
                                      .frame = step->frame,
                                      .time_ns = step->now_ns};

    if (!roce_dcbx_decode(step->packet, &announced.dcbx))
        return;

    struct roce_dcbx_row *row = row_of(log, announced.source);
    bool changed = false;

    if (row)
        *row = announced;
    else
        step->engine->capture.over_limit[ROCE_LIMIT_DCBX]++;
    for (unsigned i = 0; i < announced.dcbx.application_count; i++) {
        const struct roce_dcbx_application *entry = &announced.dcbx.applications[i];

        if (entry->selector == ROCE_DCBX_DSCP && entry->value < ROCE_DSCP_COUNT &&
            step->engine->options.dscp_priority[entry->value] < 0) {
            changed |= log->priority_of_dscp[entry->value] != entry->priority;
            log->priority_of_dscp[entry->value] = entry->priority;
        }
    }
    if (changed)
        forget_habits(step->engine);
}
