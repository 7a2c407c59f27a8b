#include "core/progress.h"

#include "core/transport.h"

struct progress progress_so_far(const struct half *half)
{
    struct progress progress = {.others = {half->packets, half->wire_bytes, half->payload_bytes}};
    struct roce_end end = {.first_psn = ROCE_UNKNOWN};

    if (half->work && half->ops->describe)
        half->ops->describe(half, &(struct roce_connection){0}, &end);
    if (end.first_psn < 0 || half->has_responded)
        return progress;
    return (struct progress){
        .requests = {progress.others, .low = end.first_psn, .high = end.first_psn}};
}

static void sum_add(struct sample_sum *sum, const struct roce_packet *packet)
{
    sum->samples++;
    sum->wire_bytes += packet->length;
    sum->payload_bytes += packet->payload_length;
}

static uint64_t span_of(const struct psn_run *run)
{
    return run->earlier_span + (uint64_t)(run->high - run->low);
}

static uint64_t steps_of(const struct psn_run *run)
{
    return run->sum.samples ? run->sum.samples - 1 - run->leaps : 0;
}

/* Samples from several switches arrive in any order, so only the lowest and highest PSN count. */
static void run_add(const struct step *step, struct psn_run *run, uint32_t rate)
{
    struct psn_steps *all = &step->shard->sampled[(step->traits & ROCE_OP_REPLY) != 0];
    int64_t psn = psn_unwrap(run->high, step->packet->psn);
    /* Samples from before the capture was known for a sample have their span only now. */
    struct psn_steps before = {span_of(run), span_of(run) ? steps_of(run) : 0};
    /* Those leave the first PSN and nothing else, however many they were. */
    int64_t longest = longest_step(rate) * (before.span ? 1 : (int64_t)run->sum.samples);

    if (!run->sum.samples || llabs(psn - run->high) > longest) {
        run->earlier_span = before.span;
        run->leaps += run->sum.samples > 0;
        run->low = run->high = psn;
    }
    run->low = ROCE_MIN(run->low, psn);
    run->high = ROCE_MAX(run->high, psn);
    run->has_reads |=
        (step->traits & ROCE_OP_REQUEST) && verb_of(step->packet->opcode) == ROCE_VERB_READ;
    sum_add(&run->sum, step->packet);
    if (!run->has_reads && span_of(run)) {
        all->span += span_of(run) - before.span;
        all->steps += steps_of(run) - before.steps;
    }
}

static void count_response(const struct step *step, struct progress *progress)
{
    const struct roce_packet *packet = step->packet;
    unsigned kind = roce_syndrome_kind(packet->syndrome);

    if (kind == ROCE_SYNDROME_RNR)
        sighting_add(&progress->rnr_naks, 1, step->frame, step->now_ns);
    else if (kind == ROCE_SYNDROME_NAK && roce_syndrome_code(packet->syndrome) == ROCE_NAK_SEQUENCE)
        sighting_add(&progress->sequence_naks, 1, step->frame, step->now_ns);
    else if (kind == ROCE_SYNDROME_NAK)
        progress->fatal_naks++;
}

/* A better one has had no sample before, so nothing is lost by beginning again. */
static void vantage_add(struct vantage *vantage, struct vantage sample, bool is_better)
{
    if (!vantage->samples || is_better) {
        *vantage = sample;
    } else if (vantage->id == sample.id) {
        vantage->samples++;
        vantage->marked += sample.marked;
        vantage->packets += sample.packets;
    }
}

void progress_add(const struct step *step, struct progress *progress, uint64_t vantage,
                  uint32_t rate)
{
    const struct roce_packet *packet = step->packet;
    struct vantage sample = {vantage, packet->hop_limit, 1, packet_is_marked(packet), rate};
    /* A datagram's PSN counts what its QP sends to all destinations together. */
    bool counts = !roce_is_datagram(roce_opcodes[packet->opcode].transport);

    vantage_add(&progress->nearest, sample, sample.hop_limit > progress->nearest.hop_limit);
    vantage_add(&progress->farthest, sample, sample.hop_limit < progress->farthest.hop_limit);
    if (counts && (step->traits & ROCE_OP_REQUEST))
        run_add(step, &progress->requests, rate);
    else if (counts && (step->traits & ROCE_OP_REPLY))
        run_add(step, &progress->replies, rate);
    else
        sum_add(&progress->others, packet);
    progress->cnps += (step->traits & ROCE_OP_CNP) != 0;
    if (step->traits & ROCE_OP_RESPONSE)
        count_response(step, progress);
}

/* How many packets each of a run's samples stands for, by their PSNs; or 0. */
static double weight_by_psns(const struct psn_run *run)
{
    if (run->has_reads || !span_of(run) || !steps_of(run))
        return 0;
    /* As many pass before the first sample, and after the last, as between any two. */
    double step = (double)span_of(run) / (double)steps_of(run);
    double packets = (double)span_of(run) + step * (double)(run->leaps + 2) - 1;
    return ROCE_MAX(packets, 1) / (double)run->sum.samples;
}

/* Responses take their PSNs from the requester, whose other requests leave gaps among them. */
static double weight_of_replies(const struct psn_run *run, double by_rate)
{
    double by_psns = weight_by_psns(run);
    double excess = by_psns / by_rate - 1;

    return by_psns > 0 && (excess < 0 || excess * excess * (double)run->sum.samples <=
                                             SAMPLED_DEVIATIONS * SAMPLED_DEVIATIONS)
               ? by_psns
               : by_rate;
}

static uint64_t scaled(uint64_t count, double weight)
{
    return (uint64_t)ROCE_MIN((double)count * weight + 0.5, 0x1p56);
}

static void add_scaled(struct estimate *estimate, struct sample_sum sum, double weight)
{
    estimate->packets += scaled(sum.samples, weight);
    estimate->wire_bytes += scaled(sum.wire_bytes, weight);
    estimate->payload_bytes += scaled(sum.payload_bytes, weight);
}

struct estimate estimate_of(const struct half *half, uint32_t mirror_rate)
{
    struct progress earlier = progress_of(half) ? (struct progress){0} : progress_so_far(half);
    const struct progress *it = progress_of(half) ? progress_of(half) : &earlier;
    struct estimate estimate = {.samples = it->requests.sum.samples + it->replies.sum.samples +
                                           it->others.samples};

    if (!estimate.samples)
        return estimate;
    /* Each switch on the way samples the same mix of packets. */
    double weight = half->scope & SCOPE_OF_SFLOW
                        ? (double)it->nearest.packets / (double)estimate.samples
                        : mirror_rate;
    double of_requests = weight_by_psns(&it->requests);

    add_scaled(&estimate, it->requests.sum, of_requests > 0 ? of_requests : weight);
    add_scaled(&estimate, it->replies.sum, weight_of_replies(&it->replies, weight));
    add_scaled(&estimate, it->others, weight);
    estimate.marks = scaled(estimate.packets, (double)it->farthest.marked /
                                                  (double)ROCE_MAX(it->farthest.samples, 1));
    estimate.cnps = scaled(it->cnps, weight);
    estimate.sequence_naks = scaled(it->sequence_naks.count, weight);
    estimate.rnr_naks = scaled(it->rnr_naks.count, weight);
    estimate.fatal_naks = scaled(it->fatal_naks, weight);
    return estimate;
}
