#include "pauses.h"

#include <math.h>
#include <stdlib.h>

/* Of the ends that send to one host. */
struct inflow {
    double longest_ns; /* these two are working times */
    double working_ns;
    double alive_ns;
};

double time_at_work(const struct roce_end *end)
{
    double ns = 0;

    for (unsigned activity = 0; activity < ROCE_ACTIVITY_COUNT; activity++)
        if (activity != ROCE_TIME_IDLE)
            ns += fmax((double)end->time_ns[activity], 0);
    return ns;
}

static void gather_inflows(struct inflow *inflows, const struct roce_fabric *fabric)
{
    for (size_t i = 0; i < fabric->snapshot->connection_count; i++) {
        struct roce_connection it;

        roce_snapshot_connection(fabric->snapshot, i, &it);
        for (unsigned end = 0; end < 2; end++) {
            const struct roce_host_view *host = roce_fabric_host(fabric, &it.ends[!end].address);
            const double ns = time_at_work(&it.ends[end]);

            if (!host || ns <= 0)
                continue;
            struct inflow *inflow = &inflows[host - fabric->hosts];

            inflow->longest_ns = fmax(inflow->longest_ns, ns);
            inflow->working_ns += ns;
            inflow->alive_ns += (double)it.last_ns - (double)it.first_ns;
        }
    }
}

/* Connections that live side by side are taken to work at the same times. */
static double receiving_time(const struct inflow *inflow, const struct roce_pause_row *row)
{
    const double abreast = fmax(inflow->alive_ns / fmax((double)row->observed_ns, 1), 1);

    return fmax(fmax(inflow->longest_ns, inflow->working_ns / abreast), (double)row->paused_ns);
}

struct share *pauses_of_hosts(const struct roce_fabric *fabric)
{
    const struct roce_snapshot *snapshot = fabric->snapshot;
    struct inflow *inflows = calloc(fabric->host_count + 1, sizeof *inflows);
    struct share *shares = inflows ? calloc(fabric->host_count + 1, sizeof *shares) : NULL;

    if (shares && snapshot->pause_count)
        gather_inflows(inflows, fabric);
    for (size_t host = 0; shares && host < fabric->host_count; host++) {
        const uint64_t mac = fabric->hosts[host].pause_mac;

        for (size_t i = 0; mac && i < snapshot->pause_count; i++) {
            const struct roce_pause_row *row = &snapshot->pauses[i];

            if (row->source == mac && (double)row->paused_ns > shares[host].amount)
                shares[host] = (struct share){
                    (double)row->paused_ns, receiving_time(&inflows[host], row), (double)row->xoff};
        }
    }
    free(inflows);
    return shares;
}

/* A sender shows the pauses on its own link. Its receiver's may never come that far. */
void add_pause_share(struct share *sum, const struct roce_fabric *fabric,
                     const struct share *of_hosts, size_t index, unsigned end)
{
    const struct roce_point_view *point =
        &fabric->points[fabric->end_points ? fabric->end_points[index][end] : 0];
    struct roce_connection it;

    if (point->xoff && point->paused_ns < 0)
        return;
    roce_snapshot_connection(fabric->snapshot, index, &it);

    const struct roce_host_view *receiver = roce_fabric_host(fabric, &it.ends[!end].address);
    const struct share far = receiver ? of_hosts[receiver - fabric->hosts] : (struct share){0};
    const double working_ns = time_at_work(&it.ends[end]);
    const double near_ns = (double)it.ends[end].time_ns[ROCE_TIME_PAUSED];
    const double far_ns = working_ns * far.amount / fmax(far.whole, 1);

    sum->amount += fmax(near_ns, far_ns);
    sum->whole += working_ns;
    sum->events =
        fmax(sum->events, independent(near_ns > far_ns ? (double)point->xoff : far.events));
}
