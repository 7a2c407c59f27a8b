#include "causes.h"

#include "findings.h"
#include "report/wording.h"

static bool has_explained_finding(const struct roce_cause *cause, const struct record *record)
{
    FOR_EACH_FINDING(entry, record) {
        const struct finding *finding = wmem_list_frame_data(entry);

        if (roce_findings_have(cause->explains, finding->kind))
            return true;
    }
    return false;
}

/* A frame of no connection, such as a pause, counts if a finding under the cause cites it. */
static bool is_affected(const struct roce_cause *cause, const struct record *record)
{
    uint32_t number = session_connection(record);

    if (!number || !cause->connection_count)
        return has_explained_finding(cause, record);
    for (uint32_t i = 0; i < cause->connection_count; i++) {
        if (cause->connections[i] == number)
            return true;
    }
    return false;
}

/* The first affected frame since it began. A cause that is a silence has only frames before it. */
static struct record *anchor_of(const struct roce_cause *cause)
{
    struct record *last_before = NULL;

    FOR_EACH_RECORD(record) {
        if (record->time_ns >= cause->since_ns && is_affected(cause, record))
            return record;
    }
    FOR_EACH_RECORD(record) {
        if (is_affected(cause, record))
            last_before = record;
    }
    return last_before ? last_before : session_next_record(NULL);
}

static const char *keep(const char *text)
{
    return *text ? wmem_strdup(wmem_file_scope(), text) : NULL;
}

static void attach(const struct roce_fabric *fabric, const struct roce_cause *facts)
{
    struct record *anchor = anchor_of(facts);

    if (!anchor)
        return;

    struct cause *cause = wmem_new(wmem_file_scope(), struct cause);
    struct roce_sentence place = roce_cause_place(fabric, facts);

    *cause = (struct cause){
        .next = anchor->causes,
        .facts = *facts,
        .title =
            wmem_strdup_printf(wmem_file_scope(), "%s%s%s", roce_cause_title(fabric, facts).text,
                               *place.text ? " " : "", place.text),
        .summary = keep(roce_cause_summary(fabric, facts).text),
        .cost = keep(roce_cause_cost(facts).text),
        .advice = keep(roce_cause_advice(fabric, facts).text),
    };
    anchor->causes = cause;
}

void causes_attach(const struct roce_fabric *fabric)
{
    FOR_EACH_RECORD(record)
        record->causes = NULL;
    for (size_t i = fabric->cause_count; i-- > 0;)
        attach(fabric, &fabric->causes[i]);
}
