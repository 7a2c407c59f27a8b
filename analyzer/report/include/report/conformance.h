/* A report as a test's result: which rules were kept, and whether what the user asserts holds. */
#ifndef ROCE_REPORT_CONFORMANCE_H
#define ROCE_REPORT_CONFORMANCE_H

#include "engine/rules.h"
#include "report/report.h"

/* Such as "ack-unsent". */
const char *roce_rule_id(const struct roce_rule *rule);
const char *roce_party_name(enum roce_party party);

/* With neither of the two, the rule was kept. */
struct roce_ruling {
    const struct roce_finding *broken;
    const char *unchecked; /* why */
};

struct roce_ruling roce_ruling_on(const struct roce_report *report, const struct roce_rule *rule);

/* NULL unless the report's scope has it. */
const struct roce_finding *roce_reported(const struct roce_report *report,
                                         enum roce_finding_kind kind);

/* That something is reported, or that it is not. What is expected never counts against a run. */
struct roce_assertion {
    struct roce_text name;
    bool expects;
    roce_finding_set findings;
    uint32_t causes;             /* a bit for each kind */
    enum roce_severity severity; /* in their place: anything at least this bad */
};

/* The id of a finding, a rule or a cause, as a user types it. False if it is none. */
bool roce_parse_assertion(const char *text, struct roce_assertion *assertion);

roce_finding_set roce_expected_findings(const struct roce_report *report);

/* The first thing in the report that the assertion is about. Both are NULL if there is none. */
struct roce_match {
    const struct roce_finding *finding;
    const struct roce_cause *cause;
};

struct roce_match roce_assertion_match(const struct roce_report *report,
                                       const struct roce_assertion *assertion);
bool roce_assertion_holds(const struct roce_report *report, const struct roce_assertion *assertion);

/* One case for each rule, and one for each assertion. */
void roce_report_junit(struct roce_printer *printer, const struct roce_report *report);

#endif
