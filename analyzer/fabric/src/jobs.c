/* Runs the stages for each job. */
#include "jobs.h"

const char *roce_pattern_name(enum roce_pattern pattern)
{
    static const char *const names[] = {"other", "ring", "tree", "all-to-all"};

    return names[pattern];
}

const char *roce_rank_activity_name(enum roce_rank_activity activity)
{
    static const char *const names[ROCE_RANK_ACTIVITY_COUNT] = {"sending", "receiver", "upstream",
                                                                "network", "outside"};

    return names[activity];
}

struct draft draft_job_cause(struct model *model, const struct crew *crew,
                             enum roce_cause_kind kind, enum roce_severity severity,
                             uint32_t member)
{
    struct draft draft = draft_cause(model, kind, severity);

    draft.cause.job.index = (uint32_t)(crew->job - model->fabric->jobs);
    draft.cause.job.member = member;
    if (member != ROCE_NO_MEMBER)
        name_host(model, &draft, crew->parties[member].host);
    return draft;
}

void cite_lane(const struct model *model, struct draft *draft, const struct lane *lane)
{
    struct roce_cause *cause = &draft->cause;
    const struct flow *offers = lane->offers;

    if (!cause->connection_total++)
        cause->example =
            (struct roce_cause_example){host_at(model, offers->destination)->view.address,
                                        host_at(model, offers->source)->view.address,
                                        offers->peer ? offers->peer->source_port : ROCE_UNKNOWN};
    if (cause->connection_count < ROCE_CAUSE_CONNECTIONS)
        cause->connections[cause->connection_count++] = offers->number;
}

void find_jobs(struct model *model)
{
    static void (*const stages[])(struct model *, struct crew *) = {list_members, find_operations,
                                                                    find_stragglers, find_hang};
    struct roce_fabric *fabric = model->fabric;
    struct roce_array all = gather_lanes(model);
    struct lane *lanes = all.items;
    size_t count = 0;

    for (size_t i = 0; i < all.count; i++)
        count += !i || lanes[i].job != lanes[i - 1].job;
    fabric->jobs = model_allocate(model, count, sizeof *fabric->jobs);
    for (size_t first = 0, end = 0; first < all.count && !model->out_of_memory; first = end) {
        while (end < all.count && lanes[end].job == lanes[first].job)
            end++;
        struct crew crew = {&fabric->jobs[fabric->job_count++], lanes + first, end - first, NULL,
                            0};

        crew.job->link_speed = model->usual_speed ? model->usual_speed : ROCE_UNKNOWN;
        for (size_t i = 0; i < ROCE_COUNT(stages) && !model->out_of_memory; i++)
            stages[i](model, &crew);
        free(crew.parties);
    }
    free(all.items);
}

void free_jobs(struct roce_fabric *fabric)
{
    for (struct roce_job *job = fabric->jobs; job && job < fabric->jobs + fabric->job_count;
         job++) {
        free(job->members);
        free(job->operations ? job->operations->turns : NULL);
        free(job->operations);
    }
    free(fabric->jobs);
}
