/* The fabric as a graph: where traffic went from place to place. */
#include "model.h"
#include "statistics.h"
#include "store/hash.h"

struct hops {
    struct roce_array all;
    struct table index;
};

int64_t queueing_between(const struct model *model, const struct visit *from,
                         const struct visit *to)
{
    struct passing passings[TRAIL_SAMPLES];
    double delays[TRAIL_SAMPLES];
    size_t count = match_samples(&from->trail, &to->trail, passings);

    if (count < LEAST_SAMPLES)
        return ROCE_UNKNOWN;
    for (size_t i = 0; i < count; i++)
        delays[i] =
            (double)(common_time(model, to->point, passings[i].time_ns + passings[i].delay_ns) -
                     common_time(model, from->point, passings[i].time_ns));
    return (int64_t)(quantile(delays, count, 50) - quantile(delays, count, 0));
}

/* Stop 0 is a flow's source, those up to its path's length are its visits, and one more is its end.
 */
static struct roce_place place_at(const struct model *model, const struct flow *flow, uint32_t stop)
{
    if (stop && stop <= flow->path_length)
        return (struct roce_place){false, flow->visits[stop - 1].point};
    const struct roce_host_view *host =
        &host_at(model, stop ? flow->destination : flow->source)->view;
    if (host->point != ROCE_NO_POINT)
        return (struct roce_place){false, host->point};
    return (struct roce_place){
        true, (uint32_t)(roce_fabric_host(model->fabric, &host->address) - model->fabric->hosts)};
}

static int compare_places(struct roce_place a, struct roce_place b)
{
    return a.is_host != b.is_host ? a.is_host - b.is_host : ROCE_ORDER(a.index, b.index);
}

static int by_ends(const void *left, const void *right)
{
    const struct roce_hop *a = left;
    const struct roce_hop *b = right;

    return compare_places(a->from, b->from) ? compare_places(a->from, b->from)
                                            : compare_places(a->to, b->to);
}

static uint64_t number_of(struct roce_place place)
{
    return 2 * (uint64_t)place.index + place.is_host;
}

/* Adds it to the one with the same ends, if there is one. */
static void add_hop(struct model *model, struct hops *hops, struct roce_hop hop)
{
    uint32_t hash = (uint32_t)hash_two(0, number_of(hop.from), number_of(hop.to));

    if (!compare_places(hop.from, hop.to) || model->out_of_memory)
        return;
    for (struct table_cursor at = table_seek(hash); table_next(&hops->index, &at);) {
        struct roce_hop *sum = (struct roce_hop *)hops->all.items + at.slot;

        if (by_ends(sum, &hop))
            continue;
        sum->flows += hop.flows;
        sum->packets += hop.packets;
        sum->losses += hop.losses;
        sum->delay_ns = ROCE_MAX(sum->delay_ns, hop.delay_ns);
        return;
    }
    model->out_of_memory |= !table_insert(&hops->index, hash, (uint32_t)hops->all.count);
    model_add(model, &hops->all, &hop, sizeof hop);
}

/* A flow that is sprayed passes its partial visits side by side, a row of them for each router. */
static void add_side_hops(struct model *model, struct hops *hops, const struct flow *flow)
{
    const struct visit *end = flow->visits + flow->visit_count;
    const struct visit *first = flow->visits + flow->path_length;

    while (end > first && end[-1].is_sampled)
        end--;
    for (const struct visit *it = first; it < end; it++) {
        struct roce_place here = {false, it->point};

        if (it->is_sampled)
            continue;
        if (it->trail.hop_limit == first->trail.hop_limit)
            add_hop(
                model, hops,
                (struct roce_hop){place_at(model, flow, 0), here, 1, it->packets, 0, ROCE_UNKNOWN});
        if (it->trail.hop_limit == end[-1].trail.hop_limit)
            add_hop(model, hops,
                    (struct roce_hop){here, place_at(model, flow, flow->path_length + 1), 1,
                                      it->packets, 0, ROCE_UNKNOWN});
    }
}

static void add_hops(struct model *model, struct hops *hops, const struct flow *flow)
{
    for (uint32_t stop = 0; flow->owner->packets && stop <= flow->path_length; stop++) {
        bool is_timed = stop && stop < flow->path_length;

        add_hop(model, hops,
                (struct roce_hop){
                    place_at(model, flow, stop), place_at(model, flow, stop + 1), 1,
                    flow->owner->packets, 0,
                    is_timed ? queueing_between(model, &flow->visits[stop - 1], &flow->visits[stop])
                             : ROCE_UNKNOWN});
    }
    add_side_hops(model, hops, flow);
}

void list_hops(struct model *model)
{
    struct hops hops = {0};

    model->out_of_memory |= !table_init(&hops.index);
    FOR_EACH(const struct flow, flow, model->flows)
        add_hops(model, &hops, flow);
    FOR_EACH(const struct loss, loss, model->losses) {
        if (loss->to == loss->from + 1)
            add_hop(model, &hops,
                    (struct roce_hop){place_at(model, loss->flow, loss->from),
                                      place_at(model, loss->flow, loss->to), 0, 0, loss->count,
                                      ROCE_UNKNOWN});
    }
    table_destroy(&hops.index);
    roce_array_sort(&hops.all, sizeof(struct roce_hop), by_ends);
    model->fabric->hops = hops.all.items;
    model->fabric->hop_count = hops.all.count;
}
