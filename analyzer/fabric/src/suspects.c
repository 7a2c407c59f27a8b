/*
 * Each suspect would lose packets at one rate from all the flows that it carries, so the flows that
 * it spares speak against it. docs/causes.md has the reasoning.
 */
#include "suspects.h"

#include <math.h>

/* A link that has no point carries an unknown share of a leaf's flows: all, half, or a few. */
static const double shares[HIDDEN_SHARES] = {1, 0.5, 0.125};

#define MOST_SUSPECTS (2 * MOST_ROUTERS + 8)

/* Those that could lose the flow's packets between the two stops. Returns how many. */
static size_t suspects_between(const struct inquiry *inquiry, const struct flow *flow,
                               uint32_t from, uint32_t to, size_t *out)
{
    const struct model *model = inquiry->model;
    size_t count = 0;

    for (uint32_t stop = from; stop <= to && count < MOST_SUSPECTS - 3; stop++) {
        size_t link = link_number(model, link_at(model, flow, stop));

        if (!count || out[count - 1] != link)
            out[count++] = link;
    }
    if (is_long(model, flow, from, to)) {
        out[count++] = inquiry->first_hidden + 2 * (size_t)host_at(model, flow->source)->leaf;
        out[count++] =
            inquiry->first_hidden + 2 * (size_t)host_at(model, flow->destination)->leaf + 1;
    }
    if (flow->dscp >= 0)
        out[count++] = inquiry->first_class + (size_t)flow->dscp % ROCE_DSCP_COUNT;
    return count;
}

static size_t suspects_of_loss(const struct inquiry *inquiry, const struct loss *loss, size_t *out)
{
    return loss->is_explained ? 0
                              : suspects_between(inquiry, loss->flow, loss->from, loss->to, out);
}

void list_paths(struct inquiry *inquiry)
{
    size_t list[MOST_SUSPECTS];

    FOR_EACH(const struct flow, flow, inquiry->model->flows) {
        uint32_t count = (uint32_t)suspects_between(inquiry, flow, 0, flow->path_length + 1, list);

        model_add(inquiry->model, &inquiry->paths, &count, sizeof count);
        for (uint32_t i = 0; i < count; i++)
            model_add(inquiry->model, &inquiry->paths, &(uint32_t){(uint32_t)list[i]},
                      sizeof count);
    }
}

bool accounts_for(const struct inquiry *inquiry, size_t suspect, const struct loss *loss)
{
    size_t list[MOST_SUSPECTS];

    for (size_t i = suspects_of_loss(inquiry, loss, list); i-- > 0;) {
        if (list[i] == suspect)
            return true;
    }
    return false;
}

static double exposure(const struct flow *flow)
{
    return (double)ROCE_MAX(flow->requests, flow->losses);
}

uint64_t if_stray(const struct flow *flow, uint64_t count)
{
    return count <= ROCE_MAX(1, flow->losses / MISPLACED_SHARE) ? count : 0;
}

static void count_loss(struct suspect *suspect, const struct loss *loss)
{
    const struct flow *flow = loss->flow;

    if (suspect->last_lossy == flow) {
        suspect->strays -= (double)if_stray(flow, suspect->last_elsewhere);
    } else {
        suspect->last_lossy = flow;
        suspect->last_elsewhere = flow->losses;
        suspect->lossy_flows++;
        suspect->lossy_packets += exposure(flow);
    }
    suspect->losses += (double)loss->count;
    suspect->last_elsewhere -= loss->count;
    suspect->strays += (double)if_stray(flow, suspect->last_elsewhere);
}

/* A loss that a link's own flows may have misplaced needs no second fault to explain it. */
static double losses_put_down(const struct inquiry *inquiry, size_t index)
{
    const struct suspect *suspect = &inquiry->suspects[index];

    if (index >= inquiry->first_hidden)
        return suspect->losses;
    return suspect->losses + fmin(suspect->strays, floor(suspect->losses / MISPLACED_SHARE));
}

void tally_suspects(struct inquiry *inquiry)
{
    const uint32_t *path = inquiry->paths.items;
    size_t list[MOST_SUSPECTS];

    memset(inquiry->suspects, 0, inquiry->count * sizeof *inquiry->suspects);
    inquiry->all = (struct suspect){0};
    FOR_EACH(struct flow, flow, inquiry->model->flows)
        flow->losses = 0;
    FOR_EACH(const struct loss, loss, inquiry->model->losses)
        loss->flow->losses += loss->is_explained ? 0 : loss->count;
    FOR_EACH(const struct loss, loss, inquiry->model->losses) {
        for (size_t i = suspects_of_loss(inquiry, loss, list); i-- > 0;)
            count_loss(&inquiry->suspects[list[i]], loss);
        if (!loss->is_explained)
            count_loss(&inquiry->all, loss);
    }
    FOR_EACH(const struct flow, flow, inquiry->model->flows) {
        for (uint32_t left = *path++; left; left--, path++) {
            inquiry->suspects[*path].packets += exposure(flow);
            inquiry->suspects[*path].flows += exposure(flow) > 0;
        }
        inquiry->all.packets += exposure(flow);
        inquiry->all.flows += exposure(flow) > 0;
    }
}

/* The log likelihood of so many losses among so many packets, at the rate that fits them best. */
static double fit(double losses, double packets)
{
    return losses > 0 ? losses * log(losses / packets) - losses : 0;
}

static double hidden_rate(const struct suspect *suspect, double share)
{
    return suspect->losses /
           (suspect->lossy_packets + share * fmax(suspect->packets - suspect->lossy_packets, 0));
}

/* A flow that lost packets takes the link. One that lost none either does not, or was lucky. */
static void weigh_hidden(struct inquiry *inquiry)
{
    const uint32_t *path = inquiry->paths.items;

    FOR_EACH(const struct flow, flow, inquiry->model->flows) {
        for (uint32_t left = *path++; left; left--, path++) {
            struct suspect *suspect = &inquiry->suspects[*path];

            if (*path < inquiry->first_hidden || *path >= inquiry->first_class || !suspect->losses)
                continue;
            for (size_t j = 0; j < HIDDEN_SHARES; j++) {
                double expected = hidden_rate(suspect, shares[j]) * exposure(flow);

                suspect->hidden[j] += flow->losses || shares[j] == 1
                                          ? log(shares[j]) - expected
                                          : log(1 - shares[j] + shares[j] * exp(-expected));
            }
        }
    }
}

static double log_sum(double a, double b)
{
    return isinf(a) ? b : isinf(b) ? a : fmax(a, b) + log1p(exp(-fabs(a - b)));
}

static double likelihood(const struct inquiry *inquiry, size_t index)
{
    const struct suspect *suspect = &inquiry->suspects[index];
    size_t count = HIDDEN_SHARES;
    double sum = -INFINITY;

    if (index < inquiry->first_hidden)
        return fit(losses_put_down(inquiry, index), suspect->packets);
    if (index >= inquiry->first_class) {
        /* A class that most traffic is in sets nothing apart. */
        if (suspect->flows * 2 > inquiry->all.flows &&
            (index > inquiry->first_class || suspect->flows == inquiry->all.flows))
            return -INFINITY;
        return fit(suspect->losses, suspect->packets) +
               log(index == inquiry->first_class ? DEFAULT_CLASS_ODDS : OTHER_CLASS_ODDS);
    }
    for (size_t j = 0; j < count; j++)
        sum = log_sum(sum,
                      suspect->losses * log(hidden_rate(suspect, shares[j])) + suspect->hidden[j]);
    return sum - log((double)count);
}

size_t likeliest_suspect(struct inquiry *inquiry)
{
    size_t best = inquiry->count;

    weigh_hidden(inquiry);
    for (size_t i = 0; i < inquiry->count; i++) {
        struct suspect *suspect = &inquiry->suspects[i];

        if (!suspect->losses)
            continue;
        suspect->score =
            likelihood(inquiry, i) +
            fit(inquiry->all.losses - losses_put_down(inquiry, i), inquiry->all.packets);
        if (best == inquiry->count || suspect->score > inquiry->suspects[best].score)
            best = i;
    }
    return best;
}

const struct loss *worst_loss(const struct inquiry *inquiry, size_t suspect)
{
    const struct loss *worst = NULL;

    FOR_EACH(const struct loss, loss, inquiry->model->losses) {
        if ((!worst || loss->count > worst->count) && accounts_for(inquiry, suspect, loss))
            worst = loss;
    }
    return worst;
}

bool flow_passes(const struct flow *flow, uint32_t point)
{
    for (uint32_t i = 0; i < flow->visit_count; i++)
        if (flow->visits[i].point == point)
            return true;
    return false;
}

/* A loss can be misplaced only along its own flow's path. */
static bool all_pass(const struct inquiry *inquiry, size_t suspect, uint32_t point)
{
    FOR_EACH(const struct loss, loss, inquiry->model->losses) {
        if (!flow_passes(loss->flow, point) && accounts_for(inquiry, suspect, loss))
            return false;
    }
    return true;
}

/* Points in the fabric misplace a few losses, which must not decide between two of them. */
static double score_as_rival(const struct inquiry *inquiry, size_t best, size_t rival)
{
    const struct suspect *a = &inquiry->suspects[best];
    const struct suspect *b = &inquiry->suspects[rival];
    bool are_points = ROCE_MIN(best, rival) >= 2 * inquiry->model->hosts.count &&
                      ROCE_MAX(best, rival) < inquiry->first_hidden;

    if (!are_points || (a->losses - b->losses) * MISPLACED_SHARE > a->losses ||
        !all_pass(inquiry, best, (uint32_t)(rival / 2 - inquiry->model->hosts.count)))
        return b->score;
    return a->score + fit(a->losses, b->packets) - fit(a->losses, a->packets);
}

bool stands_out(const struct inquiry *inquiry, size_t best, const struct loss *loss)
{
    size_t list[MOST_SUSPECTS];
    double others = -INFINITY;

    for (size_t i = suspects_of_loss(inquiry, loss, list); i-- > 0;) {
        if (list[i] != best)
            others = log_sum(others, score_as_rival(inquiry, best, list[i]));
    }
    return inquiry->suspects[best].score - others >= log(NAMING_ODDS);
}
