#include "assertions.h"

#include "options.h"

static const char *failing_severity_at(size_t index)
{
    size_t severity = ROCE_SEVERITY_WARNING + index;
    return severity <= ROCE_SEVERITY_ERROR ? roce_severity_name(severity) : NULL;
}

/* The count if there is none. */
static size_t place_of_severity(const struct assertions *assertions)
{
    size_t place = 0;
    while (place < assertions->count && !assertions->items[place].severity)
        place++;
    return place;
}

bool assertions_have_severity(const struct assertions *assertions)
{
    return place_of_severity(assertions) < assertions->count;
}

const char *assertions_add(struct assertions *assertions, const char *value, bool expects)
{
    struct roce_assertion assertion = {.expects = expects};
    size_t place = assertions->count;
    size_t index;

    if (!expects && !choose(failing_severity_at, value, &index)) {
        assertion.severity = ROCE_SEVERITY_WARNING + index;
        snprintf(assertion.name.text, sizeof assertion.name.text, "%s", failing_severity_at(index));
        place = place_of_severity(assertions);
    } else if (!roce_parse_assertion(value, &assertion)) {
        return expects ? "expected the id of a finding, a cause or a rule, such as packet-loss, "
                         "lossy-link or ack-unsent"
                       : "expected warning or error, or the id of a finding, a cause or a rule, "
                         "such as packet-loss, lossy-link or ack-unsent";
    }
    if (place == MAX_ASSERTIONS)
        return "at most 64 can be given to --expect and --fail-on together";
    assertions->items[place] = assertion;
    assertions->count += place == assertions->count;
    return NULL;
}

static const char *option_of(const struct roce_assertion *assertion)
{
    return assertion->expects ? "--expect" : "--fail-on";
}

/* NULL if it can be reported. */
static const char *obstacle_to(const struct roce_assertion *assertion,
                               const struct roce_inputs *inputs)
{
    roce_finding_set left = roce_findings_without(assertion->findings, inputs->ignored);

    if (assertion->severity || assertion->causes)
        return NULL;
    ROCE_FOR_EACH_KIND(kind, left) {
        if (inputs->strict || !roce_is_only_strict(kind))
            return NULL;
    }
    return roce_findings_any(left) ? "is checked only with --strict" : "is ignored";
}

bool assertions_make_sense(const struct roce_report *report)
{
    for (size_t i = 0; i < report->assertion_count; i++) {
        const struct roce_assertion *assertion = &report->assertions[i];
        const char *obstacle = obstacle_to(assertion, &report->inputs);

        if (obstacle) {
            fail("%s %s: that %s", option_of(assertion), assertion->name.text, obstacle);
            return false;
        }
    }
    return true;
}

static void tell_failure(const struct roce_report *report, const struct roce_assertion *assertion)
{
    const struct roce_finding *finding = roce_assertion_match(report, assertion).finding;
    const char *cause = finding ? roce_finding_types[finding->kind].cause : NULL;

    notice("%s %s: %s was %sreported", option_of(assertion), assertion->name.text,
           cause && !strstr(assertion->name.text, cause) ? cause : "it",
           assertion->expects ? "not " : "");
}

bool assertions_hold(const struct roce_report *report)
{
    bool hold = !roce_reported(report, ROCE_FINDING_NO_RDMA) ||
                roce_findings_have(roce_expected_findings(report), ROCE_FINDING_NO_RDMA);

    if (!hold)
        notice("--strict: the capture holds no RDMA");
    for (size_t i = 0; i < report->assertion_count; i++) {
        const struct roce_assertion *assertion = &report->assertions[i];

        if (roce_assertion_holds(report, assertion))
            continue;
        hold = false;
        if (!assertion->severity)
            tell_failure(report, assertion);
    }
    return hold;
}
