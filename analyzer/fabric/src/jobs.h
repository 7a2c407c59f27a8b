/* What the stages of finding jobs share. They run in the order of their declarations here. */
#ifndef FABRIC_JOBS_H
#define FABRIC_JOBS_H

#include "blame.h"

/* A channel, as the point nearest to its receiver has it. */
struct lane {
    const struct roce_channel *channel;
    const struct roce_burst *bursts;
    const struct visit *visit; /* of its clear-to-sends */
    struct flow *offers;       /* likewise */
    uint64_t bytes;
    int64_t round_trip_ns;
    uint32_t job;    /* while lanes are being joined, an earlier one of the same job */
    uint32_t sender; /* these two are hosts at first, and then members */
    uint32_t receiver;
    uint32_t last_operation; /* or NONE */
    uint32_t open;           /* offers that no point saw filled */
    bool awaits_ack;         /* at some point */
};

struct party {
    uint32_t host;
    uint32_t inbound; /* these two count lanes */
    uint32_t outbound;
    int64_t round_trip_ns; /* the longest of its lanes' */
};

struct crew {
    struct roce_job *job;
    struct lane *lanes;
    size_t lane_count;
    struct party *parties;  /* one for each member */
    unsigned useful_128ths; /* of the bytes, by the protocol */
};

#define FOR_EACH_LANE(it, crew)                                                                    \
    for (struct lane * (it) = (crew)->lanes; (it) < (crew)->lanes + (crew)->lane_count; (it)++)

/* By the reference clock; 0 stays 0. */
static inline int64_t lane_time(const struct model *model, const struct lane *lane, int64_t time_ns)
{
    return time_ns ? common_time(model, lane->visit->point, time_ns) : 0;
}

static inline bool has_own_point(const struct model *model, const struct crew *crew,
                                 uint32_t member)
{
    return host_at(model, crew->parties[member].host)->view.point != ROCE_NO_POINT;
}

/* Whether all that it receives is in the capture. In a ring, that comes from one other member. */
static inline bool is_in_sight(const struct model *model, const struct crew *crew, uint32_t member)
{
    const struct roce_job *job = crew->job;

    return job->members[member].is_timed && (job->is_whole || job->pattern == ROCE_PATTERN_RING ||
                                             has_own_point(model, crew, member));
}

/* lanes.c: all of them, those of one job side by side. */
struct roce_array gather_lanes(struct model *model);
/* stand_ins.c: the best of one channel's lanes, which are given from its receiver outwards. */
struct lane choose_lane(const struct model *model, const struct lane *first,
                        const struct lane *end);
/* members.c */
void list_members(struct model *model, struct crew *crew);
/* operations.c */
void find_operations(struct model *model, struct crew *crew);
/* stragglers.c */
void find_stragglers(struct model *model, struct crew *crew);
/* hangs.c */
void find_hang(struct model *model, struct crew *crew);

/* jobs.c: names the member, unless that is ROCE_NO_MEMBER. */
struct draft draft_job_cause(struct model *model, const struct crew *crew,
                             enum roce_cause_kind kind, enum roce_severity severity,
                             uint32_t member);
/* Lists the lane's connection as the cause's, without taking it from any other. */
void cite_lane(const struct model *model, struct draft *draft, const struct lane *lane);

#endif
