/* Taking each channel from one point, and joining those of one job. */
#include "jobs.h"

static void add_lanes(struct model *model, const struct site *site, struct roce_array *lanes)
{
    const struct roce_snapshot *snapshot = site->snapshot;

    if (snapshot->withheld & (ROCE_WITHHELD_LATENCY | ROCE_WITHHELD_SEQUENCE))
        return;
    for (size_t i = 0; i < snapshot->channel_count; i++) {
        const struct roce_channel *channel = &snapshot->channels[i];
        const struct visit *visit = site->visits[2 * channel->index + channel->receiver_end];
        struct lane lane = {channel, snapshot->bursts + channel->first_burst, visit,
                            .last_operation = NONE, .open = channel->open};

        if (!visit)
            continue;
        lane.offers = flow_of(model, visit);
        lane.sender = visit->destination;
        lane.receiver = visit->source;
        lane.round_trip_ns = ROCE_MAX(lane.offers->round_trip_ns,
                                      lane.offers->peer ? lane.offers->peer->round_trip_ns : 0);
        lane.awaits_ack = channel->awaits_ack && visit->is_paired;
        for (uint32_t j = 0; j < channel->burst_count; j++)
            lane.bytes += lane.bursts[j].bytes;
        model_add(model, lanes, &lane, sizeof lane);
    }
}

/* A flow's visits are side by side, in the order of its path. */
static int along_offers(const void *left, const void *right)
{
    return ROCE_ORDER(((const struct lane *)left)->visit, ((const struct lane *)right)->visit);
}

static void keep_one_of_each(const struct model *model, struct roce_array *lanes)
{
    struct lane *all = lanes->items;
    size_t kept = 0;

    roce_array_sort(lanes, sizeof *all, along_offers);
    for (size_t first = 0, end = 0; first < lanes->count; first = end) {
        while (end < lanes->count && all[end].offers == all[first].offers)
            end++;
        all[kept] = choose_lane(model, all + first, all + end);
        all[kept].job = (uint32_t)kept;
        kept++;
    }
    lanes->count = kept;
}

static uint32_t root_of(struct lane *lanes, uint32_t lane)
{
    while (lanes[lane].job != lane)
        lane = lanes[lane].job = lanes[lanes[lane].job].job;
    return lane;
}

static void join(struct lane *lanes, uint32_t one, uint32_t other)
{
    uint32_t a = root_of(lanes, one);
    uint32_t b = root_of(lanes, other);

    lanes[ROCE_MAX(a, b)].job = ROCE_MIN(a, b);
}

/* Of the time in which either has data on the move, the share in which both have. */
static double time_in_common(const struct model *model, const struct lane *a, const struct lane *b)
{
    double both = 0;
    double sum = 0;

    for (uint32_t i = 0, j = 0; i < a->channel->burst_count && j < b->channel->burst_count;) {
        int64_t starts[] = {lane_time(model, a, a->bursts[i].first_data_ns),
                            lane_time(model, b, b->bursts[j].first_data_ns)};
        int64_t ends[] = {lane_time(model, a, a->bursts[i].last_data_ns),
                          lane_time(model, b, b->bursts[j].last_data_ns)};
        unsigned done = ends[1] < ends[0];

        both += (double)elapsed(ROCE_MAX(starts[0], starts[1]), ROCE_MIN(ends[0], ends[1]));
        sum += (double)elapsed(starts[done], ends[done]);
        i += !done;
        j += done;
    }
    return both > 0 ? both / ROCE_MAX(sum - both, both) : 0;
}

/* A lane where it meets a host. Times by different clocks cannot be set side by side. */
struct lane_end {
    uint32_t host;
    uint32_t clock;
    int32_t rank; /* that sends there, or INT32_MAX */
    uint32_t lane;
};

static int by_host(const void *left, const void *right)
{
    const struct lane_end *a = left;
    const struct lane_end *b = right;

    return a->host != b->host     ? ROCE_ORDER(a->host, b->host)
           : a->clock != b->clock ? ROCE_ORDER(a->clock, b->clock)
           : a->rank != b->rank   ? ROCE_ORDER(a->rank, b->rank)
                                  : ROCE_ORDER(a->lane, b->lane);
}

/*
 * A host that sends as one rank is in one job. With several, those that work at the same times are
 * of one job, and what the host receives belongs to the rank that is most in step with it.
 */
static void join_at_host(const struct model *model, struct lane *lanes,
                         const struct lane_end *first, const struct lane_end *end)
{
    uint32_t ranks[MOST_RANKS_APART] = {first->lane};
    size_t rank_count = 1;

    for (const struct lane_end *it = first + 1; it < end; it++) {
        bool is_new = it->rank != INT32_MAX && rank_count < ROCE_COUNT(ranks);
        uint32_t best = ranks[0];
        double most = 0;

        if (it->rank != INT32_MAX && it->rank == it[-1].rank) {
            join(lanes, it->lane, it[-1].lane);
            continue;
        }
        for (size_t i = 0; i < rank_count && (is_new || rank_count > 1); i++) {
            double share = time_in_common(model, &lanes[it->lane], &lanes[ranks[i]]);

            best = share > most ? ranks[i] : best;
            most = ROCE_MAX(most, share);
        }
        if (is_new && !reaches(most, 1, IN_STEP_PERCENT))
            ranks[rank_count++] = it->lane;
        else
            join(lanes, it->lane, best);
    }
}

static void join_lanes(struct model *model, struct lane *lanes, size_t count)
{
    struct lane_end *ends = model_allocate(model, 2 * count, sizeof *ends);

    if (!ends)
        return;
    for (uint32_t i = 0; i < count; i++) {
        const struct roce_channel *channel = lanes[i].channel;
        uint32_t clock = model->sites[lanes[i].visit->point].view->reference;

        ends[i] = (struct lane_end){lanes[i].sender, clock,
                                    channel->rank_count ? channel->ranks[0] : INT32_MAX, i};
        ends[count + i] = (struct lane_end){lanes[i].receiver, clock, INT32_MAX, i};
    }
    qsort(ends, 2 * count, sizeof *ends, by_host);
    for (size_t first = 0, end = 0; first < 2 * count; first = end) {
        while (end < 2 * count && ends[end].host == ends[first].host &&
               ends[end].clock == ends[first].clock)
            end++;
        join_at_host(model, lanes, ends + first, ends + end);
    }
    for (uint32_t i = 0; i < count; i++)
        lanes[i].job = root_of(lanes, i);
    free(ends);
}

static int by_job(const void *left, const void *right)
{
    const struct lane *a = left;
    const struct lane *b = right;

    return a->job != b->job ? ROCE_ORDER(a->job, b->job) : along_offers(a, b);
}

struct roce_array gather_lanes(struct model *model)
{
    struct roce_array lanes = {0};

    for (size_t i = 0; i < model->site_count; i++)
        add_lanes(model, &model->sites[i], &lanes);
    keep_one_of_each(model, &lanes);
    join_lanes(model, lanes.items, lanes.count);
    roce_array_sort(&lanes, sizeof(struct lane), by_job);
    return lanes;
}
