#include "result/finding_table.h"

static void count_hosts(struct tally *tally, const struct roce_occurrence *hosts, uint64_t count)
{
    tally->with_hosts += count;
    top_k_add(&tally->sources, &hosts->source, count);
    top_k_add(&tally->destinations, &hosts->destination, count);
    top_k_add(&tally->either, &hosts->source, count);
    if (!roce_address_equal(&hosts->source, &hosts->destination))
        top_k_add(&tally->either, &hosts->destination, count);
}

static bool is_worse(const struct roce_occurrence *a, const struct roce_occurrence *b)
{
    if (a->severity != b->severity)
        return a->severity > b->severity;
    if (a->cost.time_ns != b->cost.time_ns)
        return a->cost.time_ns > b->cost.time_ns;
    return a->count != b->count ? a->count > b->count : a->frames[0] < b->frames[0];
}

struct roce_digest roce_digest_of(const struct roce_occurrence *occurrence, uint32_t number)
{
    struct roce_digest digest = {*occurrence,         1,
                                 occurrence->count,   occurrence->time_ns,
                                 occurrence->time_ns, occurrence->cost};

    digest.worst.connection = number;
    return digest;
}

void roce_digest_add(struct roce_digest *sum, const struct roce_digest *more)
{
    if (!sum->occurrences) {
        *sum = *more;
        return;
    }
    sum->occurrences += more->occurrences;
    sum->count += more->count;
    sum->first_ns = ROCE_MIN(sum->first_ns, more->first_ns);
    sum->last_ns = ROCE_MAX(sum->last_ns, more->last_ns);
    sum->cost.packets += more->cost.packets;
    sum->cost.resent_packets += more->cost.resent_packets;
    sum->cost.resent_bytes += more->cost.resent_bytes;
    if (more->cost.time_ns >= 0) {
        sum->cost.time_ns = ROCE_MAX(sum->cost.time_ns, 0);
        add_time(&sum->cost.time_ns, more->cost.time_ns);
    }
    if (is_worse(&more->worst, &sum->worst))
        sum->worst = more->worst;
}

/* Frame numbers are a point's own, so between two points it is the time that tells. */
static bool is_earlier(const struct roce_occurrence *a, const struct roce_occurrence *b)
{
    return a->point == b->point ? a->frames[0] < b->frames[0] : a->time_ns < b->time_ns;
}

/* Episodes end in another order than they began in, and the earliest are the ones to keep. */
static void keep_if_early(struct tally *tally, const struct roce_occurrence *occurrence)
{
    size_t at = ROCE_MIN(tally->early_count, ROCE_FINDING_OCCURRENCES - 1);

    if (tally->early_count == ROCE_FINDING_OCCURRENCES &&
        !is_earlier(occurrence, &tally->early[at]))
        return;
    tally->early_count = at + 1;
    for (; at > 0 && is_earlier(occurrence, &tally->early[at - 1]); at--)
        tally->early[at] = tally->early[at - 1];
    tally->early[at] = *occurrence;
}

void finding_table_add(struct finding_table *table, const struct roce_digest *digest,
                       bool first_on_connection)
{
    struct tally **tally = &table->tallies[digest->worst.kind];

    if (!*tally)
        *tally = calloc(1, sizeof **tally);
    if (!*tally) {
        table->out_of_memory = true;
        return;
    }
    roce_digest_add(&(*tally)->all, digest);
    if (digest->worst.has_hosts)
        count_hosts(*tally, &digest->worst, digest->count);
    (*tally)->connections += first_on_connection;
    keep_if_early(*tally, &digest->worst);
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
    const struct roce_digest *all = &tally->all;

    *finding = (struct roce_finding){.kind = all->worst.kind,
                                     .severity = all->worst.severity,
                                     .count = all->count,
                                     .first_ns = all->first_ns,
                                     .last_ns = all->last_ns,
                                     .cost = all->cost,
                                     .worst = all->worst,
                                     .spread = spread_of(tally),
                                     .connection_total = tally->connections,
                                     .occurrence_total = all->occurrences,
                                     .occurrence_count = tally->early_count};
    finding->cost.time_ns = all->cost.time_ns < 0 ? ROCE_UNKNOWN : all->cost.time_ns;
    memcpy(finding->occurrences, tally->early, sizeof tally->early);
    for (size_t i = 0; i < tally->early_count; i++) {
        const uint64_t *frames = tally->early[i].frames;

        for (unsigned j = 0; j < ROCE_OCCURRENCE_FRAMES && frames[j]; j++) {
            if (tally->early[i].point == tally->early[0].point)
                add_frame(finding, frames[j]);
        }
    }
}
