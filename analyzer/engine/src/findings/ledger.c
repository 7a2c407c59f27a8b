#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "state.h"

struct roce_phrase resent_text(uint64_t packets, uint64_t bytes)
{
    if (!bytes)
        return roce_plural(packets, "packet");
    return roce_phrase("%s (%s of data)", roce_plural(packets, "packet").text,
                       roce_bytes_text(bytes).text);
}

void claim_init(struct claim *claim, enum roce_finding_kind kind, const struct half *half,
                int64_t time_ns)
{
    memset(claim, 0, offsetof(struct claim, occurrence.detail) + 1);
    claim->half = half;
    claim->surveyed = false;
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
    return ledger->engine->options.ignored & roce_finding_bit(kind);
}

void ledger_mark(struct ledger *ledger, const struct half *half, enum roce_finding_kind kind,
                 enum roce_severity severity)
{
    struct mark *mark = &ledger->marks[half->slot];

    if (is_ignored(ledger, kind))
        return;
    mark->kinds |= roce_finding_bit(kind);
    mark->severity = ROCE_MAX(mark->severity, severity);
}

struct mark ledger_connection_mark(const struct ledger *ledger, const struct half *half)
{
    struct mark mark = ledger->marks[half->slot];

    if (half->peer) {
        mark.kinds |= ledger->marks[half->peer->slot].kinds;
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

bool ledger_count(struct ledger *ledger, struct claim *claim)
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
        (*tally)->connections += half->ticket && !(ledger_connection_mark(ledger, half).kinds &
                                                   roce_finding_bit(occurrence->kind));
        ledger_mark(ledger, half, occurrence->kind, occurrence->severity);
    }
    return is_event(ledger, claim) || is_among_first(&(*tally)->finding, occurrence) ||
           is_worse(occurrence, &(*tally)->worst);
}

static void keep(struct roce_finding *finding, const struct roce_occurrence *occurrence)
{
    size_t at = ROCE_MIN(finding->occurrence_count, ROCE_FINDING_OCCURRENCES - 1);

    finding->occurrence_count = at + 1;
    for (; at > 0 && finding->occurrences[at - 1].frames[0] > occurrence->frames[0]; at--)
        finding->occurrences[at] = finding->occurrences[at - 1];
    finding->occurrences[at] = *occurrence;
}

static struct roce_phrase end_name(const struct roce_address *address, const struct half *towards)
{
    struct roce_text text = roce_address_text(address);

    if (!towards)
        return roce_phrase("%s", text.text);
    return roce_phrase("%s %s %u", text.text, towards->stream ? "port" : "QP", towards->key.qpn);
}

/* Opens the sentence with whose traffic it is about. */
static size_t write_subject(struct claim *claim)
{
    struct roce_occurrence *occurrence = &claim->occurrence;
    const struct half *half = claim->half;
    bool forward = half && roce_address_equal(&half->key.source, &occurrence->source);
    const struct half *back = half ? half->peer : NULL;

    if (!occurrence->has_hosts)
        return 0;
    return (size_t)snprintf(occurrence->detail, sizeof occurrence->detail,
                            "%s -> %s: ", end_name(&occurrence->source, forward ? back : half).text,
                            end_name(&occurrence->destination, forward ? half : back).text);
}

void ledger_describe(struct ledger *ledger, struct claim *claim, const char *format, ...)
{
    const struct roce_engine *engine = ledger->engine;
    struct roce_occurrence *occurrence = &claim->occurrence;
    struct tally *tally = ledger->tallies[occurrence->kind];
    size_t used = write_subject(claim);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(occurrence->detail + used, sizeof occurrence->detail - used, format, arguments);
    va_end(arguments);
    occurrence->connection = roce_engine_connection_number(engine, occurrence->flow);
    if (is_among_first(&tally->finding, occurrence))
        keep(&tally->finding, occurrence);
    if (is_worse(occurrence, &tally->worst))
        tally->worst = *occurrence;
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
