#include "result/finding_table.h"

static void count_hosts(struct tally *tally, const struct roce_occurrence *occurrence)
{
    tally->with_hosts += occurrence->count;
    top_k_add(&tally->sources, &occurrence->source, occurrence->count);
    top_k_add(&tally->destinations, &occurrence->destination, occurrence->count);
    top_k_add(&tally->either, &occurrence->source, occurrence->count);
    if (!roce_address_equal(&occurrence->source, &occurrence->destination))
        top_k_add(&tally->either, &occurrence->destination, occurrence->count);
}

static void add_to_sums(struct roce_finding *finding, const struct roce_occurrence *occurrence)
{
    struct roce_cost *cost = &finding->cost;

    if (!finding->occurrence_total++) {
        finding->kind = occurrence->kind;
        finding->first_ns = occurrence->time_ns;
        cost->time_ns = ROCE_UNKNOWN;
    }
    finding->severity = ROCE_MAX(finding->severity, occurrence->severity);
    finding->count += occurrence->count;
    finding->first_ns = ROCE_MIN(finding->first_ns, occurrence->time_ns);
    finding->last_ns = ROCE_MAX(finding->last_ns, occurrence->time_ns);
    cost->packets += occurrence->cost.packets;
    cost->resent_packets += occurrence->cost.resent_packets;
    cost->resent_bytes += occurrence->cost.resent_bytes;
    if (occurrence->cost.time_ns >= 0) {
        cost->time_ns = ROCE_MAX(cost->time_ns, 0);
        add_time(&cost->time_ns, occurrence->cost.time_ns);
    }
}

static bool is_worse(const struct roce_occurrence *a, const struct roce_occurrence *b)
{
    if (a->severity != b->severity)
        return a->severity > b->severity;
    if (a->cost.time_ns != b->cost.time_ns)
        return a->cost.time_ns > b->cost.time_ns;
    return a->count != b->count ? a->count > b->count : a->frames[0] < b->frames[0];
}

/* Episodes end in another order than they began in, and the earliest are the ones to keep. */
static void keep_if_early(struct roce_finding *finding, const struct roce_occurrence *occurrence,
                          uint32_t number)
{
    size_t at = ROCE_MIN(finding->occurrence_count, ROCE_FINDING_OCCURRENCES - 1);

    if (finding->occurrence_count == ROCE_FINDING_OCCURRENCES &&
        occurrence->frames[0] >= finding->occurrences[at].frames[0])
        return;
    finding->occurrence_count = at + 1;
    for (; at > 0 && finding->occurrences[at - 1].frames[0] > occurrence->frames[0]; at--)
        finding->occurrences[at] = finding->occurrences[at - 1];
    finding->occurrences[at] = *occurrence;
    finding->occurrences[at].connection = number;
}

void finding_table_add(struct finding_table *table, const struct raised *raised, uint32_t number)
{
    const struct roce_occurrence *occurrence = &raised->occurrence;
    struct tally **tally = &table->tallies[occurrence->kind];

    if (!*tally)
        *tally = calloc(1, sizeof **tally);
    if (!*tally) {
        table->out_of_memory = true;
        return;
    }
    struct roce_finding *finding = &(*tally)->finding;
    add_to_sums(finding, occurrence);
    if (occurrence->has_hosts)
        count_hosts(*tally, occurrence);
    finding->connection_total += raised->first_on_connection;
    keep_if_early(finding, occurrence, number);
    if (is_worse(occurrence, &finding->worst)) {
        finding->worst = *occurrence;
        finding->worst.connection = number;
    }
}

void finding_table_copy(struct finding_table *copy, const struct finding_table *table)
{
    *copy = (struct finding_table){0};
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        if (table->tallies[kind] && (copy->tallies[kind] = malloc(sizeof(struct tally))))
            *copy->tallies[kind] = *table->tallies[kind];
        else if (table->tallies[kind])
            copy->out_of_memory = true;
    }
}

void finding_table_destroy(struct finding_table *table)
{
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        free(table->tallies[kind]);
}

/* Which hosts the occurrences have in common. */
static struct roce_spread spread_of(const struct tally *tally)
{
    uint64_t all = tally->with_hosts;
    struct top_entry to = top_k_first(&tally->destinations, NULL);
    struct top_entry from = top_k_first(&tally->sources, NULL);
    struct top_entry either = top_k_first(&tally->either, NULL);
    struct top_entry other = top_k_first(&tally->either, either.address);

    if (!all)
        return (struct roce_spread){.shape = ROCE_SPREAD_NO_HOSTS};
    if (to.count == all && from.count == all)
        return (struct roce_spread){ROCE_SPREAD_ONE_WAY, *from.address, *to.address, all, all};
    if (other.count == all)
        return (struct roce_spread){ROCE_SPREAD_PAIR, *either.address, *other.address, all, all};

    bool one_way = ROCE_MAX(to.count, from.count) >= either.count;
    struct top_entry first = !one_way ? either : to.count >= from.count ? to : from;
    enum roce_spread_shape shape = !one_way                 ? ROCE_SPREAD_TO_OR_FROM
                                   : to.count >= from.count ? ROCE_SPREAD_TO
                                                            : ROCE_SPREAD_FROM;
    return (struct roce_spread){.shape = first.count * 2 < all ? ROCE_SPREAD_MANY : shape,
                                .host = *first.address,
                                .count = first.count,
                                .out_of = all};
}

static void add_frame(struct roce_finding *finding, uint64_t frame)
{
    size_t at = 0;

    while (at < finding->frame_count && finding->frames[at] < frame)
        at++;
    if (at == ROCE_FINDING_FRAMES || (at < finding->frame_count && finding->frames[at] == frame))
        return;
    finding->frame_count = ROCE_MIN(finding->frame_count + 1, ROCE_FINDING_FRAMES);
    memmove(&finding->frames[at + 1], &finding->frames[at],
            (finding->frame_count - at - 1) * sizeof frame);
    finding->frames[at] = frame;
}

void tally_conclude(const struct tally *tally, struct roce_finding *finding)
{
    *finding = tally->finding;
    finding->spread = spread_of(tally);
    for (size_t i = 0; i < finding->occurrence_count; i++) {
        const uint64_t *frames = finding->occurrences[i].frames;

        for (unsigned j = 0; j < ROCE_OCCURRENCE_FRAMES && frames[j]; j++)
            add_frame(finding, frames[j]);
    }
}
