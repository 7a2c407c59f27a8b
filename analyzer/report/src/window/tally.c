#include "window/tally.h"

#include "base/macros.h"
#include "report/units.h"

/* Names only hosts that all occurrences have in common. */
static void narrow_spread(struct roce_spread *spread, const struct roce_occurrence *occurrence)
{
    bool is_from_host = roce_address_equal(&occurrence->source, &spread->host);
    bool is_to_host = roce_address_equal(&occurrence->destination, &spread->host);
    bool is_to_other = roce_address_equal(&occurrence->destination, &spread->other);
    bool is_from_other = roce_address_equal(&occurrence->source, &spread->other);
    enum roce_spread_shape was = spread->shape;
    bool were_two = was == ROCE_SPREAD_ONE_WAY || was == ROCE_SPREAD_PAIR;

    spread->count = spread->out_of += occurrence->count;
    if (was == ROCE_SPREAD_NO_HOSTS || (were_two && is_from_host && is_to_other) ||
        (was == ROCE_SPREAD_TO && is_to_host))
        return;
    if (were_two && is_from_other && is_to_host) {
        spread->shape = ROCE_SPREAD_PAIR;
    } else if ((was == ROCE_SPREAD_ONE_WAY || was == ROCE_SPREAD_FROM) && is_from_host) {
        spread->shape = ROCE_SPREAD_FROM;
    } else if (is_from_host || is_to_host) {
        spread->shape = ROCE_SPREAD_TO_OR_FROM;
    } else if (were_two && (is_to_other || is_from_other)) {
        spread->host = spread->other;
        spread->shape =
            was == ROCE_SPREAD_ONE_WAY && is_to_other ? ROCE_SPREAD_TO : ROCE_SPREAD_TO_OR_FROM;
    } else {
        spread->shape = ROCE_SPREAD_NO_HOSTS;
    }
}

static void add_cost(struct roce_cost *sum, const struct roce_cost *cost)
{
    sum->packets += cost->packets;
    sum->resent_packets += cost->resent_packets;
    sum->resent_bytes += cost->resent_bytes;
    if (cost->time_ns >= 0 &&
        __builtin_add_overflow(ROCE_MAX(sum->time_ns, 0), cost->time_ns, &sum->time_ns))
        sum->time_ns = INT64_MAX;
}

static void keep_frame(struct roce_finding *finding, uint64_t frame)
{
    size_t at = 0;
    while (at < finding->frame_count && finding->frames[at] < frame)
        at++;
    if (at == ROCE_FINDING_FRAMES || finding->frames[at] == frame)
        return;
    finding->frame_count = ROCE_MIN(finding->frame_count + 1, ROCE_FINDING_FRAMES);
    memmove(&finding->frames[at + 1], &finding->frames[at],
            (finding->frame_count - 1 - at) * sizeof frame);
    finding->frames[at] = frame;
}

/* Episodes end in another order than they began in. */
static void keep_if_early(struct roce_finding *finding, const struct roce_occurrence *occurrence)
{
    size_t at = finding->occurrence_count;
    while (at > 0 && finding->occurrences[at - 1].frames[0] > occurrence->frames[0])
        at--;
    if (at == ROCE_FINDING_OCCURRENCES)
        return;
    finding->occurrence_count = ROCE_MIN(finding->occurrence_count + 1, ROCE_FINDING_OCCURRENCES);
    memmove(&finding->occurrences[at + 1], &finding->occurrences[at],
            (finding->occurrence_count - 1 - at) * sizeof *occurrence);
    finding->occurrences[at] = *occurrence;
}

void roce_tally_occurrence(struct roce_finding *finding, const struct roce_occurrence *occurrence)
{
    if (finding->occurrence_total++ == 0) {
        finding->kind = occurrence->kind;
        finding->first_ns = occurrence->time_ns;
        finding->cost.time_ns = ROCE_UNKNOWN;
        finding->spread = (struct roce_spread){
            .shape = ROCE_SPREAD_ONE_WAY, occurrence->source, occurrence->destination};
    }
    if (occurrence->severity > finding->severity ||
        (occurrence->severity == finding->severity &&
         occurrence->cost.time_ns > finding->worst.cost.time_ns))
        finding->worst = *occurrence;
    finding->severity = finding->worst.severity;
    finding->count += occurrence->count;
    finding->first_ns = ROCE_MIN(finding->first_ns, occurrence->time_ns);
    finding->last_ns = ROCE_MAX(finding->last_ns, occurrence->time_ns);
    add_cost(&finding->cost, &occurrence->cost);
    if (!occurrence->has_hosts)
        finding->spread.shape = ROCE_SPREAD_NO_HOSTS;
    narrow_spread(&finding->spread, occurrence);
    keep_if_early(finding, occurrence);
    for (size_t i = 0; i < ROCE_OCCURRENCE_FRAMES && occurrence->frames[i]; i++)
        keep_frame(finding, occurrence->frames[i]);
}
