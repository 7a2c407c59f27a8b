#include "trail.h"

#include "core/progress.h"

static void thin_out(struct kept_samples *kept, struct half *half)
{
    uint32_t count = 0;

    half->sample_level++;
    for (uint32_t i = 0; i < kept->count; i++) {
        if (is_sampled(kept->samples[i].psn, half->sample_level))
            kept->samples[count++] = kept->samples[i];
    }
    kept->count = count;
}

/* With room for one more; NULL if memory is short. */
static struct kept_samples *with_room(struct flows *flows, const struct half *half)
{
    while (flows->trails.count <= (half->id & HALF_SLOT_MASK)) {
        if (!roce_array_add(&flows->trails, &(struct kept_samples){0}, sizeof(struct kept_samples)))
            return NULL;
    }
    struct kept_samples *kept = kept_of(flows, half);
    uint32_t room = kept->room ? 4 * kept->room : 1;

    if (kept->count < kept->room)
        return kept;
    struct roce_sample *samples = reallocarray(kept->samples, room, sizeof *samples);
    if (samples)
        *kept = (struct kept_samples){samples, kept->count, room};
    return samples ? kept : NULL;
}

static uint16_t rate_of(uint64_t bytes, int64_t ns)
{
    int64_t rate = ns > 0 ? roce_rate(bytes, ns) : 0;

    return (uint16_t)ROCE_MIN((rate + ROCE_SAMPLE_RATE_UNIT / 2) / ROCE_SAMPLE_RATE_UNIT,
                              UINT16_MAX);
}

/* Measured back to a frame of the same length, so it matters not which end of one is stamped. */
static uint16_t recent_rate(const struct passages *passages, size_t index, enum passage_side side)
{
    const uint16_t *stations = passages->stations[side] + index;
    const uint16_t *lengths = passages->lengths + index;
    const int64_t *times_ns = passages->times_ns + index;
    int16_t back = 0;
    uint32_t bytes = 0;

    /*
     * The arrays have the frames before this one, and then this one at PASSAGES_KEPT. The first
     * loop finds how far back the earliest with its station and length is, and the second sums that
     * station's bytes since. Without branches, each takes a few vector instructions.
     */
    for (int16_t at = 0; at < PASSAGES_KEPT; at++) {
        int16_t alike = (int16_t) - ((stations[at] == stations[PASSAGES_KEPT]) &
                                     (lengths[at] == lengths[PASSAGES_KEPT]));
        int16_t distance = (int16_t)((PASSAGES_KEPT - at) & alike);

        back = (int16_t)ROCE_MAX(back, distance);
    }
    for (int16_t at = 0; at < PASSAGES_KEPT; at++)
        bytes += (lengths[at + 1] + FRAMING_BYTES) &
                 -((stations[at + 1] == stations[PASSAGES_KEPT]) & (lengths[at + 1] != 0) &
                   (at >= (int16_t)(PASSAGES_KEPT - back)));
    return rate_of(bytes, times_ns[PASSAGES_KEPT] - times_ns[PASSAGES_KEPT - back]);
}

static bool is_notified(const struct step *step, const struct half *half)
{
    const struct ecn_loop *loop = &cold_or_none(half)->ecn;

    return step->now_ns - loop->last_cnp.time_ns <= CNP_RUN_GAP_NS &&
           loop->last_cnp.time_ns - loop->run_start_ns >= CNP_RUN_NS;
}

static struct roce_sample sample_of(const struct step *step, const struct half *half,
                                    int64_t previous_ns)
{
    const struct prepared *packet = step->prepared;
    const struct passages *passages = flows_of(step)->passages;
    struct roce_sample sample = {
        step->now_ns, packet->psn, packet->ip_id, packet->opcode, false, 0, 0, 0};

    if (packet->payload < TIMED_PAYLOAD || half->carrier == ROCE_CARRIER_INFINIBAND)
        return sample;
    sample.notified = is_notified(step, half);
    sample.own_rate = rate_of(packet->length + FRAMING_BYTES, step->now_ns - previous_ns);
    sample.from_rate = recent_rate(passages, packet->index, PASSAGE_FROM);
    sample.to_rate = recent_rate(passages, packet->index, PASSAGE_TO);
    return sample;
}

void trail_add(struct step *step, struct half *half, int64_t previous_ns)
{
    struct flows *flows = flows_of(step);
    struct kept_samples *kept = kept_of(flows, half);
    uint32_t most = half->has_data ? TRAIL_SAMPLES : TRAIL_ACK_SAMPLES;

    if (kept && kept->count >= TRAIL_OPENING && !half->sample_level)
        half->sample_level = trail_level(half_path(half));
    while (kept && kept->count >= most && half->sample_level < PSN_BITS)
        thin_out(kept, half);
    if ((kept && kept->count >= most) || !is_sampled(step->prepared->psn, half->sample_level))
        return;
    kept = with_room(flows, half);
    if (shard_check(step->shard, kept))
        kept->samples[kept->count++] = sample_of(step, half, previous_ns);
}

void trail_release(struct flows *flows, const struct half *half)
{
    struct kept_samples *kept = kept_of(flows, half);

    if (!kept)
        return;
    free(kept->samples);
    *kept = (struct kept_samples){0};
}

void flows_prefetch_trail(const struct flows *flows, const struct half *half)
{
    roce_prefetch(kept_of(flows, half));
}

struct roce_trail flows_trail(const struct flows *flows, const struct half *half)
{
    const struct path *path = half_path(half);
    struct kept_samples *kept = kept_of(flows, half);
    struct roce_trail trail = {path->source_mac,       path->dest_mac,
                               path->hop_limit,        half->first_ns,
                               half->last_ns,          {0},
                               kept ? kept->count : 0, kept ? kept->samples : NULL};

    /* Samples come from any switch on the way, and say nothing of one link. */
    if (half->scope & SCOPE_OF_SFLOW)
        trail.source_mac = trail.dest_mac = trail.hop_limit = 0;
    memcpy(trail.episodes, cold_or_none(half)->episodes, sizeof trail.episodes);
    return trail;
}
