/* Keeping the connection table within its cap, without losing what it counted. */
#include <stdlib.h>

#include "findings/rules.h"
#include "state.h"
#include "view/view.h"

/* Finding the oldest takes a pass over the table, so one pass frees this share of it. */
#define EVICTED_SHARE 16

struct age {
    int64_t last_ns;
    uint32_t serial;
    uint32_t slot;
};

static int64_t last_activity(const struct half *half)
{
    return half->peer ? ROCE_MAX(half->last_ns, half->peer->last_ns) : half->last_ns;
}

static void evict(struct roce_engine *engine, struct half *half)
{
    const struct roce_listener *listener = &engine->options.listener;

    half_conclude(engine, half);
    if (!half->leads)
        half = half->peer;
    survey_half(&engine->ledger, half);
    if (half->peer)
        survey_half(&engine->ledger, half->peer);
    if (half->ticket && listener->evicted) {
        struct roce_connection connection;

        view_connection(&engine->ledger, half, &connection);
        listener->evicted(listener->context, &connection);
    }
    view_add_to_totals(half, &engine->totals);
    engine->totals.evicted += half->ticket != 0;
    half_destroy(engine, half);
}

static int oldest_first(const void *left, const void *right)
{
    const struct age *a = left;
    const struct age *b = right;

    if (a->last_ns != b->last_ns)
        return a->last_ns < b->last_ns ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

void evict_for_room(struct roce_engine *engine)
{
    struct halves *halves = &engine->halves;
    uint32_t count = 0;

    if (halves->connections < engine->options.max_connections)
        return;

    struct age *ages = malloc(halves->connections * sizeof *ages);

    if (!ages) {
        engine->out_of_memory = true;
        return;
    }
    for (uint32_t slot = 0; slot < halves->slab.slots; slot++) {
        const struct half *half = half_at(halves, slot);

        if (half && half->leads)
            ages[count++] = (struct age){last_activity(half), half->serial, slot};
    }
    qsort(ages, count, sizeof *ages, oldest_first);
    for (uint32_t i = 0; i < count && i <= count / EVICTED_SHARE; i++) {
        struct half *half = half_at(halves, ages[i].slot);

        if (half)
            evict(engine, half);
    }
    free(ages);
}

void evict_idle(struct roce_engine *engine, int64_t before_ns)
{
    for (uint32_t slot = 0; slot < engine->halves.slab.slots; slot++) {
        struct half *half = half_at(&engine->halves, slot);

        if (half && half->leads && last_activity(half) < before_ns)
            evict(engine, half);
    }
}
