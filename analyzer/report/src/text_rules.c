/* The tally of a strict analysis: which rules were broken, and which could not be checked. */
#include "report/conformance.h"
#include "text.h"

static bool is_same_reason(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static void write_unchecked(struct page *page, const struct roce_ruling *rulings, size_t count)
{
    const char *label = "Not checked";

    for (size_t first = 0; first < count; first++) {
        const char *reason = rulings[first].unchecked;
        bool is_told = false;

        for (size_t i = 0; i < first; i++)
            is_told |= is_same_reason(rulings[i].unchecked, reason);
        if (!reason || is_told)
            continue;
        for (size_t i = first; i < count; i++) {
            if (is_same_reason(rulings[i].unchecked, reason))
                roce_page_item(page, "%s", roce_rule_id(roce_rule_at(i)));
        }
        roce_page_add(page, ": %s", reason);
        roce_page_end(page, label);
        label = "";
    }
}

static void write_broken(struct page *page, const struct roce_report *report,
                         const struct roce_ruling *rulings, size_t count)
{
    roce_finding_set expected = roce_expected_findings(report);

    for (size_t i = 0; i < count; i++) {
        if (rulings[i].broken)
            roce_page_item(page, "%s%s", roce_rule_id(roce_rule_at(i)),
                           roce_findings_have(expected, rulings[i].broken->kind) ? " (expected)"
                                                                                 : "");
    }
    roce_page_end(page, "Broken");
}

void roce_text_rules(struct page *page, const struct roce_report *report)
{
    struct roce_ruling rulings[ROCE_FINDING_KIND_COUNT];
    size_t count = 0;
    size_t broken = 0;
    size_t unchecked = 0;

    if (!report->inputs.strict)
        return;
    for (; roce_rule_at(count); count++) {
        rulings[count] = roce_ruling_on(report, roce_rule_at(count));
        broken += rulings[count].broken != NULL;
        unchecked += rulings[count].unchecked != NULL;
    }
    roce_page_heading(page, "Rules: %zu broken, %zu kept, %zu not checked", broken,
                      count - broken - unchecked, unchecked);
    write_broken(page, report, rulings, count);
    write_unchecked(page, rulings, count);
}
