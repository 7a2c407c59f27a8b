#include "model/diagnosis.h"

#include <stdlib.h>

#include "draw/wording.h"

static void list_victims(struct shown_cause *shown, const struct roce_snapshot *snapshot)
{
    static const struct roce_selection everything;
    struct roce_scope scope = roce_scope_of(snapshot, &everything);
    struct roce_connection it;
    size_t index;

    for (uint32_t i = 0; i < shown->facts.connection_count; i++) {
        if (roce_find_connection(&scope, shown->facts.connections[i], &index, &it))
            shown->victims[shown->victim_count++] = (struct victim){
                {it.ends[0].address, it.ends[1].address}, {end_number(&it, 0), end_number(&it, 1)}};
    }
}

static void list_symptoms(struct shown_cause *shown, const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->finding_count; i++) {
        const struct roce_finding *it = &snapshot->findings[i];
        if (roce_findings_have(shown->facts.explains, it->kind))
            shown->symptoms[shown->symptom_count++] =
                (struct symptom){it->kind, it->severity, it->count};
    }
}

static void read_cause(struct shown_cause *shown, const struct roce_fabric *fabric,
                       const struct roce_cause *cause)
{
    struct roce_sentence place = roce_cause_place(fabric, cause);

    shown->facts = *cause;
    shown->title = roce_phrase("%s%s%s", roce_cause_title(fabric, cause).text,
                               *place.text ? " " : "", place.text);
    shown->summary = roce_cause_summary(fabric, cause);
    shown->cost = roce_cause_cost(cause);
    shown->advice = roce_cause_advice(fabric, cause);
    list_victims(shown, fabric->snapshot);
    list_symptoms(shown, fabric->snapshot);
}

/* A load falls when a connection is forgotten, and then says nothing of the interval. */
static int64_t rate_between(const struct roce_load *before, const struct roce_load *now, int64_t ns)
{
    if (now->mean_rate < 0 || now->packets < before->packets ||
        now->wire_bytes < before->wire_bytes)
        return ROCE_UNKNOWN;
    return roce_rate(now->wire_bytes - before->wire_bytes +
                         FRAMING_BYTES * (now->packets - before->packets),
                     ns);
}

/* The directions change places as a point's host becomes known. */
static bool has_same_directions(const struct roce_point_view *a, const struct roce_point_view *b)
{
    return a->direction_count == b->direction_count && a->has_host == b->has_host &&
           a->macs[0] == b->macs[0];
}

static void find_current_rates(struct diagnosis *diagnosis, size_t index,
                               const struct diagnosis *earlier)
{
    static const struct roce_point_view silent;
    struct shown_point *point = &diagnosis->points[index];
    bool is_known = earlier && earlier->now_ns >= 0 && diagnosis->now_ns > earlier->now_ns;
    const struct roce_point_view *before =
        is_known && index < earlier->point_count ? &earlier->points[index].view : &silent;

    /* A new port takes its place among the others. */
    is_known &= before == &silent || !strcmp(earlier->points[index].name.text, point->name.text) ||
                (index == 0 && earlier->point_count == 1);
    is_known &= !(before->directions[0].packets + before->directions[1].packets) ||
                has_same_directions(before, &point->view);
    for (size_t i = 0; i < 2; i++)
        point->current_rates[i] =
            is_known ? rate_between(&before->directions[i], &point->view.directions[i],
                                    diagnosis->now_ns - earlier->now_ns)
                     : ROCE_UNKNOWN;
}

static bool read_view(struct diagnosis *diagnosis, const struct roce_view *view,
                      const struct diagnosis *earlier)
{
    const struct roce_fabric *fabric = view->fabric;

    diagnosis->packets = view->status.packets;
    diagnosis->now_ns = view->status.now_ns;
    diagnosis->harmless = roce_fabric_harmless(fabric);
    diagnosis->cause_total = fabric->cause_count;
    diagnosis->cause_count = ROCE_MIN(fabric->cause_count, SHOWN_CAUSES);
    diagnosis->point_count = fabric->point_count + fabric->port_count;
    diagnosis->causes = calloc(diagnosis->cause_count + 1, sizeof *diagnosis->causes);
    diagnosis->points = calloc(diagnosis->point_count, sizeof *diagnosis->points);
    if (!diagnosis->causes || !diagnosis->points || !shown_jobs_read(&diagnosis->jobs, fabric))
        return false;
    for (size_t i = 0; i < diagnosis->cause_count; i++)
        read_cause(&diagnosis->causes[i], fabric, &fabric->causes[i]);
    for (size_t i = 0; i < diagnosis->point_count; i++) {
        const struct roce_port_view *port =
            i < fabric->point_count ? NULL : &fabric->ports[i - fabric->point_count];

        diagnosis->points[i].name =
            roce_phrase("%s", port ? port->name : fabric->points[i].point->name);
        diagnosis->points[i].view = port ? roce_port_as_point(port) : fabric->points[i];
        diagnosis->points[i].view.point = NULL;
        find_current_rates(diagnosis, i, earlier);
    }
    return true;
}

struct diagnosis *diagnosis_take(struct roce_session *session, const struct diagnosis *earlier)
{
    struct diagnosis *diagnosis = calloc(1, sizeof *diagnosis);
    if (!diagnosis)
        return NULL;
    atomic_init(&diagnosis->references, 1);

    struct roce_view *view = roce_session_view(session, ROCE_VIEW_CONNECTIONS);
    bool complete = view && read_view(diagnosis, view, earlier);
    if (complete && view->fabric->point_count > 1)
        diagnosis->merged = view;
    else
        roce_view_free(view);
    if (complete)
        return diagnosis;
    diagnosis_release(diagnosis);
    return NULL;
}

struct diagnosis *diagnosis_retain(struct diagnosis *diagnosis)
{
    if (diagnosis)
        atomic_fetch_add(&diagnosis->references, 1);
    return diagnosis;
}

void diagnosis_release(struct diagnosis *diagnosis)
{
    if (!diagnosis || atomic_fetch_sub(&diagnosis->references, 1) > 1)
        return;
    roce_view_free(diagnosis->merged);
    free(diagnosis->causes);
    free(diagnosis->points);
    shown_jobs_free(&diagnosis->jobs);
    free(diagnosis);
}
