/* How long an operation took, and where its members' time went. */
#include "base/end.h"
#include "operations.h"
#include "statistics.h"

/* What one member's lanes add up to in one operation. Times are summed over those that it sends on.
 */
struct effort {
    double bytes;
    double sending_ns;
    double unready_ns;
    double recovering_ns;
    double lanes;
    int64_t first_data_ns; /* that it received */
};

static void enter(struct roce_operation *operation, const struct piece *piece)
{
    struct roce_turn *turn = &operation->turns[piece->lane->receiver];

    if (turn->entered_ns)
        return;
    turn->entered_ns = piece->stay_ns;
    operation->waited_ns = operation->last_entry_ns ? piece->stay_ns - operation->last_entry_ns : 0;
    operation->last_entry_ns = piece->stay_ns;
    operation->last_to_enter = piece->lane->receiver;
    operation->point = piece->lane->visit->point;
    operation->frame = piece->burst->frame;
}

static void add_piece(const struct model *model, struct roce_operation *operation,
                      struct effort *efforts, const struct piece *piece)
{
    const struct lane *lane = piece->lane;
    const struct roce_burst *burst = piece->burst;
    struct roce_turn *sender = &operation->turns[lane->sender];
    struct roce_turn *receiver = &operation->turns[lane->receiver];
    struct effort *effort = &efforts[lane->sender];
    int64_t *first_data_ns = &efforts[lane->receiver].first_data_ns;
    /* A burst that follows one of the same operation had no offer open since that one's end. */
    bool goes_on = burst > lane->bursts &&
                   lane_time(model, lane, burst[-1].offered_ns) >= receiver->entered_ns;
    int64_t ready_ns =
        goes_on ? lane_time(model, lane, ROCE_MAX(burst[-1].last_data_ns, burst[-1].offered_ns))
                : sender->entered_ns;

    operation->bytes += burst->bytes;
    operation->last_ns = ROCE_MAX(operation->last_ns, piece->last_ns);
    effort->lanes += !goes_on;
    effort->bytes += (double)burst->bytes;
    effort->sending_ns += (double)burst->sending_ns;
    effort->recovering_ns += (double)burst->recovering_ns;
    effort->unready_ns +=
        (double)burst->unready_ns + (double)(ready_ns ? elapsed(ready_ns, piece->offered_ns) : 0);
    if (!burst->first_data_ns)
        return;
    int64_t data_ns = lane_time(model, lane, burst->first_data_ns);
    *first_data_ns = *first_data_ns ? ROCE_MIN(*first_data_ns, data_ns) : data_ns;
    sender->sent_ns = ROCE_MAX(sender->sent_ns, piece->last_ns);
    receiver->received_ns = ROCE_MAX(receiver->received_ns, piece->last_ns);
}

static void take(int64_t *sum, int64_t *left, double wanted)
{
    int64_t taken = (int64_t)ROCE_MIN((double)*left, ROCE_MAX(wanted, 0));

    *left -= taken;
    add_time(sum, taken);
}

/* Messages that take longer on the wire than the member's link needs for them were held up. */
static void divide_time(const struct roce_job *job, struct roce_job_member *member,
                        const struct roce_turn *turn, const struct effort *effort)
{
    int64_t left = elapsed(turn->entered_ns, ROCE_MAX(turn->received_ns, turn->sent_ns));
    double lanes = ROCE_MAX(effort->lanes, 1);
    double under_way_ns = effort->sending_ns / lanes;
    double needed_ns =
        job->link_speed > 0 ? effort->bytes * 8e9 / (double)job->link_speed : under_way_ns;
    bool is_held_up = under_way_ns > needed_ns * UNHINDERED_FACTOR;

    take(&member->time_ns[ROCE_RANK_SENDING], &left,
         is_held_up ? needed_ns : ROCE_MAX(needed_ns, under_way_ns));
    take(&member->time_ns[ROCE_RANK_NETWORK], &left,
         effort->recovering_ns / lanes + (is_held_up ? under_way_ns - needed_ns : 0));
    take(&member->time_ns[ROCE_RANK_RECEIVER], &left, effort->unready_ns / lanes);
    take(&member->time_ns[ROCE_RANK_UPSTREAM], &left, (double)left);
    add_time(&member->first_data_ns, elapsed(turn->entered_ns, effort->first_data_ns));
}

/* Each collective's factor in nccl-tests makes it the bytes that one rank sends, over the time. */
static int64_t bus_rate(const struct crew *crew, const struct roce_operation *operation,
                        const struct effort *efforts)
{
    const struct roce_job *job = crew->job;
    double bytes = job->is_whole ? (double)operation->bytes / job->member_count : 0;

    for (uint32_t i = 0; !job->is_whole && i < job->member_count; i++)
        bytes = ROCE_MAX(bytes, efforts[i].bytes);
    return roce_rate((uint64_t)ROCE_MIN(bytes * crew->useful_128ths / 128, 1e18),
                     operation->duration_ns);
}

/* Without a pattern, an operation may well be among a few members only. */
static bool has_everyone(const struct roce_job *job, const struct roce_operation *operation)
{
    for (uint32_t i = 0; i < job->member_count && job->pattern != ROCE_PATTERN_OTHER; i++) {
        if (job->members[i].is_timed && !operation->turns[i].entered_ns)
            return false;
    }
    return true;
}

static void complete(struct crew *crew, struct roce_operation *operation,
                     const struct effort *efforts)
{
    struct roce_job *job = crew->job;

    operation->duration_ns = elapsed(operation->last_entry_ns, operation->last_ns);
    operation->bus_rate = bus_rate(crew, operation, efforts);
    job->complete_count++;
    job->members[operation->last_to_enter].times_last++;
    for (uint32_t i = 0; i < job->member_count; i++) {
        if (operation->turns[i].entered_ns)
            divide_time(job, &job->members[i], &operation->turns[i], &efforts[i]);
    }
}

void time_operation(struct model *model, struct crew *crew, struct roce_operation *operation,
                    const struct piece *first, const struct piece *end)
{
    struct effort *efforts = model_allocate(model, crew->job->member_count, sizeof *efforts);

    if (!efforts)
        return;
    operation->first_entry_ns = first->stay_ns;
    operation->duration_ns = operation->bus_rate = ROCE_UNKNOWN;
    for (const struct piece *it = first; it < end; it++)
        enter(operation, it);
    operation->is_complete = has_everyone(crew->job, operation);
    for (const struct piece *it = first; it < end; it++) {
        add_piece(model, operation, efforts, it);
        operation->is_complete &= !it->is_open && !it->is_midway;
    }
    for (const struct piece *it = first; it < end; it++) {
        if (it->is_midway)
            operation->turns[it->lane->receiver].entered_ns = 0;
    }
    if (operation->is_complete)
        complete(crew, operation, efforts);
    free(efforts);
}

/* The bus bandwidth goes by the time taken, so that barriers do not count as much as large
 * operations. */
static void find_usual(struct model *model, struct roce_job *job)
{
    double bits = 0;
    double time_ns = 0;

    for (const struct roce_operation *it = job->operations;
         it < ROCE_END(job->operations, job->operation_count); it++) {
        if (it->is_complete)
            model_add(model, &model->scratch, &(double){(double)it->duration_ns}, sizeof(double));
        if (it->bus_rate >= 0) {
            bits += (double)it->bus_rate * (double)it->duration_ns;
            time_ns += (double)it->duration_ns;
        }
    }
    job->usual_duration_ns =
        job->complete_count ? (int64_t)take_quantile(&model->scratch, 50) : ROCE_UNKNOWN;
    job->bus_rate = time_ns > 0 ? (int64_t)(bits / time_ns) : ROCE_UNKNOWN;
}

/* The complete operations, and the quiet time before each that follows another. */
static int64_t accounted_time(const struct roce_job *job)
{
    int64_t sum = 0;

    for (const struct roce_operation *it = job->operations;
         it < ROCE_END(job->operations, job->operation_count); it++) {
        if (it->is_complete)
            add_time(&sum, elapsed(it > job->operations ? it[-1].last_ns : it->first_entry_ns,
                                   it->last_ns));
    }
    return sum;
}

static void sum_up_member(const struct crew *crew, uint32_t index, int64_t whole_ns)
{
    struct roce_job_member *member = &crew->job->members[index];
    uint32_t count = member->is_timed ? crew->job->complete_count : 0;

    member->first_data_ns = count ? member->first_data_ns / count : ROCE_UNKNOWN;
    for (unsigned activity = 0; activity < ROCE_RANK_OUTSIDE; activity++) {
        whole_ns -= ROCE_MIN(whole_ns, member->time_ns[activity]);
        if (!count || !crew->parties[index].outbound)
            member->time_ns[activity] = ROCE_UNKNOWN;
    }
    member->time_ns[ROCE_RANK_OUTSIDE] = count ? whole_ns : ROCE_UNKNOWN;
}

void sum_up_operations(struct model *model, struct crew *crew)
{
    struct roce_job *job = crew->job;
    int64_t whole_ns = accounted_time(job);

    job->first_ns = job->operations->first_entry_ns;
    for (uint32_t i = 0; i < job->operation_count; i++)
        job->last_ns = ROCE_MAX(job->last_ns, job->operations[i].last_ns);
    find_usual(model, job);
    for (uint32_t i = 0; i < job->member_count; i++)
        sum_up_member(crew, i, whole_ns);
}
