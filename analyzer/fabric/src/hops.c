/* The fabric as a graph: where traffic went from place to place. */
#include "model.h"
#include "statistics.h"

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
    double usual = quantile(delays, count, 50);
    return (int64_t)(usual - delays[0]);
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

static void add_hop(struct model *model, struct roce_array *hops, struct roce_hop hop)
{
    if (compare_places(hop.from, hop.to))
        model_add(model, hops, &hop, sizeof hop);
}

/* A flow that is sprayed passes its partial visits side by side, a row of them for each router. */
static void add_side_hops(struct model *model, struct roce_array *hops, const struct flow *flow)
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

static void add_hops(struct model *model, struct roce_array *hops, const struct flow *flow)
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
    struct roce_array all = {0};
    size_t count = 0;

    FOR_EACH(const struct flow, flow, model->flows)
        add_hops(model, &all, flow);
    FOR_EACH(const struct loss, loss, model->losses) {
        if (loss->to == loss->from + 1)
            add_hop(model, &all,
                    (struct roce_hop){place_at(model, loss->flow, loss->from),
                                      place_at(model, loss->flow, loss->to), 0, 0, loss->count,
                                      ROCE_UNKNOWN});
    }
    roce_array_sort(&all, sizeof(struct roce_hop), by_ends);

    struct roce_hop *hops = model->fabric->hops = all.items;
    FOR_EACH(const struct roce_hop, hop, all) {
        struct roce_hop *last = count ? &hops[count - 1] : NULL;

        if (!last || by_ends(last, hop)) {
            hops[count++] = *hop;
            continue;
        }
        last->flows += hop->flows;
        last->packets += hop->packets;
        last->losses += hop->losses;
        last->delay_ns = ROCE_MAX(last->delay_ns, hop->delay_ns);
    }
    model->fabric->hop_count = count;
}
