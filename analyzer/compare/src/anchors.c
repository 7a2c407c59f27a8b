#include "anchors.h"

#include <math.h>

#include "base/bytes.h"

#define MOST_THINNING 48

/* So many repeats mean a mirror that copies everything twice, rather than resends. */
#define REPEATED_PER_UNIQUE 16

#define ETHERNET_SIZE 14
#define VLAN_SIZE     4
#define ARP_SIZE      28
#define ICMP_SIZE     8

/* Free of padding, so that it can be hashed. */
struct identity {
    struct roce_address source;
    struct roce_address destination;
    uint32_t words[4];
};

static bool copy_bytes(const struct roce_packet *packet, uint32_t offset, void *to, uint32_t size)
{
    if (offset + size > packet->frame.captured_length)
        return false;
    memcpy(to, packet->frame.data + offset, size);
    return true;
}

static bool identify_arp(const struct roce_packet *packet, struct identity *identity)
{
    if (roce_has_header(packet, ROCE_HEADER_VLAN))
        return copy_bytes(packet, packet->offsets[ROCE_HEADER_VLAN] + VLAN_SIZE, identity,
                          ARP_SIZE);
    return roce_has_header(packet, ROCE_HEADER_ETHERNET) &&
           copy_bytes(packet, packet->offsets[ROCE_HEADER_ETHERNET] + ETHERNET_SIZE, identity,
                      ARP_SIZE);
}

/* Checksums stay out: a capture on the sender has them before the adapter fills them in. */
static bool identify_other(const struct roce_packet *packet, struct identity *identity,
                           bool *is_weak)
{
    bool is_ipv4 = roce_has_header(packet, ROCE_HEADER_IPV4);
    uint32_t *words = identity->words;

    *is_weak = packet->ip_id == 0;
    if (packet->other == ROCE_OTHER_ARP)
        return identify_arp(packet, identity);
    if (!is_ipv4 && !roce_has_header(packet, ROCE_HEADER_IPV6))
        return false;

    enum roce_header header = is_ipv4 ? ROCE_HEADER_IPV4 : ROCE_HEADER_IPV6;
    const uint8_t *ip = roce_header(packet, header);
    words[0] = (uint32_t)packet->ip_id << 16 | roce_be16(ip + (is_ipv4 ? 2 : 4));
    words[1] = (uint32_t)packet->source_port << 16 | packet->dest_port;
    if (packet->kind == ROCE_KIND_TCP) {
        *is_weak = false;
        memcpy(&words[2], roce_header(packet, ROCE_HEADER_TCP) + 4, 2 * sizeof *words);
    } else if (packet->other == ROCE_OTHER_ICMP) {
        copy_bytes(packet, packet->offsets[header] + (is_ipv4 ? 20 : 40), &words[2], ICMP_SIZE);
    }
    return true;
}

bool roce_anchor_of(const struct roce_packet *packet, struct anchor *anchor)
{
    struct identity identity = {packet->source, packet->destination, {0}};
    bool is_weak = false;

    if (ROCE_LIKELY(packet->kind == ROCE_KIND_TRANSPORT)) {
        if ((roce_opcodes[packet->opcode].traits & ROCE_OP_CNP) && !packet->ip_id)
            return false;
        identity.words[0] = (uint32_t)packet->opcode << 24 | packet->dest_qp;
        identity.words[1] = packet->psn;
        identity.words[2] = packet->payload_length;
        identity.words[3] = packet->ip_id;
    } else if (!identify_other(packet, &identity, &is_weak)) {
        return false;
    }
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

bool roce_sample_close(struct sample *sample)
{
    if (sample->thinning) {
        memcpy(&sample->anchors[sample->count], sample->last, sizeof sample->last);
        sample->count += EDGE_ANCHORS;
    }
    for (size_t i = 0; i < sample->count; i++) {
        const struct anchor *anchor = &sample->anchors[i];
        uint32_t first = index_find(&sample->index, anchor->key);
        if (first != NOT_FOUND)
            sample->anchors[first].is_repeated |= sample->anchors[first].frame != anchor->frame;
        else if (!roce_index_add(&sample->index, anchor->key, (uint32_t)i))
            return false;
    }
    return true;
}

void roce_sample_search(struct sample *sample, const struct anchor *anchor)
{
    uint32_t number = index_find(&sample->index, anchor->key);
    if (number == NOT_FOUND)
        return;

    /* PSNs and IDs come round again, but with another payload. */
    struct anchor *own = &sample->anchors[number];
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

    for (const struct anchor *a = sample->anchors; a < sample->anchors + sample->count; a++) {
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

    for (const struct anchor *a = sample->anchors; a < sample->anchors + sample->count; a++) {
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
