#include "core/occurrence.h"

#include "engine/rules.h"

void occurrence_init(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                     const struct half *half, int64_t time_ns)
{
    memset(occurrence, 0, sizeof *occurrence);
    occurrence->kind = kind;
    occurrence->severity = roce_finding_types[kind].severity;
    occurrence->count = 1;
    occurrence->time_ns = time_ns;
    occurrence->cost.time_ns = ROCE_UNKNOWN;
    if (half)
        occurrence_set_hosts(occurrence, half_source(half), half_destination(half));
}

void occurrence_of_sighting(struct roce_occurrence *occurrence, enum roce_finding_kind kind,
                            const struct half *half, struct sighting sighting)
{
    occurrence_init(occurrence, kind, half, sighting.time_ns);
    occurrence->frames[0] = sighting.frame;
    occurrence->count = sighting.count;
}

void occurrence_set_hosts(struct roce_occurrence *occurrence, const struct roce_address *source,
                          const struct roce_address *destination)
{
    occurrence->has_hosts = true;
    occurrence->source = *source;
    occurrence->destination = *destination;
}

void occurrence_add_frame(struct roce_occurrence *occurrence, uint64_t frame)
{
    uint64_t *frames = occurrence->frames;

    for (unsigned i = 0; frame && i < ROCE_OCCURRENCE_FRAMES && frames[i] != frame; i++) {
        if (!frames[i] || frames[i] > frame) {
            uint64_t displaced = frames[i];

            frames[i] = frame;
            frame = displaced;
        }
    }
}

static bool is_ignored(const struct step *step, enum roce_finding_kind kind)
{
    return roce_findings_have(step->shard->options->ignored, kind);
}

void step_mark(const struct step *step, struct half *half, enum roce_finding_kind kind,
               enum roce_severity severity)
{
    if (is_ignored(step, kind))
        return;
    if (step->review) {
        roce_findings_add(&step->review->findings, kind);
        step->review->severity = ROCE_MAX(step->review->severity, severity);
    } else {
        roce_findings_add(&step_cold(step, half)->findings, kind);
        half->severity = (uint8_t)ROCE_MAX(half->severity, severity);
    }
}

static bool is_marked(const struct step *step, const struct half *half, enum roce_finding_kind kind)
{
    if (step->review)
        return roce_findings_have(step->review->findings, kind);
    return roce_findings_have(cold_or_none(half)->findings, kind) ||
           roce_findings_have(cold_or_none(half->peer)->findings, kind);
}

static struct roce_traffic traffic_of(const struct half *half, const struct roce_address *source)
{
    struct roce_traffic traffic = {ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, ROCE_UNKNOWN, false};

    if (!half)
        return traffic;
    bool forward = roce_address_equal(half_source(half), source);
    const struct half *out = forward ? half : half->peer;
    const struct half *back = forward ? half->peer : half;

    traffic.over_tcp = half->source_qpn & KEY_TCP;
    if (back)
        traffic.source_qpn = (int32_t)back->qpn;
    if (out) {
        traffic.destination_qpn = (int32_t)out->qpn;
        traffic.source_port = half_has_port(out) && out->packets ? out->source_port : ROCE_UNKNOWN;
        traffic.priority = (int8_t)(out->packets ? out->priority : ROCE_UNKNOWN);
    }
    return traffic;
}

static void post(const struct step *step, struct half *half,
                 const struct roce_occurrence *occurrence, bool sums_up)
{
    const struct outlet *outlet = step->review ? &step->review->outlet : &step->shard->outlet;

    if (is_ignored(step, occurrence->kind))
        return;
    struct raised raised = {
        .occurrence = *occurrence,
        .first_on_connection = half && half->numbered && !is_marked(step, half, occurrence->kind),
        .sums_up = sums_up,
    };
    if (step->shard->options->strict && roce_rule_of(occurrence->kind))
        raised.occurrence.severity = ROCE_SEVERITY_ERROR;
    raised.occurrence.flow = half_flow(half);
    raised.occurrence.traffic = traffic_of(half, &occurrence->source);
    if (half)
        step_mark(step, half, occurrence->kind, raised.occurrence.severity);
    outlet->post(outlet->context, &(struct roce_event){.kind = ROCE_EVENT_OCCURRENCE,
                                                       .frame = step->shard->current->frame,
                                                       .time_ns = step->now_ns,
                                                       .flow = half_flow(half),
                                                       .occurrence = &raised.occurrence});
}

void step_raise(const struct step *step, struct half *half,
                const struct roce_occurrence *occurrence)
{
    post(step, half, occurrence, false);
}

void step_raise_summary(const struct step *step, struct half *half,
                        const struct roce_occurrence *occurrence)
{
    post(step, half, occurrence, true);
}
