/* Who is in a job, how they are connected, and the order in which to list them. */
#include "base/end.h"
#include "jobs.h"

/* With NCCL's default buffers, the room on offer gives the protocol away, and sometimes the
 * pattern. */
static const struct room {
    uint64_t bytes;
    const char *protocol;
    unsigned useful_128ths;
    enum roce_pattern if_mutual; /* when data goes both ways between members */
} rooms[] = {
    {0, NULL, 128, ROCE_PATTERN_OTHER},         {1048576, "Simple", 128, ROCE_PATTERN_OTHER},
    {524288, "Simple", 128, ROCE_PATTERN_TREE}, {131072, "Simple", 128, ROCE_PATTERN_ALL_TO_ALL},
    {614400, "LL128", 120, ROCE_PATTERN_TREE},  {65536, "LL", 64, ROCE_PATTERN_OTHER},
};

static size_t room_of(const struct lane *lane)
{
    size_t row = ROCE_COUNT(rooms) - 1;

    while (row && rooms[row].bytes != lane->channel->room)
        row--;
    return row;
}

/* A communicator has rings for large messages and trees for small ones. The busier kind speaks. */
static size_t busiest_room(const struct crew *crew)
{
    double weights[ROCE_COUNT(rooms)] = {0};
    size_t busiest = 0;

    FOR_EACH_LANE(lane, crew)
        weights[room_of(lane)] += (double)lane->bytes + 1;
    for (size_t row = 0; row < ROCE_COUNT(rooms); row++)
        busiest = weights[row] > weights[busiest] ? row : busiest;
    return busiest;
}

/* A member before it has its place. */
struct seat {
    struct party party;
    struct roce_job_member member;
    uint32_t next; /* the last that it sends to */
    uint32_t sends_to;
    uint32_t receives_from;
    uint32_t place;
    uint32_t index;
};

static int by_number(const void *left, const void *right)
{
    return ROCE_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

static uint32_t seat_of(const uint32_t *hosts, size_t count, uint32_t host)
{
    return (uint32_t)((const uint32_t *)bsearch(&host, hosts, count, sizeof host, by_number) -
                      hosts);
}

static void add_rank(struct roce_job_member *member, int32_t rank)
{
    uint32_t at = 0;

    while (at < member->rank_count && member->ranks[at] < rank)
        at++;
    if (at == ROCE_MEMBER_RANKS || (at < member->rank_count && member->ranks[at] == rank))
        return;
    member->rank_count = ROCE_MIN(member->rank_count + 1, ROCE_MEMBER_RANKS);
    memmove(&member->ranks[at + 1], &member->ranks[at],
            (member->rank_count - at - 1) * sizeof rank);
    member->ranks[at] = rank;
}

static void seat_lane(struct seat *seats, const struct lane *lane)
{
    struct party *from = &seats[lane->sender].party;
    struct party *to = &seats[lane->receiver].party;

    from->outbound++;
    to->inbound++;
    from->round_trip_ns = ROCE_MAX(from->round_trip_ns, lane->round_trip_ns);
    to->round_trip_ns = ROCE_MAX(to->round_trip_ns, lane->round_trip_ns);
    for (uint32_t i = 0; i < lane->channel->rank_count; i++)
        add_rank(&seats[lane->sender].member, lane->channel->ranks[i]);
}

/* Afterwards, the lanes name seats. */
static struct seat *make_seats(struct model *model, struct crew *crew)
{
    uint32_t *hosts = model_allocate(model, 2 * crew->lane_count, sizeof *hosts);
    size_t count = 0;

    if (!hosts)
        return NULL;
    FOR_EACH_LANE(lane, crew) {
        hosts[count++] = lane->sender;
        hosts[count++] = lane->receiver;
    }
    qsort(hosts, count, sizeof *hosts, by_number);
    count = 0;
    for (size_t i = 0; i < 2 * crew->lane_count; i++) {
        if (!count || hosts[i] != hosts[count - 1])
            hosts[count++] = hosts[i];
    }
    struct seat *seats = model_allocate(model, count, sizeof *seats);
    for (uint32_t i = 0; seats && i < count; i++)
        seats[i] = (struct seat){.party.host = hosts[i],
                                 .member.address = host_at(model, hosts[i])->view.address,
                                 .index = i};
    for (struct lane *lane = crew->lanes; seats && lane < ROCE_END(crew->lanes, crew->lane_count);
         lane++) {
        lane->sender = seat_of(hosts, count, lane->sender);
        lane->receiver = seat_of(hosts, count, lane->receiver);
        seat_lane(seats, lane);
    }
    crew->job->member_count = seats ? (uint32_t)count : 0;
    free(hosts);
    return seats;
}

static int by_edge(const void *left, const void *right)
{
    const struct lane *a = left;
    const struct lane *b = right;

    return a->sender != b->sender       ? ROCE_ORDER(a->sender, b->sender)
           : a->receiver != b->receiver ? ROCE_ORDER(a->receiver, b->receiver)
                                        : ROCE_ORDER(room_of(a), room_of(b));
}

static int by_edge_and_offers(const void *left, const void *right)
{
    return by_edge(left, right) ? by_edge(left, right)
                                : ROCE_ORDER(((const struct lane *)left)->visit,
                                             ((const struct lane *)right)->visit);
}

struct graph {
    uint64_t edges;
    uint64_t mutual; /* those that have a way back */
    uint32_t most_out;
    uint32_t most_in;
};

static struct graph draw_graph(struct crew *crew, struct seat *seats, size_t room)
{
    struct graph graph = {0};
    uint32_t parallel = 0;

    qsort(crew->lanes, crew->lane_count, sizeof *crew->lanes, by_edge_and_offers);
    FOR_EACH_LANE(lane, crew) {
        struct lane back = {
            .channel = lane->channel, .sender = lane->receiver, .receiver = lane->sender};

        if (room_of(lane) != room)
            continue;
        parallel = lane > crew->lanes && !by_edge(lane - 1, lane) ? parallel + 1 : 1;
        crew->job->channels = ROCE_MAX(crew->job->channels, parallel);
        if (parallel > 1)
            continue;
        seats[lane->sender].next = lane->receiver;
        seats[lane->sender].sends_to++;
        seats[lane->receiver].receives_from++;
        graph.edges++;
        graph.mutual += !!bsearch(&back, crew->lanes, crew->lane_count, sizeof back, by_edge);
        graph.most_out = ROCE_MAX(graph.most_out, seats[lane->sender].sends_to);
        graph.most_in = ROCE_MAX(graph.most_in, seats[lane->receiver].receives_from);
    }
    return graph;
}

/* One tap shows an all-to-all as a star, and a tree too, but that has few arms. */
static enum roce_pattern pattern_of(const struct graph *graph, uint64_t members,
                                    const struct room *room)
{
    bool is_mutual = graph->mutual == graph->edges;
    bool is_chain = graph->most_out == 1 && graph->most_in == 1;

    if (is_chain && !graph->mutual)
        return ROCE_PATTERN_RING;
    if (!is_mutual)
        return ROCE_PATTERN_OTHER;
    if (is_chain)
        return room->if_mutual ? room->if_mutual : ROCE_PATTERN_RING;
    if (room->if_mutual == ROCE_PATTERN_TREE)
        return ROCE_PATTERN_TREE;
    if (graph->most_out == members - 1 &&
        (graph->edges == members * (members - 1) || graph->most_out > TREE_ARMS || room->if_mutual))
        return ROCE_PATTERN_ALL_TO_ALL;
    /* NCCL runs two trees over the same ranks. */
    return !room->if_mutual && graph->edges <= 4 * (members - 1) && graph->most_out <= 2 * TREE_ARMS
               ? ROCE_PATTERN_TREE
               : ROCE_PATTERN_OTHER;
}

static int by_place(const void *left, const void *right)
{
    const struct seat *a = left;
    const struct seat *b = right;
    int32_t ranks[] = {a->member.rank_count ? a->member.ranks[0] : INT32_MAX,
                       b->member.rank_count ? b->member.ranks[0] : INT32_MAX};

    if (a->place != b->place)
        return ROCE_ORDER(a->place - 1, b->place - 1);
    return ranks[0] != ranks[1]
               ? ROCE_ORDER(ranks[0], ranks[1])
               : memcmp(&a->member.address, &b->member.address, sizeof a->member.address);
}

/* Places count from 1. A part of a ring begins at its open end, and a whole one at its lowest rank.
 */
static void follow_ring(struct seat *seats, uint32_t count)
{
    struct seat *at = NULL;
    uint32_t place = 0;

    for (struct seat *it = seats; it < seats + count; it++) {
        if (it->sends_to && (!at || it->receives_from < at->receives_from ||
                             (it->receives_from == at->receives_from && by_place(it, at) < 0)))
            at = it;
    }
    for (; at && !at->place; at = at->sends_to ? &seats[at->next] : NULL)
        at->place = ++place;
}

static void take_places(struct model *model, struct crew *crew, struct seat *seats)
{
    struct roce_job *job = crew->job;
    uint32_t *places = model_allocate(model, job->member_count, sizeof *places);

    job->members = model_allocate(model, job->member_count, sizeof *job->members);
    crew->parties = model_allocate(model, job->member_count, sizeof *crew->parties);
    qsort(seats, job->member_count, sizeof *seats, by_place);
    for (uint32_t i = 0; i < job->member_count && !model->out_of_memory; i++) {
        places[seats[i].index] = i;
        crew->parties[i] = seats[i].party;
        job->members[i] = seats[i].member;
        job->members[i].is_timed = seats[i].party.inbound > 0;
    }
    for (size_t i = 0; i < crew->lane_count && !model->out_of_memory; i++) {
        crew->lanes[i].sender = places[crew->lanes[i].sender];
        crew->lanes[i].receiver = places[crew->lanes[i].receiver];
    }
    free(places);
}

/* Where all that is seen touches hosts with points, the other members may have traffic of their
 * own. */
static bool is_whole(const struct model *model, const struct crew *crew, const struct graph *graph)
{
    uint64_t count = crew->job->member_count;
    uint64_t tapped = 0;

    for (uint32_t i = 0; i < count; i++) {
        if (!crew->parties[i].inbound || !crew->parties[i].outbound)
            return false;
        tapped += has_own_point(model, crew, i);
    }
    if (crew->job->pattern == ROCE_PATTERN_ALL_TO_ALL)
        return graph->edges == count * (count - 1);
    return (crew->job->pattern == ROCE_PATTERN_RING && count > 2) || tapped == count;
}

void list_members(struct model *model, struct crew *crew)
{
    struct roce_job *job = crew->job;
    struct seat *seats = make_seats(model, crew);

    if (!seats)
        return;
    size_t room = busiest_room(crew);
    struct graph graph = draw_graph(crew, seats, room);

    job->pattern = pattern_of(&graph, job->member_count, &rooms[room]);
    job->protocol = rooms[room].protocol;
    crew->useful_128ths = rooms[room].useful_128ths;
    if (job->pattern == ROCE_PATTERN_RING)
        follow_ring(seats, job->member_count);
    take_places(model, crew, seats);
    job->is_whole = !model->out_of_memory && is_whole(model, crew, &graph);
    FOR_EACH_LANE(lane, crew) {
        job->layout = ROCE_MAX(job->layout, lane->channel->layout);
        job->qps += ROCE_MAX(lane->channel->qps, 1);
    }
    free(seats);
}
