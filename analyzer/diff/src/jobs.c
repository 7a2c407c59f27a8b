/* Which jobs of the two runs are the same, and how long their operations took. */
#include <math.h>

#include "work.h"

/* Operations whose bytes differ by no more than this factor are of one size. */
#define SAME_SIZE 1.1

/* Sorted, and to be freed. */
static struct roce_address *members_of(struct work *work, const struct roce_job *job)
{
    const uint32_t count = job ? job->member_count : 0;
    struct roce_address *addresses = work_allocate(work, count, sizeof *addresses);

    for (uint32_t i = 0; addresses && i < count; i++)
        addresses[i] = job->members[i].address;
    if (addresses)
        qsort(addresses, count, sizeof *addresses, by_address);
    return addresses;
}

/* Jobs are the same if most of their hosts are, or else if they are of one shape. Higher is surer.
 */
static size_t likeness(const struct roce_address *members, const struct roce_job *job,
                       const struct roce_job *other)
{
    size_t common = 0;

    for (uint32_t i = 0; i < other->member_count; i++)
        common += bsearch(&other->members[i].address, members, job->member_count, sizeof *members,
                          by_address) != NULL;
    if (2 * common > ROCE_MAX(job->member_count, other->member_count))
        return 2 * common + (job->pattern == other->pattern);
    return job->pattern == other->pattern && job->member_count == other->member_count;
}

/* Gives the job to the likeliest row that lacks a second, if that is at least so likely. */
static bool place_job(struct work *work, const struct roce_job *job, size_t least)
{
    struct roce_diff *diff = work->diff;
    struct roce_address *members = members_of(work, job);
    struct roce_diff_job *best = NULL;

    for (size_t i = 0; members && i < diff->runs[ROCE_BEFORE]->job_count; i++) {
        struct roce_diff_job *it = &diff->jobs[i];
        const size_t score =
            it->jobs[ROCE_AFTER] ? 0 : likeness(members, job, it->jobs[ROCE_BEFORE]);

        if (score >= least) {
            best = it;
            least = score + 1;
        }
    }
    if (best)
        best->jobs[ROCE_AFTER] = job;
    free(members);
    return best != NULL;
}

static void match_jobs(struct work *work)
{
    struct roce_diff *diff = work->diff;
    const struct roce_fabric *before = diff->runs[ROCE_BEFORE];
    const struct roce_fabric *after = diff->runs[ROCE_AFTER];
    bool *is_placed = work_allocate(work, after->job_count, sizeof *is_placed);

    diff->jobs = work_allocate(work, before->job_count + after->job_count, sizeof *diff->jobs);
    for (size_t i = 0; !work->out_of_memory && i < before->job_count; i++)
        diff->jobs[diff->job_count++].jobs[ROCE_BEFORE] = &before->jobs[i];
    for (size_t i = 0; !work->out_of_memory && i < after->job_count; i++)
        is_placed[i] = place_job(work, &after->jobs[i], 2);
    for (size_t i = 0; !work->out_of_memory && i < after->job_count; i++)
        if (!is_placed[i] && !place_job(work, &after->jobs[i], 1))
            diff->jobs[diff->job_count++].jobs[ROCE_AFTER] = &after->jobs[i];
    free(is_placed);
}

/* The times of the job's operations of about this size, or with 0 of all. */
static struct mean time_operations(const struct roce_job *job, uint64_t bytes)
{
    struct mean times = {0};

    for (uint32_t i = 0; job && i < job->operation_count; i++) {
        const struct roce_operation *it = &job->operations[i];

        if (it->is_complete && it->duration_ns > 0 &&
            (!bytes || fabs(log((double)it->bytes / (double)bytes)) <= log(SAME_SIZE)))
            mean_add(&times, (struct estimate){log((double)it->duration_ns), 0, 1}, 1);
    }
    if (times.weight > 0)
        times.noise =
            mean_scatter(&times) * small_sample_factor(times.samples) * times.weight * times.weight;
    return times;
}

/* A training step has operations of many sizes. This is the one with most bytes in both runs. */
static uint64_t common_size(const struct roce_job *const *jobs)
{
    const struct roce_job *first = jobs[ROCE_BEFORE];
    uint64_t best = 0;
    double most = 0;

    for (uint32_t i = 0; first && i < first->operation_count; i++) {
        const uint64_t bytes = first->operations[i].bytes;
        const double count = fmin(time_operations(first, bytes).samples,
                                  time_operations(jobs[ROCE_AFTER], bytes).samples);

        if (count * (double)bytes > most) {
            most = count * (double)bytes;
            best = bytes;
        }
    }
    return best;
}

static void compare_job(struct work *work, struct roce_diff_job *job)
{
    struct roce_address *members[ROCE_RUNS];
    struct tallies tallies = {0};
    struct group group = {0};

    job->operation_bytes = common_size(job->jobs);
    if (!job->operation_bytes)
        tallies.doubts[ROCE_MEASURE_OPERATION] = ROCE_DOUBT_WORKLOAD;
    FOR_EACH_RUN(run) {
        job->row.is_in[run] = job->jobs[run] != NULL;
        group.hosts[run] = members[run] = members_of(work, job->jobs[run]);
        group.counts[run] = job->jobs[run] ? job->jobs[run]->member_count : 0;
        tallies.of[run].sums[ROCE_MEASURE_OPERATION].mean =
            time_operations(job->jobs[run], job->operation_bytes);
    }
    if (is_shared(&job->row) &&
        job->jobs[ROCE_BEFORE]->member_count != job->jobs[ROCE_AFTER]->member_count)
        tallies.doubts[ROCE_MEASURE_OPERATION] = ROCE_DOUBT_WORKLOAD;
    if (!work->out_of_memory)
        sum_group(work, &group, &tallies, &job->row);
    judge_row(work, &job->row, &tallies, work->diff->job_count);
    FOR_EACH_RUN(run)
        free(members[run]);
}

void compare_jobs(struct work *work)
{
    match_jobs(work);
    for (size_t i = 0; work->diff->jobs && i < work->diff->job_count; i++)
        compare_job(work, &work->diff->jobs[i]);
}
