/*
 * A half of which only samples are seen. PSNs count packets, so the distance between two samples
 * says how many passed between them, whatever the rate of sampling is.
 */
#ifndef CORE_PROGRESS_H
#define CORE_PROGRESS_H

#include "core/step.h"
#include "link/agents.h"

/* Keeps what sFlow shows of a half apart from what is captured of it. */
#define SCOPE_OF_SFLOW (UINT64_C(1) << 63)

struct sample_sum {
    uint64_t samples;
    uint64_t wire_bytes;
    uint64_t payload_bytes;
};

/* The samples of one PSN space: the half's requests, or its responses to READs. */
struct psn_run {
    struct sample_sum sum;
    int64_t low; /* unwrapped */
    int64_t high;
    uint64_t earlier_span; /* before the PSNs last leapt, as when a QP is used again */
    uint64_t leaps;
    bool has_reads; /* which take a PSN for each of their responses */
};

/* Where samples are taken: a side of one switch, or the mirror. */
struct vantage {
    uint64_t id;
    uint8_t hop_limit;
    uint64_t samples;
    uint64_t marked;
    uint64_t packets; /* that they stand for */
};

struct crossing {
    struct roce_address agent;
    uint32_t ports[ROCE_PORT_SIDES];
    uint8_t hop_limit;
    struct roce_port_traffic traffic[ROCE_PORT_SIDES];
};

struct progress {
    struct psn_run requests;
    struct psn_run replies;
    struct sample_sum others;
    uint64_t cnps;
    struct sighting sequence_naks;
    struct sighting rnr_naks;
    uint64_t fatal_naks;
    struct vantage nearest;  /* to the source, where all its packets pass */
    struct vantage farthest; /* where they have the most marks */
    uint32_t crossing_count;
    struct crossing crossings[];
};

static inline const struct progress *progress_of(const struct half *half)
{
    return half && half->cold ? half->cold->progress : NULL;
}

/* Whether it is known from samples alone. `half` may be NULL. */
static inline bool half_is_sampled(const struct half *half, const struct timeline *timeline)
{
    return half && (timeline->sample_rate || (half->scope & SCOPE_OF_SFLOW));
}

/* From what the half had sent before its capture was known for a sample. */
struct progress progress_so_far(const struct half *half);

/* Takes the step's packet, which stands for `rate`, or about so many. */
void progress_add(const struct step *step, struct progress *progress, uint64_t vantage,
                  uint32_t rate);

/* How far apart in PSNs two samples of one run may lie. */
static inline int64_t longest_step(uint32_t rate)
{
    return ROCE_MAX(PSN_LEAP, (int64_t)rate * SAMPLES_MISSED);
}

/* What a half has sent, by its samples. */
struct estimate {
    uint64_t samples;
    uint64_t packets;
    uint64_t wire_bytes;
    uint64_t payload_bytes;
    uint64_t marks;
    uint64_t cnps;
    uint64_t sequence_naks;
    uint64_t rnr_naks;
    uint64_t fatal_naks;
};

/* A mirror has one packet in `mirror_rate`. sFlow states its own. */
struct estimate estimate_of(const struct half *half, uint32_t mirror_rate);

#endif
