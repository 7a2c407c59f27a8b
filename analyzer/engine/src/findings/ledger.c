#include <stdlib.h>

#include "state.h"

void claim_init(struct claim *claim, enum roce_finding_kind kind, const struct half *half,
                int64_t time_ns)
{
    memset(claim, 0, sizeof *claim);
    claim->half = half;

    claim->occurrence.kind = kind;
    claim->occurrence.severity = roce_finding_types[kind].severity;
    claim->occurrence.count = 1;
    claim->occurrence.time_ns = time_ns;
    claim->occurrence.cost.time_ns = ROCE_UNKNOWN;
    claim->occurrence.flow = half_flow(half);
    if (half)
        claim_set_hosts(claim, &half->key.source, &half->key.destination);
}

void claim_set_hosts(struct claim *claim, const struct roce_address *source,
                     const struct roce_address *destination)
{
    claim->occurrence.has_hosts = true;
    claim->occurrence.source = *source;
    claim->occurrence.destination = *destination;
}

void claim_add_frame(struct claim *claim, uint64_t frame)
{
    uint64_t *frames = claim->occurrence.frames;

    for (unsigned i = 0; frame && i < ROCE_OCCURRENCE_FRAMES && frames[i] != frame; i++) {
        if (!frames[i] || frames[i] > frame) {
            uint64_t displaced = frames[i];

            frames[i] = frame;
            frame = displaced;
        }
    }
}

static void count_host(struct top_hosts *top, const struct roce_address *address, uint64_t count)
{
    unsigned least = 0;

    for (unsigned i = 0; i < TOP_HOSTS; i++) {
        if (roce_address_equal(&top->entries[i].address, address)) {
            top->entries[i].count += count;
            return;
        }
        least = top->entries[i].count < top->entries[least].count ? i : least;
    }
    top->entries[least].address = *address;
    top->entries[least].inherited = top->entries[least].count;
    top->entries[least].count += count;
}

static void count_hosts(struct tally *tally, const struct roce_occurrence *occurrence)
{
    tally->with_hosts += occurrence->count;
    count_host(&tally->sources, &occurrence->source, occurrence->count);
    count_host(&tally->destinations, &occurrence->destination, occurrence->count);
    count_host(&tally->either, &occurrence->source, occurrence->count);
    if (!roce_address_equal(&occurrence->source, &occurrence->destination))
        count_host(&tally->either, &occurrence->destination, occurrence->count);
}

static void add_to_finding(struct roce_finding *finding, const struct roce_occurrence *occurrence)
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

static bool is_ignored(const struct ledger *ledger, enum roce_finding_kind kind)
{
    return roce_findings_have(ledger->engine->options.ignored, kind);
}

void ledger_mark(struct ledger *ledger, const struct half *half, enum roce_finding_kind kind,
                 enum roce_severity severity)
{
    struct mark *mark = &ledger->marks[half->slot];

    if (is_ignored(ledger, kind))
        return;
    roce_findings_add(&mark->kinds, kind);
    mark->severity = ROCE_MAX(mark->severity, severity);
}

struct mark ledger_connection_mark(const struct ledger *ledger, const struct half *half)
{
    struct mark mark = ledger->marks[half->slot];

    if (half->peer) {
        roce_findings_merge(&mark.kinds, ledger->marks[half->peer->slot].kinds);
        mark.severity = ROCE_MAX(mark.severity, ledger->marks[half->peer->slot].severity);
    }
    return mark;
}

static bool is_worse(const struct roce_occurrence *a, const struct roce_occurrence *b)
{
    if (a->severity != b->severity)
        return a->severity > b->severity;
    if (a->cost.time_ns != b->cost.time_ns)
        return a->cost.time_ns > b->cost.time_ns;
    return a->count > b->count;
}

/* Episodes end in another order than they began in, and the earliest are the ones to keep. */
static bool is_among_first(const struct roce_finding *finding,
                           const struct roce_occurrence *occurrence)
{
    return finding->occurrence_count < ROCE_FINDING_OCCURRENCES ||
           occurrence->frames[0] < finding->occurrences[ROCE_FINDING_OCCURRENCES - 1].frames[0];
}

static bool is_event(const struct ledger *ledger, const struct claim *claim)
{
    return !ledger->provisional && !claim->surveyed && ledger->engine->options.listener.occurrence;
}

/* Returns whether anyone will read the occurrence itself. */
static bool count_claim(struct ledger *ledger, struct claim *claim)
{
    struct roce_occurrence *occurrence = &claim->occurrence;
    struct tally **tally = &ledger->tallies[occurrence->kind];
    const struct half *half = claim->half;

    if (is_ignored(ledger, occurrence->kind))
        return false;
    if (!*tally)
        *tally = calloc(1, sizeof **tally);
    if (!*tally) {
        ledger->out_of_memory = true;
        return false;
    }
    add_to_finding(&(*tally)->finding, occurrence);
    if (occurrence->has_hosts)
        count_hosts(*tally, occurrence);
    if (half) {
        roce_finding_set known = ledger_connection_mark(ledger, half).kinds;

        (*tally)->finding.connection_total +=
            half->ticket && !roce_findings_have(known, occurrence->kind);
        ledger_mark(ledger, half, occurrence->kind, occurrence->severity);
    }
    return is_event(ledger, claim) || is_among_first(&(*tally)->finding, occurrence) ||
           is_worse(occurrence, &(*tally)->finding.worst);
}

static void keep(struct roce_finding *finding, const struct roce_occurrence *occurrence)
{
    size_t at = ROCE_MIN(finding->occurrence_count, ROCE_FINDING_OCCURRENCES - 1);

    finding->occurrence_count = at + 1;
    for (; at > 0 && finding->occurrences[at - 1].frames[0] > occurrence->frames[0]; at--)
        finding->occurrences[at] = finding->occurrences[at - 1];
    finding->occurrences[at] = *occurrence;
}

static struct roce_traffic traffic_of(const struct claim *claim)
{
    const struct half *half = claim->half;
    struct roce_traffic traffic = {ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, false};

    if (!half)
        return traffic;

    bool forward = roce_address_equal(&half->key.source, &claim->occurrence.source);
    const struct half *out = forward ? half : half->peer;
    const struct half *back = forward ? half->peer : half;

    traffic.over_tcp = half->stream;
    if (back)
        traffic.source_qpn = (int32_t)back->key.qpn;
    if (out) {
        traffic.destination_qpn = (int32_t)out->key.qpn;
        traffic.source_port = half_has_port(out) && out->packets ? out->source_port : ROCE_UNKNOWN;
        traffic.priority = (int8_t)(out->packets ? out->priority : ROCE_UNKNOWN);
    }
    return traffic;
}

void ledger_raise(struct ledger *ledger, struct claim *claim)
{
    const struct roce_engine *engine = ledger->engine;
    struct roce_occurrence *occurrence = &claim->occurrence;

    if (!count_claim(ledger, claim))
        return;

    struct roce_finding *finding = &ledger->tallies[occurrence->kind]->finding;

    occurrence->traffic = traffic_of(claim);
    occurrence->connection = roce_engine_connection_number(engine, occurrence->flow);
    if (is_among_first(finding, occurrence))
        keep(finding, occurrence);
    if (is_worse(occurrence, &finding->worst))
        finding->worst = *occurrence;
    if (is_event(ledger, claim))
        engine->options.listener.occurrence(engine->options.listener.context, occurrence);
}

bool ledger_reset_slot(struct ledger *ledger, uint32_t slot)
{
    if (slot >= ledger->capacity) {
        uint32_t capacity = ROCE_MAX(slot * 2, SLAB_CHUNK_OBJECTS);
        struct mark *marks = realloc(ledger->marks, capacity * sizeof *marks);

        if (!marks)
            return false;
        ledger->marks = marks;
        ledger->capacity = capacity;
    }
    ledger->marks[slot] = (struct mark){0};
    return true;
}

static void *duplicate(const void *original, size_t size, bool *failed)
{
    void *copy = original && size ? malloc(size) : NULL;

    *failed |= original && size && !copy;
    return copy ? memcpy(copy, original, size) : NULL;
}

bool ledger_copy(struct ledger *copy, const struct ledger *ledger)
{
    uint32_t slots = ROCE_MIN(ledger->engine->halves.slab.slots, ledger->capacity);
    bool failed = false;

    *copy = (struct ledger){.engine = ledger->engine, .capacity = slots, .provisional = true};
    copy->marks = duplicate(ledger->marks, slots * sizeof *ledger->marks, &failed);
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        copy->tallies[kind] = duplicate(ledger->tallies[kind], sizeof(struct tally), &failed);
    return !failed;
}

void ledger_destroy(struct ledger *ledger)
{
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        free(ledger->tallies[kind]);
    free(ledger->marks);
}
