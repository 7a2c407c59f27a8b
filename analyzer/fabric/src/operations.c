/*
 * Which bursts are one operation. A member's bursts between two quiet periods are a stay, and an
 * operation has one stay of each member. Those overlap, since none can finish until all have
 * entered.
 */
#include "operations.h"

/* NCCL's QPs begin at PSN 0, so a low one shows that the capture has the first entry. */
static bool is_midway(const struct model *model, const struct lane *lane)
{
    const struct roce_snapshot *snapshot = model->sites[lane->visit->point].snapshot;
    struct roce_connection connection;

    roce_snapshot_connection(snapshot, lane->channel->index, &connection);
    int32_t first_psn = connection.ends[lane->channel->receiver_end].first_psn;
    return first_psn >= ROCE_NCCL_STEPS &&
           (lane->channel->began_earlier ||
            lane->bursts->offered_ns - snapshot->capture.first_ns < CHANNEL_QUIET_NS);
}

static bool is_near(const struct model *model, const struct lane *lane)
{
    return model->sites[lane->visit->point].host == lane->visit->source;
}

/* Only next to the receiver does data that has passed count as data that has arrived. */
static void add_pieces(struct model *model, struct lane *lane, struct roce_array *pieces)
{
    const struct roce_channel *channel = lane->channel;

    for (uint32_t i = 0; i < channel->burst_count; i++) {
        const struct roce_burst *burst = &lane->bursts[i];
        struct piece piece = {
            .lane = lane,
            .burst = burst,
            .offered_ns = lane_time(model, lane, ROCE_MAX(burst->offered_ns, 1)),
            .last_ns =
                lane_time(model, lane,
                          ROCE_MAX(burst->offered_ns,
                                   is_near(model, lane) ? burst->taken_ns : burst->last_data_ns)),
            .is_open = i + 1 == channel->burst_count && lane->open,
            .is_midway = !i && !channel->forgotten && is_midway(model, lane),
        };

        model_add(model, pieces, &piece, sizeof piece);
    }
}

static int in_turn(const struct piece *a, const struct piece *b)
{
    if (a->lane->receiver != b->lane->receiver)
        return ROCE_ORDER(a->lane->receiver, b->lane->receiver);
    if (a->offered_ns != b->offered_ns)
        return ROCE_ORDER(a->offered_ns, b->offered_ns);
    return a->lane != b->lane ? ROCE_ORDER(a->lane, b->lane) : ROCE_ORDER(a->burst, b->burst);
}

static int by_receiver(const void *left, const void *right)
{
    return in_turn(left, right);
}

static int by_stay(const void *left, const void *right)
{
    const struct piece *a = left;
    const struct piece *b = right;

    return a->stay_ns != b->stay_ns ? ROCE_ORDER(a->stay_ns, b->stay_ns) : in_turn(a, b);
}

static int64_t end_of(const struct piece *piece)
{
    return piece->is_open ? ROCE_TIME_MAX : piece->last_ns;
}

/* Away from the receiver, a round trip passes between its last data and its next offer. */
static void find_stays(const struct model *model, struct roce_array *pieces)
{
    const struct piece *first = NULL;
    int64_t until_ns = 0;

    roce_array_sort(pieces, sizeof(struct piece), by_receiver);
    FOR_EACH(struct piece, piece, *pieces) {
        int64_t quiet_ns =
            CHANNEL_QUIET_NS + (is_near(model, piece->lane) ? 0 : 2 * piece->lane->round_trip_ns);

        if (!first || first->lane->receiver != piece->lane->receiver ||
            piece->offered_ns - until_ns >= quiet_ns) {
            first = piece;
            until_ns = 0;
        }
        piece->stay_ns = first->offered_ns;
        until_ns = ROCE_MAX(until_ns, piece->last_ns);
    }
    roce_array_sort(pieces, sizeof(struct piece), by_stay);
}

/* The stays from one on, until a member comes again or all have left. */
struct round {
    struct piece *end;
    uint32_t members;
    int64_t until_ns;
};

static struct round take_round(struct piece *first, struct piece *end, const struct piece **stays)
{
    struct round round = {first, 0, first->stay_ns};

    for (; round.end < end && round.end->stay_ns <= round.until_ns; round.end++) {
        const struct piece **stay = &stays[round.end->lane->receiver];
        bool is_in = *stay && *stay >= first;

        if (is_in && (*stay)->stay_ns != round.end->stay_ns)
            break;
        round.members += !is_in;
        *stay = round.end;
        round.until_ns = ROCE_MAX(round.until_ns, end_of(round.end));
    }
    return round;
}

/*
 * A member whose buffers are all full falls silent in the middle of an operation. So a round that
 * only some members take, while the last is still going on, is part of that. Returns how many there
 * are.
 */
static uint32_t number_operations(struct model *model, const struct crew *crew, struct piece *first,
                                  struct piece *end)
{
    const struct piece **stays =
        model_allocate(model, crew->job->member_count, sizeof(struct piece *));
    uint32_t timed = 0;
    uint32_t count = 0;
    int64_t until_ns = 0;

    for (uint32_t i = 0; i < crew->job->member_count; i++)
        timed += crew->job->members[i].is_timed;
    while (stays && first < end) {
        struct round round = take_round(first, end, stays);
        bool goes_on = count && round.members < timed && first->stay_ns < until_ns &&
                       crew->job->pattern != ROCE_PATTERN_OTHER;

        count += !goes_on;
        until_ns = goes_on ? ROCE_MAX(until_ns, round.until_ns) : round.until_ns;
        for (; first < round.end; first++)
            first->operation = count - 1;
    }
    free(stays);
    return count;
}

/* The first operation of which no lane has forgotten a part, within the caps. */
static uint32_t first_kept(const struct crew *crew, const struct roce_array *pieces, uint32_t count)
{
    uint32_t room = ROCE_MAX(ROCE_MIN(MOST_OPERATIONS, MOST_TURNS / crew->job->member_count), 1);
    uint32_t first = count - ROCE_MIN(count, room);

    FOR_EACH(const struct piece, piece, *pieces) {
        if (piece->lane->channel->forgotten && piece->burst == piece->lane->bursts)
            first = ROCE_MAX(first, ROCE_MIN(piece->operation + 1, count - 1));
    }
    return first;
}

static void list_operations(struct model *model, struct crew *crew, struct roce_array *pieces,
                            uint32_t count)
{
    struct roce_job *job = crew->job;
    struct piece *first = pieces->items;
    const struct piece *end = first + pieces->count;
    uint32_t skipped = first_kept(crew, pieces, count);
    struct roce_turn *turns =
        model_allocate(model, (size_t)(count - skipped) * job->member_count, sizeof *turns);

    job->has_earlier = skipped > 0;
    job->operations =
        turns ? model_allocate(model, count - skipped, sizeof *job->operations) : NULL;
    if (!job->operations) {
        free(turns);
        return;
    }
    job->operations->turns = turns;
    for (struct piece *next = first; first < end; first = next) {
        for (; next < end && next->operation == first->operation; next++)
            next->lane->last_operation = next->operation < skipped ? NONE : job->operation_count;
        if (first->operation < skipped)
            continue;
        struct roce_operation *operation = &job->operations[job->operation_count];
        operation->turns = turns + (size_t)job->operation_count++ * job->member_count;
        time_operation(model, crew, operation, first, next);
    }
}

void find_operations(struct model *model, struct crew *crew)
{
    struct roce_array pieces = {0};

    FOR_EACH_LANE(lane, crew)
        add_pieces(model, lane, &pieces);
    find_stays(model, &pieces);
    uint32_t count = pieces.count ? number_operations(model, crew, pieces.items,
                                                      (struct piece *)pieces.items + pieces.count)
                                  : 0;
    if (count && !model->out_of_memory)
        list_operations(model, crew, &pieces, count);
    if (!model->out_of_memory)
        sum_up_operations(model, crew);
    free(pieces.items);
}
