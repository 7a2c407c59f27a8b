#include "anchors.h"

#include <math.h>

#include "base/end.h"
#include "dissector/identity.h"

#define MOST_THINNING 48

/* So many repeats mean a mirror that copies everything twice, rather than resends. */
#define REPEATED_PER_UNIQUE 16

bool roce_anchor_of(const struct roce_packet *packet, struct anchor *anchor)
{
    struct roce_identity identity;
    bool is_weak;

    if (!roce_identify(packet, &identity, &is_weak))
        return false;
    *anchor = (struct anchor){
        .key = XXH3_64bits(&identity, sizeof identity),
        .frame = packet->frame.number,
        .time_ns = packet->frame.time_ns,
        .source = packet->source,
        .destination = packet->destination,
        .icrc = packet->icrc,
        .source_port = packet->source_port,
        .hop_limit = packet->hop_limit,
        .is_weak = is_weak,
    };
    return true;
}

/* By key, so that a packet's repeats are kept with it. The index goes by the low bits. */
static bool is_sampled(const struct sample *sample, uint64_t key)
{
    return key <= UINT64_MAX >> sample->thinning;
}

static void thin(struct sample *sample)
{
    size_t kept = EDGE_ANCHORS;

    sample->thinning++;
    for (size_t i = EDGE_ANCHORS; i < sample->count; i++)
        if (is_sampled(sample, sample->anchors[i].key))
            sample->anchors[kept++] = sample->anchors[i];
    sample->count = kept;
}

void roce_sample_offer(struct sample *sample, const struct anchor *anchor)
{
    const size_t full = EDGE_ANCHORS + SPREAD_ANCHORS;

    sample->last[sample->offered++ % EDGE_ANCHORS] = *anchor;
    if (sample->count == full && sample->thinning < MOST_THINNING)
        thin(sample);
    if (sample->count < full && is_sampled(sample, anchor->key))
        sample->anchors[sample->count++] = *anchor;
}

static struct anchor *find(struct sample *sample, uint64_t key)
{
    for (struct table_cursor at = table_seek((uint32_t)key); table_next(&sample->index, &at);)
        if (sample->anchors[at.slot].key == key)
            return &sample->anchors[at.slot];
    return NULL;
}

bool roce_sample_close(struct sample *sample)
{
    if (!table_init(&sample->index))
        return false;
    if (sample->thinning) {
        memcpy(&sample->anchors[sample->count], sample->last, sizeof sample->last);
        sample->count += EDGE_ANCHORS;
    }
    for (size_t i = 0; i < sample->count; i++) {
        const struct anchor *anchor = &sample->anchors[i];
        struct anchor *first = find(sample, anchor->key);
        if (first)
            first->is_repeated |= first->frame != anchor->frame;
        else if (!table_insert(&sample->index, (uint32_t)anchor->key, (uint32_t)i))
            return false;
    }
    return true;
}

void roce_sample_search(struct sample *sample, const struct anchor *anchor)
{
    struct anchor *own = find(sample, anchor->key);
    if (!own)
        return;

    /* PSNs and IDs come round again, but with another payload. */
    if (own->icrc && anchor->icrc && own->icrc != anchor->icrc &&
        own->source_port == anchor->source_port)
        return;
    if (own->sightings++ == 0) {
        own->other_time_ns = anchor->time_ns;
        own->other_hop_limit = anchor->hop_limit;
    }
}

enum grade {
    GRADE_UNIQUE,
    GRADE_REPEATED, /* the first sighting in one capture may be the second in the other */
    GRADE_WEAK,
    GRADE_USELESS,
};

static enum grade grade_of(const struct anchor *anchor)
{
    bool is_unique = anchor->sightings == 1 && !anchor->is_repeated;
    if (anchor->sightings == 0 || (anchor->is_weak && !is_unique))
        return GRADE_USELESS;
    return anchor->is_weak ? GRADE_WEAK : is_unique ? GRADE_UNIQUE : GRADE_REPEATED;
}

/*
 * Any two captures of a network may hold the same ARP exchange. Such frames are believed only if
 * the gaps between them are the same in both to a thousandth.
 */
static bool weak_pairs_are_credible(const struct sample *sample)
{
    const struct anchor *first = NULL;
    double span_ns = 0;
    double scatter_ns = RESOLUTION_NS;

    for (const struct anchor *a = sample->anchors; a < ROCE_END(sample->anchors, sample->count);
         a++) {
        if (grade_of(a) != GRADE_WEAK)
            continue;
        first = first ? first : a;
        double gap_ns = (double)(a->time_ns - first->time_ns);
        span_ns = fmax(span_ns, fabs(gap_ns));
        scatter_ns =
            fmax(scatter_ns, fabs((double)(a->other_time_ns - first->other_time_ns) - gap_ns));
    }
    return span_ns > scatter_ns * 1000;
}

static enum grade best_grade(const struct sample *sample)
{
    size_t counts[GRADE_USELESS + 1] = {0};
    for (size_t i = 0; i < sample->count; i++)
        counts[grade_of(&sample->anchors[i])]++;
    if (counts[GRADE_REPEATED] > REPEATED_PER_UNIQUE * counts[GRADE_UNIQUE])
        return GRADE_REPEATED;
    return counts[GRADE_UNIQUE] == 0 && weak_pairs_are_credible(sample) ? GRADE_WEAK : GRADE_UNIQUE;
}

void roce_sample_pairs(const struct sample *sample, struct comparer *comparer, enum roce_side tap,
                       struct roce_array *pairs)
{
    enum grade worst = best_grade(sample);
    int sign = tap == ROCE_SIDE_FIRST ? 1 : -1;

    for (const struct anchor *a = sample->anchors; a < ROCE_END(sample->anchors, sample->count);
         a++) {
        if (grade_of(a) > worst)
            continue;
        struct anchor_pair pair = {
            .time_ns = tap == ROCE_SIDE_FIRST ? a->time_ns : a->other_time_ns,
            .difference_ns = sign * (a->other_time_ns - a->time_ns),
            .direction = a->is_weak ? NOT_FOUND
                                    : roce_compare_direction(comparer, &a->source, &a->destination),
            .hops = sign * (a->hop_limit - a->other_hop_limit),
        };
        has_memory(comparer, roce_array_add(pairs, &pair, sizeof pair));
    }
}
