#include "report/conformance.h"

#include "internal.h"
#include "report/typed.h"

_Static_assert(ROCE_CAUSE_KIND_COUNT <= 32, "an assertion has a bit for each kind of cause");

const char *roce_rule_id(const struct roce_rule *rule)
{
    const struct roce_finding_type *type = &roce_finding_types[rule->kind];

    return type->cause ? type->cause : type->id;
}

const char *roce_party_name(enum roce_party party)
{
    static const char *const names[] = {[ROCE_PARTY_SENDER] = "sender",
                                        [ROCE_PARTY_REQUESTER] = "requester",
                                        [ROCE_PARTY_RESPONDER] = "responder",
                                        [ROCE_PARTY_BOTH] = "both"};
    return names[party];
}

const struct roce_finding *roce_reported(const struct roce_report *report,
                                         enum roce_finding_kind kind)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;

    for (size_t i = 0; i < snapshot->finding_count; i++) {
        const struct roce_finding *finding = &snapshot->findings[i];

        if (finding->kind == kind && roce_scope_has_finding(&report->scope, finding))
            return finding;
    }
    return NULL;
}

static bool has_setup(const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; snapshot->totals.management_packets && i < snapshot->connection_count; i++) {
        struct roce_connection connection;

        roce_snapshot_connection(snapshot, i, &connection);
        if (connection.paired_by == ROCE_PAIRED_CM)
            return true;
    }
    return false;
}

static const char *lack_of_sequence(const struct roce_snapshot *snapshot, enum roce_premise needs)
{
    const struct roce_cut_facts *cut = &snapshot->capture.cut;

    if (snapshot->withheld & ROCE_WITHHELD_SEQUENCE)
        return "the frames are out of order";
    if (cut->bth || cut->syndrome || cut->rest)
        return "the capture cuts into the headers";
    if (!snapshot->totals.connections)
        return "there is no connection";
    if (needs > ROCE_PREMISE_ORDER && snapshot->totals.unpaired == snapshot->totals.connections)
        return "no connection shows in both directions";
    if (needs == ROCE_PREMISE_CLOCK && (snapshot->withheld & ROCE_WITHHELD_TIMEOUTS))
        return "the timestamps are too coarse";
    return needs == ROCE_PREMISE_CM && !has_setup(snapshot) ? "there is no CM exchange" : NULL;
}

static const char *lack_of(const struct roce_snapshot *snapshot, enum roce_premise needs)
{
    uint64_t iwarp = snapshot->capture.carriers[ROCE_CARRIER_IWARP];

    if (!snapshot->capture.rdma_packets)
        return "there is no RDMA";
    if (needs == ROCE_PREMISE_IWARP)
        return iwarp ? NULL : "there is no iWARP";
    if (iwarp == snapshot->capture.rdma_packets)
        return "there is only iWARP";
    if (needs == ROCE_PREMISE_WHOLE_PACKETS && !snapshot->totals.icrc_ok &&
        !snapshot->totals.counters.icrc_bad)
        return "no checksum was verified";
    return needs >= ROCE_PREMISE_ORDER ? lack_of_sequence(snapshot, needs) : NULL;
}

struct roce_ruling roce_ruling_on(const struct roce_report *report, const struct roce_rule *rule)
{
    struct roce_ruling ruling = {.broken = roce_reported(report, rule->kind)};

    if (ruling.broken)
        return ruling;
    if (roce_findings_have(report->inputs.ignored, rule->kind))
        ruling.unchecked = "ignored";
    else if (rule->only_strict && !report->inputs.strict)
        ruling.unchecked = "needs --strict";
    else
        ruling.unchecked = lack_of(report->scope.snapshot, rule->needs);
    return ruling;
}

bool roce_parse_assertion(const char *text, struct roce_assertion *assertion)
{
    struct roce_typed id = roce_parse_id(text);

    assertion->findings = roce_parse_finding(text);
    assertion->causes = 0;
    for (unsigned kind = 0; kind < ROCE_CAUSE_KIND_COUNT; kind++) {
        if (roce_cause_kind_id(kind) && strcmp(roce_cause_kind_id(kind), id.text) == 0)
            assertion->causes |= 1U << kind;
    }
    snprintf(assertion->name.text, sizeof assertion->name.text, "%.*s",
             (int)sizeof assertion->name.text - 1, id.text);
    return assertion->causes || roce_findings_any(assertion->findings);
}

static size_t cause_count(const struct roce_report *report)
{
    return report->fabric ? report->fabric->cause_count : 0;
}

/* An expected cause brings its symptoms along, and so does a bad ICRC its explanation. */
static struct roce_assertion all_expected(const struct roce_report *report)
{
    struct roce_assertion all = {0};

    for (size_t i = 0; i < report->assertion_count; i++) {
        if (report->assertions[i].expects) {
            roce_findings_merge(&all.findings, report->assertions[i].findings);
            all.causes |= report->assertions[i].causes;
        }
    }
    for (size_t i = 0; i < cause_count(report); i++) {
        if (all.causes >> report->fabric->causes[i].kind & 1)
            roce_findings_merge(&all.findings, report->fabric->causes[i].explains);
    }
    if (roce_findings_have(all.findings, ROCE_FINDING_ICRC))
        roce_findings_merge(&all.findings, roce_finding_lookup("bad-icrc"));
    return all;
}

roce_finding_set roce_expected_findings(const struct roce_report *report)
{
    return all_expected(report).findings;
}

static bool is_about_cause(const struct roce_assertion *assertion,
                           const struct roce_assertion *spared, const struct roce_cause *cause)
{
    bool only_explains_spared =
        roce_findings_any(cause->explains) &&
        !roce_findings_any(roce_findings_without(cause->explains, spared->findings));

    if (spared->causes >> cause->kind & 1)
        return false;
    if (assertion->severity)
        return cause->severity >= assertion->severity && !only_explains_spared;
    return assertion->causes >> cause->kind & 1;
}

struct roce_match roce_assertion_match(const struct roce_report *report,
                                       const struct roce_assertion *assertion)
{
    const struct roce_snapshot *snapshot = report->scope.snapshot;
    struct roce_assertion spared =
        assertion->expects ? (struct roce_assertion){0} : all_expected(report);

    for (size_t i = 0; i < snapshot->finding_count; i++) {
        const struct roce_finding *it = &snapshot->findings[i];
        bool is_named = assertion->severity ? it->severity >= assertion->severity
                                            : roce_findings_have(assertion->findings, it->kind);

        if (is_named && !roce_findings_have(spared.findings, it->kind) &&
            roce_scope_has_finding(&report->scope, it))
            return (struct roce_match){.finding = it};
    }
    for (size_t i = 0; i < cause_count(report); i++) {
        const struct roce_cause *it = &report->fabric->causes[i];

        if (is_about_cause(assertion, &spared, it) && roce_scope_has_cause(&report->scope, it))
            return (struct roce_match){.cause = it};
    }
    return (struct roce_match){0};
}

bool roce_assertion_holds(const struct roce_report *report, const struct roce_assertion *assertion)
{
    struct roce_match match = roce_assertion_match(report, assertion);

    return assertion->expects == (match.finding || match.cause);
}
