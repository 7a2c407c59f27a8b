#include "findings.h"
#include "report/wording.h"

/* A finding whose evidence has no record, such as one about the whole capture, must show too. */
static struct record *anchor_of(const struct finding *finding, uint32_t current_serial)
{
    struct record *anchor = NULL;

    for (unsigned i = 0; i < ROCE_OCCURRENCE_FRAMES; i++) {
        uint64_t serial = finding->frames[i];

        if (session_frame_number(serial) && (!anchor || serial == current_serial))
            anchor = session_record(serial);
    }
    return anchor ? anchor : session_next_record(NULL);
}

static void cite(struct record *record, struct finding *finding)
{
    if (!record->findings)
        record->findings = wmem_list_new(wmem_file_scope());
    wmem_list_append(record->findings, finding);
}

static void attach(const struct finding *draft, uint32_t current_serial)
{
    struct record *anchor = anchor_of(draft, current_serial);

    if (!anchor)
        return;

    struct finding *finding = wmem_memdup(wmem_file_scope(), draft, sizeof *draft);

    finding->detail = wmem_strdup(wmem_file_scope(), draft->detail);
    finding->anchor = anchor;
    cite(anchor, finding);
    for (unsigned i = 0; i < ROCE_OCCURRENCE_FRAMES; i++) {
        struct record *record = session_record(finding->frames[i]);

        if (record && record != anchor)
            cite(record, finding);
    }
}

/* Many occurrences share their title and advice, so those are kept once. */
static struct finding draft_of(const struct roce_occurrence *occurrence,
                               const struct roce_sentence *detail)
{
    struct finding draft = {.kind = occurrence->kind,
                            .severity = occurrence->severity,
                            .title = g_intern_string(roce_occurrence_heading(occurrence).text),
                            .detail = detail->text,
                            .advice = g_intern_string(roce_occurrence_advice(occurrence).text)};

    memcpy(draft.frames, occurrence->frames, sizeof draft.frames);
    return draft;
}

void findings_attach(const struct roce_occurrence *occurrence, uint32_t current_serial)
{
    struct roce_sentence detail = roce_occurrence_detail(occurrence);
    struct finding draft = draft_of(occurrence, &detail);

    attach(&draft, current_serial);
}

static void attach_if_new(const struct finding *draft)
{
    const struct record *record = anchor_of(draft, 0);

    if (!record)
        return;
    FOR_EACH_FINDING(entry, record) {
        const struct finding *known = wmem_list_frame_data(entry);

        if (known->kind == draft->kind && strcmp(known->detail, draft->detail) == 0 &&
            memcmp(known->frames, draft->frames, sizeof known->frames) == 0)
            return;
    }
    attach(draft, 0);
}

/* A snapshot lists only a finding's first occurrences, so its summary stands in for the others. */
void findings_attach_rest(const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        const struct roce_finding *finding = &snapshot->findings[i];

        for (size_t j = 0; j < finding->occurrence_count; j++) {
            struct roce_sentence detail = roce_occurrence_detail(&finding->occurrences[j]);
            struct finding draft = draft_of(&finding->occurrences[j], &detail);

            attach_if_new(&draft);
        }
        if (finding->occurrence_total > finding->occurrence_count)
            attach_if_new(
                &(struct finding){.kind = finding->kind,
                                  .severity = finding->severity,
                                  .frames = {finding->frames[0]},
                                  .title = g_intern_string(roce_finding_heading(finding).text),
                                  .detail = roce_finding_summary(finding).text,
                                  .advice = g_intern_string(roce_finding_advice(finding).text)});
    }
}

const struct finding *findings_worst(const struct record *record)
{
    const struct finding *worst = NULL;

    FOR_EACH_FINDING(entry, record) {
        const struct finding *finding = wmem_list_frame_data(entry);

        if (finding->anchor == record && (!worst || finding->severity > worst->severity))
            worst = finding;
    }
    return worst;
}
