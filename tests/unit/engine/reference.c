/* Keeps docs/findings.md in step with the finding table. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "engine/rules.h"
#include "report/wording.h"

static void name_of(const struct roce_finding_type *type, char *name, size_t size)
{
    snprintf(name, size, "%s%s%s", type->id, type->cause ? ":" : "",
             type->cause ? type->cause : "");
}

static unsigned kind_named(const char *wanted)
{
    char name[64];

    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        name_of(&roce_finding_types[kind], name, sizeof name);
        if (strcmp(name, wanted) == 0)
            return kind;
    }
    cr_assert_fail("the page lists %s, which is no finding", wanted);
    return 0;
}

Test(reference, the_page_has_a_row_for_each_finding_and_no_other)
{
    FILE *page = fopen(FINDINGS_PAGE, "r");
    roce_finding_set listed = {0};
    char line[1024];
    char name[64];
    char severity[16];

    cr_assert_not_null(page);
    while (fgets(line, sizeof line, page)) {
        if (sscanf(line, "| `%63[a-z:-]` | %15[a-z]", name, severity) != 2 || name[0] == '-')
            continue;

        unsigned kind = kind_named(name);
        const struct roce_finding_type *type = &roce_finding_types[kind];

        cr_expect_str_eq(severity, roce_severity_name(type->severity), "severity of %s", name);
        cr_expect(!type->status || strstr(line, type->status_name), "status of %s", name);
        roce_findings_add(&listed, kind);
    }
    fclose(page);
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        name_of(&roce_finding_types[kind], name, sizeof name);
        /* docs/strict.md has the strict rules, and its own test. */
        cr_expect(roce_findings_have(listed, kind) ||
                      (roce_rule_of(kind) && roce_rule_of(kind)->only_strict),
                  "the page lacks %s", name);
        cr_expect(roce_findings_have(roce_finding_lookup(name), kind));
        cr_expect(roce_finding_title(kind) &&
                  *roce_occurrence_advice(&(struct roce_occurrence){.kind = kind}).text);
    }
}
