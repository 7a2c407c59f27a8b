#include <criterion/criterion.h>

#include "report/wording.h"
#include "wording/table.h"

Test(wording, every_kind_has_its_row)
{
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        const struct wording *row = &roce_wordings[kind];

        cr_expect(row->title && row->sentence && !row->advice != !row->advise, "%s",
                  roce_finding_types[kind].id);
    }
}

Test(wording, every_breach_has_its_sentence)
{
    for (unsigned what = 0; what < ROCE_BREACH_COUNT; what++) {
        struct roce_occurrence occurrence = {.kind = ROCE_FINDING_PKEY,
                                             .facts.breach.what = (uint8_t)what};
        struct roce_sentence detail = roce_occurrence_detail(&occurrence);

        cr_expect(strchr(detail.text, '.') && !strchr(detail.text, '%'), "%s", detail.text);
    }
}

static struct roce_occurrence loss(void)
{
    struct roce_occurrence occurrence = {
        .kind = ROCE_FINDING_LOSS_BEFORE_TAP,
        .has_hosts = true,
        .traffic = {.source_qpn = ROCE_UNKNOWN, .destination_qpn = 24},
        .facts.resend = {.psn = 0xFFFFFF, .copy = ROCE_COPY_MISSING, .missing = 3},
    };

    cr_assert(roce_address_parse("192.0.2.1", &occurrence.source));
    cr_assert(roce_address_parse("192.0.2.2", &occurrence.destination));
    return occurrence;
}

Test(wording, a_sentence_is_made_from_the_facts_alone)
{
    struct roce_occurrence occurrence = loss();
    struct roce_sentence detail = roce_occurrence_detail(&occurrence);

    cr_expect_str_eq(detail.text,
                     "192.0.2.1 -> 192.0.2.2 QP 24: PSNs 16777215 to 1 never reached the capture "
                     "point; no resend is in the capture, and the capture shows no recovery.");
}

Test(wording, a_summary_names_the_leading_host)
{
    struct roce_finding finding = {
        .kind = ROCE_FINDING_LOSS_BEFORE_TAP,
        .count = 4,
        .cost.packets = 9,
        .worst = loss(),
        .spread = {ROCE_SPREAD_TO, loss().destination, .count = 3, .out_of = 4},
        .connection_total = 2,
        .occurrence_total = 4,
    };
    struct roce_sentence summary = roce_finding_summary(&finding);

    cr_expect_str_eq(summary.text, "4 losses before the capture point on 2 connections, 75.0% to "
                                   "192.0.2.2: 9 or more packets lost.");
}

Test(finding_set, visits_its_kinds_in_order_up_to_the_last)
{
    const enum roce_finding_kind kinds[] = {0, ROCE_FINDING_TIMEOUT, ROCE_FINDING_KIND_COUNT - 1};
    roce_finding_set set = {0};
    size_t visited = 0;

    cr_expect_not(roce_findings_any(set));
    for (size_t i = 0; i < ROCE_COUNT(kinds); i++)
        roce_findings_add(&set, kinds[i]);
    ROCE_FOR_EACH_KIND(kind, set) {
        cr_assert_lt(visited, ROCE_COUNT(kinds));
        cr_expect_eq(kind, kinds[visited++]);
    }
    cr_expect_eq(visited, ROCE_COUNT(kinds));
    cr_expect_not(roce_findings_any(roce_findings_without(set, roce_findings_all())));
}
