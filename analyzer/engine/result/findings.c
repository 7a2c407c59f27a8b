/* A snapshot's list of findings, and the marks that tie its connections to them. */
#include "listing.h"

/* A connection's, whether the snapshot has copied it or not. */
struct marks {
    roce_finding_set *findings;
    enum roce_severity *severity;
    uint32_t number;
};

static struct marks marks_at(const struct roce_snapshot *snapshot, size_t index)
{
    struct roce_connection *copy = snapshot->copies ? &snapshot->copies[index] : NULL;
    struct listed *listed = copy ? NULL : &snapshot->connections->listed[index];

    return copy ? (struct marks){&copy->findings, &copy->severity, copy->number}
                : (struct marks){&listed->findings, &listed->severity, listed->number};
}

static int worst_first(const void *left, const void *right)
{
    const struct roce_finding *a = left;
    const struct roce_finding *b = right;

    return a->severity != b->severity ? ROCE_ORDER(b->severity, a->severity)
                                      : ROCE_ORDER(a->kind, b->kind);
}

bool list_findings(struct roce_snapshot *snapshot, const struct finding_table *table,
                   roce_finding_set withheld)
{
    size_t count = 0;

    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++)
        count += table->tallies[kind] != NULL;
    snapshot->findings = allocate(count, sizeof *snapshot->findings);
    if (!snapshot->findings || table->out_of_memory)
        return false;
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        if (table->tallies[kind] && !roce_findings_have(withheld, kind))
            tally_conclude(table->tallies[kind], &snapshot->findings[snapshot->finding_count++]);
    }
    qsort(snapshot->findings, snapshot->finding_count, sizeof *snapshot->findings, worst_first);
    return true;
}

/* A half can be marked for a finding that then has too little evidence, or turns out mild. */
static void settle_marks(const struct roce_snapshot *snapshot, struct marks marks)
{
    roce_finding_set kept = {0};
    enum roce_severity highest = ROCE_SEVERITY_NONE;

    for (size_t i = 0; *marks.severity && i < snapshot->finding_count; i++) {
        const struct roce_finding *finding = &snapshot->findings[i];

        if (roce_findings_have(*marks.findings, finding->kind)) {
            roce_findings_add(&kept, finding->kind);
            highest = ROCE_MAX(highest, finding->severity);
        }
    }
    *marks.findings = kept;
    *marks.severity = ROCE_MIN(*marks.severity, highest);
}

/* Two passes over the connections, however many findings there are: to count, and to fill. */
bool attach_connections(struct roce_snapshot *snapshot)
{
    struct roce_finding *by_kind[ROCE_FINDING_KIND_COUNT] = {0};
    size_t counts[ROCE_FINDING_KIND_COUNT] = {0};

    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct marks marks = marks_at(snapshot, i);

        settle_marks(snapshot, marks);
        ROCE_FOR_EACH_KIND(kind, *marks.findings)
            counts[kind]++;
    }
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        struct roce_finding *finding = &snapshot->findings[i];

        finding->connections = allocate(counts[finding->kind], sizeof *finding->connections);
        if (!finding->connections)
            return false;
        finding->connection_total = ROCE_MAX(finding->connection_total, counts[finding->kind]);
        by_kind[finding->kind] = finding;
    }
    for (size_t i = 0; i < snapshot->connection_count; i++) {
        struct marks marks = marks_at(snapshot, i);

        ROCE_FOR_EACH_KIND(kind, *marks.findings) {
            if (by_kind[kind])
                by_kind[kind]->connections[by_kind[kind]->connection_count++] = marks.number;
        }
    }
    return true;
}

bool roce_snapshot_gather_findings(struct roce_snapshot *snapshot)
{
    struct finding_table table = {0};

    while (snapshot->finding_count)
        free(snapshot->findings[--snapshot->finding_count].connections);
    free(snapshot->findings);
    for (size_t i = 0; i < snapshot->digest_count; i++)
        finding_table_add(&table, &snapshot->digests[i], false);
    bool gathered =
        list_findings(snapshot, &table, (roce_finding_set){0}) && attach_connections(snapshot);
    finding_table_destroy(&table);
    return gathered;
}

bool roce_snapshot_link_findings(struct roce_snapshot *snapshot)
{
    qsort(snapshot->findings, snapshot->finding_count, sizeof *snapshot->findings, worst_first);
    return attach_connections(snapshot);
}

bool roce_snapshot_drop_findings(struct roce_snapshot *snapshot, roce_finding_set kinds)
{
    size_t kept = 0;

    for (size_t i = 0; i < snapshot->digest_count; i++) {
        if (!roce_findings_have(kinds, snapshot->digests[i].worst.kind))
            snapshot->digests[kept++] = snapshot->digests[i];
    }
    snapshot->digest_count = kept;
    kept = 0;
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        struct roce_finding *finding = &snapshot->findings[i];

        free(finding->connections);
        finding->connections = NULL;
        finding->connection_count = 0;
        if (!roce_findings_have(kinds, finding->kind))
            snapshot->findings[kept++] = *finding;
    }
    snapshot->finding_count = kept;
    return attach_connections(snapshot);
}

void roce_snapshot_demote(struct roce_snapshot *snapshot, enum roce_finding_kind kind)
{
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        struct roce_finding *finding = &snapshot->findings[i];

        if (finding->kind != kind)
            continue;
        finding->severity = finding->worst.severity = ROCE_SEVERITY_INFO;
        for (size_t j = 0; j < finding->occurrence_count; j++)
            finding->occurrences[j].severity = ROCE_SEVERITY_INFO;
    }
    qsort(snapshot->findings, snapshot->finding_count, sizeof *snapshot->findings, worst_first);
    for (size_t i = 0; i < snapshot->connection_count; i++)
        settle_marks(snapshot, marks_at(snapshot, i));
}
