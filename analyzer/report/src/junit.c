/* The report as JUnit XML, which CI servers show as a list of tests. */
#include <inttypes.h>

#include "internal.h"
#include "report/conformance.h"
#include "report/escape.h"
#include "report/wording.h"

enum result {
    RESULT_PASSED,
    RESULT_FAILED,
    RESULT_SKIPPED,
    RESULT_ERROR,
    RESULT_COUNT,
};

struct test_case {
    const char *group;
    const char *name;
    enum result result;
    const char *message;        /* or NULL for the summary of the evidence */
    struct roce_match evidence; /* of a case that passed too, if it was expected */
};

/* The cases are gone through twice, since their counts come first. */
struct suite {
    struct roce_printer *printer; /* NULL while counting */
    const struct roce_report *report;
    uint64_t counts[RESULT_COUNT];
};

/* XML forbids U+FFFE and U+FFFF, even as references. */
static bool is_noncharacter(const char *at)
{
    return strncmp(at, "\xEF\xBF\xBE", 3) == 0 || strncmp(at, "\xEF\xBF\xBF", 3) == 0;
}

static void print_text(struct roce_printer *printer, const char *text)
{
    static const char special[] = "<>&\"";
    static const char *const references[] = {"&lt;", "&gt;", "&amp;", "&quot;"};
    char safe[sizeof(struct roce_sentence) * ROCE_ESCAPE_GROWTH];

    for (const char *at = roce_escape(safe, sizeof safe, text); *at; at++) {
        if (is_noncharacter(at)) {
            roce_print(printer, "&#xFFFD;");
            at += 2;
        } else if (strchr(special, *at)) {
            roce_print(printer, references[strchr(special, *at) - special]);
        } else {
            roce_print_char(printer, *at);
        }
    }
}

static void print_attribute(struct roce_printer *printer, const char *name, const char *value)
{
    roce_print_char(printer, ' ');
    roce_print(printer, name);
    roce_print(printer, "=\"");
    print_text(printer, value);
    roce_print_char(printer, '"');
}

static void print_count(struct roce_printer *printer, const char *name, uint64_t count)
{
    print_attribute(printer, name, roce_phrase("%" PRIu64, count).text);
}

static void print_occurrence(const struct suite *suite, const struct roce_occurrence *occurrence)
{
    struct roce_printer *printer = suite->printer;
    const struct roce_inputs *inputs = &suite->report->inputs;

    for (unsigned i = 0; i < ROCE_OCCURRENCE_FRAMES && occurrence->frames[i]; i++) {
        roce_print(printer, i ? ", " : occurrence->frames[1] ? "Frames " : "Frame ");
        roce_print_uint(printer, occurrence->frames[i]);
    }
    if (occurrence->frames[0] && inputs->point_count > 1) {
        roce_print(printer, " at point ");
        print_text(printer, inputs->points[occurrence->point].name);
    }
    roce_print(printer, occurrence->frames[0] ? ": " : "");
    print_text(printer, roce_occurrence_detail(occurrence).text);
    roce_print_char(printer, '\n');
}

static void print_evidence(const struct suite *suite, struct roce_match evidence)
{
    const struct roce_report *report = suite->report;
    const struct roce_finding *finding = evidence.finding;

    for (size_t i = 0; finding && i < finding->occurrence_count; i++) {
        if (roce_scope_has_occurrence(&report->scope, &finding->occurrences[i]))
            print_occurrence(suite, &finding->occurrences[i]);
    }
    if (finding)
        print_text(suite->printer, roce_finding_advice(finding).text);
    else if (evidence.cause)
        print_text(suite->printer, roce_cause_advice(report->fabric, evidence.cause).text);
}

static struct roce_sentence summary_of(const struct suite *suite, struct roce_match evidence)
{
    return evidence.finding ? roce_finding_summary(evidence.finding)
                            : roce_cause_summary(suite->report->fabric, evidence.cause);
}

static void print_result(const struct suite *suite, const struct test_case *test)
{
    static const char *const elements[] = {"system-out", "failure", "skipped", "error"};
    struct roce_printer *printer = suite->printer;

    roce_print(printer, "      <");
    roce_print(printer, elements[test->result]);
    if (test->result != RESULT_PASSED)
        print_attribute(printer, "message",
                        test->message ? test->message : summary_of(suite, test->evidence).text);
    roce_print_char(printer, '>');
    print_evidence(suite, test->evidence);
    roce_print(printer, "</");
    roce_print(printer, elements[test->result]);
    roce_print(printer, ">\n");
}

static void add_case(struct suite *suite, struct test_case test)
{
    struct roce_printer *printer = suite->printer;

    if (!printer) {
        suite->counts[test.result]++;
        return;
    }
    roce_print(printer, "    <testcase");
    print_attribute(printer, "classname", roce_phrase("rocescope.%s", test.group).text);
    print_attribute(printer, "name", test.name);
    if (test.result == RESULT_PASSED && !test.evidence.finding && !test.evidence.cause) {
        roce_print(printer, "/>\n");
        return;
    }
    roce_print(printer, ">\n");
    print_result(suite, &test);
    roce_print(printer, "    </testcase>\n");
}

static void add_rule(struct suite *suite, const char *group, const char *name,
                     struct roce_ruling ruling)
{
    bool fails = ruling.broken &&
                 !roce_findings_have(roce_expected_findings(suite->report), ruling.broken->kind);
    enum result result = fails ? RESULT_FAILED : ruling.unchecked ? RESULT_SKIPPED : RESULT_PASSED;

    add_case(suite, (struct test_case){group, name, result, ruling.unchecked,
                                       .evidence.finding = ruling.broken});
}

static void add_assertion(struct suite *suite, const struct roce_assertion *assertion)
{
    bool holds = roce_assertion_holds(suite->report, assertion);

    add_case(suite, (struct test_case){assertion->expects ? "expect" : "fail-on",
                                       assertion->name.text, holds ? RESULT_PASSED : RESULT_FAILED,
                                       assertion->expects ? "It was not reported." : NULL,
                                       roce_assertion_match(suite->report, assertion)});
}

static void add_cases(struct suite *suite)
{
    const struct roce_report *report = suite->report;
    const struct roce_rule *rule;

    add_case(suite, (struct test_case){"capture", "read-in-full",
                                       roce_inputs_complete(&report->inputs) ? RESULT_PASSED
                                                                             : RESULT_ERROR,
                                       .message = "The input could not be read to its end."});
    add_rule(suite, "capture", roce_finding_types[ROCE_FINDING_NO_RDMA].id,
             (struct roce_ruling){roce_reported(report, ROCE_FINDING_NO_RDMA),
                                  report->inputs.strict ? NULL : "needs --strict"});
    for (size_t i = 0; (rule = roce_rule_at(i)); i++)
        add_rule(suite, roce_party_name(rule->party), roce_rule_id(rule),
                 roce_ruling_on(report, rule));
    for (size_t i = 0; i < report->assertion_count; i++)
        add_assertion(suite, &report->assertions[i]);
}

void roce_report_junit(struct roce_printer *printer, const struct roce_report *report)
{
    struct suite suite = {.report = report};
    const uint64_t *counts = suite.counts;

    add_cases(&suite);
    roce_print(printer, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite");
    print_attribute(printer, "name",
                    report->inputs.file_count ? report->inputs.files[0].name : "rocescope");
    print_count(printer, "tests",
                counts[RESULT_PASSED] + counts[RESULT_FAILED] + counts[RESULT_SKIPPED] +
                    counts[RESULT_ERROR]);
    print_count(printer, "failures", counts[RESULT_FAILED]);
    print_count(printer, "errors", counts[RESULT_ERROR]);
    print_count(printer, "skipped", counts[RESULT_SKIPPED]);
    roce_print(printer, ">\n");
    suite.printer = printer;
    add_cases(&suite);
    roce_print(printer, "  </testsuite>\n</testsuites>\n");
}
