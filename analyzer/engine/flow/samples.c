/* The way of a packet that is one of many: from a sampled mirror, or out of an sFlow datagram. */
#include "candidates.h"
#include "core/occurrence.h"
#include "core/progress.h"
#include "flow/prepare.h"

/* With room for so many crossings; NULL if memory is short. */
static struct progress *progress_with_room(const struct step *step, struct half *half,
                                           uint32_t crossings)
{
    struct cold *cold = step_cold(step, half);
    struct progress *progress =
        half->cold ? realloc(cold->progress, sizeof *progress + crossings * sizeof(struct crossing))
                   : NULL;

    if (!shard_check(step->shard, progress))
        return NULL;
    if (!cold->progress)
        *progress = progress_so_far(half);
    return cold->progress = progress;
}

/* Whether the response names a PSN near those that the other half has been sending. */
static bool answers(const struct step *step, const struct half *other, uint32_t rate)
{
    const struct progress *progress = progress_of(other);

    return progress && progress->requests.sum.samples &&
           abs(psn_distance(progress->requests.high, step->packet->psn)) <=
               (int64_t)rate * SAMPLED_ANSWER_STEPS;
}

/* QPs that run in step all fit a response. Then only a source port that just one has can tell. */
static struct half *peer_by_answer(const struct step *step, const struct half *half, uint32_t rate)
{
    struct half *found[2] = {NULL, NULL}; /* of any port, and of the half's own */
    unsigned counts[2] = {0, 0};

    if (!(step->traits & ROCE_OP_RESPONSE) || half->packets < SAMPLED_ANSWERS ||
        half_return_path(half)->unpaired_count > SAMPLED_CANDIDATES)
        return NULL;
    LIST_FOR_EACH(node, half_return_path(half)->unpaired) {
        struct half *other = HALF_AT(node, by_path);
        bool same_port = half_has_port(half) && other->source_port == half->source_port;

        if (other == half || other->scope != half->scope || !answers(step, other, rate))
            continue;
        for (unsigned i = 0; i <= same_port; i++) {
            found[i] = other;
            counts[i]++;
        }
    }
    return counts[1] == 1 ? found[1] : counts[0] == 1 ? found[0] : NULL;
}

static void try_pairing(struct step *step, struct half *half, uint32_t rate)
{
    struct half *by_port = peer_by_formula(flows_of(step), half);
    struct half *peer = by_port ? by_port : peer_by_answer(step, half, rate);

    if (peer)
        pairing_connect(step, half, peer, by_port ? ROCE_PAIRED_PORT : ROCE_PAIRED_PSN);
}

static void flag_sample(struct step *step, struct half *half)
{
    struct response response = response_of(step->packet);

    step->flags |= (packet_is_marked(step->packet) ? ROCE_VERDICT_CE : 0) |
                   (step->traits & ROCE_OP_CNP ? ROCE_VERDICT_CNP : 0);
    if (!(step->traits & ROCE_OP_RESPONSE) || !response_is_usable(step->packet) ||
        !response_is_nak(&response))
        return;
    step->flags |= response_is_fatal(&response) ? ROCE_VERDICT_NAK_FATAL
                   : roce_syndrome_kind(response.syndrome) == ROCE_SYNDROME_RNR
                       ? ROCE_VERDICT_NAK_RNR
                       : ROCE_VERDICT_NAK_SEQUENCE;
    /* It ends the connection, so another is the same one at the next switch. */
    if (response_is_fatal(&response) && progress_of(half)->fatal_naks == 1)
        rc_raise_fatal_nak(step, NULL, half, &response);
}

/* Finds or creates the half, as a connection. NULL if memory is short. */
static struct half *half_for(struct step *step, const struct half_key *key)
{
    struct half *half = half_lookup(flows_of(step), key);

    if (!half) {
        make_room_for_connection(flows_of(step));
        half = half_create(step, key);
    }
    if (half && !(step->traits & ROCE_OP_CNP))
        follow_headers(step, half);
    if (half)
        half->signature = 0;
    return half;
}

static void track_sample(struct step *step, struct half *half, uint64_t vantage, uint32_t rate)
{
    const struct roce_packet *packet = step->packet;
    struct progress *progress =
        progress_of(half) ? half->cold->progress : progress_with_room(step, half, 0);

    if (!progress)
        return;
    half_count_packet(half, packet->length, packet->payload_length, step->now_ns);
    progress_add(step, progress, vantage, rate);
    if (half->unpaired && !(step->traits & ROCE_OP_CNP))
        try_pairing(step, half, rate);
    flag_sample(step, half);
}

struct half *on_mirrored_sample(struct step *step)
{
    struct half_key key = key_of(step->packet);
    struct half *half = is_of_connection(step) ? half_for(step, &key) : NULL;

    count_headers(step);
    if (!half) {
        count_stray(step);
        return NULL;
    }
    check_icrc_of(step, half->pair, half);
    track_sample(step, half, 0, step->shard->timeline->sample_rate);
    return half;
}

static void note_crossing(const struct step *step, struct half *half,
                          const struct roce_address *agent, const struct roce_sflow_sample *sample)
{
    struct progress *progress = half->cold->progress;
    struct crossing crossing = {*agent, {sample->input, sample->output}, 0, {{0}}};
    uint32_t at = 0;

    while (at < progress->crossing_count &&
           memcmp(&progress->crossings[at], &crossing, offsetof(struct crossing, hop_limit)) != 0)
        at++;
    if (at == HALF_CROSSINGS) {
        step->shard->over_limit[ROCE_LIMIT_SFLOW]++;
        return;
    }
    if (at == progress->crossing_count) {
        progress = progress_with_room(step, half, at + 1);
        if (!progress)
            return;
        progress->crossings[progress->crossing_count++] = crossing;
    }
    struct crossing *known = &progress->crossings[at];
    known->hop_limit = ROCE_MAX(known->hop_limit, step->packet->hop_limit);
    traffic_add(known->traffic, sample, step->packet);
}

static void raise_drop(const struct step *step, struct half *half, const struct roce_address *agent,
                       const struct roce_sflow_sample *sample)
{
    static const enum roce_finding_kind kinds[] = {
        [ROCE_DROP_FOR_BUFFER] = ROCE_FINDING_DROP_FOR_BUFFER,
        [ROCE_DROP_FOR_SIZE] = ROCE_FINDING_DROP_FOR_SIZE,
        [ROCE_DROP_OTHERWISE] = ROCE_FINDING_SWITCH_DROP,
    };
    const struct roce_packet *packet = step->packet;
    uint32_t reason = (uint32_t)sample->reason;
    struct roce_occurrence occurrence;

    occurrence_init(&occurrence, kinds[roce_drop_class_of(reason)], half, step->now_ns);
    occurrence_set_hosts(&occurrence, &packet->source, &packet->destination);
    occurrence_add_frame(&occurrence, step->frame);
    occurrence.cost.packets = 1;
    occurrence.facts.drop = (struct roce_drop_facts){*agent,
                                                     sample->input,
                                                     sample->output,
                                                     reason,
                                                     packet->psn,
                                                     packet->length,
                                                     packet->traffic_class >> 2};
    step_raise(step, half, &occurrence);
}

/* Tags and tunnels differ from switch to switch, so they are no part of the key here. */
static struct half *on_flow_sample(struct step *step, const struct roce_address *agent,
                                   const struct roce_sflow_sample *sample)
{
    struct half_key key = key_of(step->packet);
    struct half *captured = half_lookup(flows_of(step), &key);

    key.scope = SCOPE_OF_SFLOW;
    struct half *half = captured ? captured : half_for(step, &key);
    if (captured || !half || !sample->rate)
        return half;
    count_headers(step);
    track_sample(step, half, hash_address(0, agent) + side_sampled_at(sample), sample->rate);
    if (progress_of(half))
        note_crossing(step, half, agent, sample);
    return half;
}

void flows_take_sample(struct flows *const shards[ROCE_SHARDS], const struct roce_address *agent,
                       const struct roce_sflow_sample *sample, const struct roce_packet *packet)
{
    struct flows *flows = shards[shard_of(&packet->source, &packet->destination)];
    struct prepared prepared = prepared_of(flows->shard.options->hash_seed, packet);
    struct step step = step_now(&flows->shard);

    step.prepared = &prepared;
    step.packet = packet;
    step.traits = prepared.role.traits;

    struct half *half = is_of_connection(&step) ? on_flow_sample(&step, agent, sample) : NULL;
    if (sample->reason >= 0)
        raise_drop(&step, half, agent, sample);
}
