/* The causes are records of the summary, in the order of the fabric's. */
#include "state.h"

size_t roce_analysis_cause_count(const struct roce_analysis *analysis)
{
    return roce_record_count(roce_analysis_summary(analysis), "causes");
}

const struct roce_record *roce_analysis_cause(const struct roce_analysis *analysis, size_t index)
{
    return roce_record_item(roce_analysis_summary(analysis), "causes", index);
}

const struct roce_record *roce_analysis_explained(const struct roce_analysis *analysis,
                                                  size_t cause, size_t index)
{
    if (cause >= roce_analysis_cause_count(analysis))
        return NULL;

    const struct roce_snapshot *snapshot = analysis->fabric->snapshot;
    roce_finding_set explains = analysis->fabric->causes[cause].explains;

    for (size_t i = 0; i < snapshot->finding_count; i++) {
        if (roce_findings_have(explains, snapshot->findings[i].kind) && index-- == 0)
            return roce_record_item(roce_analysis_summary(analysis), "findings", i);
    }
    return NULL;
}
