/* The fabric as a graph to draw: all of a small one, and the causes' neighbourhood in a large one.
 */
#include <errno.h>
#include <stdlib.h>

#include "base/end.h"
#include "html/html.h"
#include "report/wording.h"

#define DRAWN_PLACES 80

/* Points and hosts are numbered in one row, the points first. A host with a point is that point. */
struct choice {
    const struct roce_fabric *fabric;
    size_t count;
    uint32_t places[DRAWN_PLACES];
    uint8_t *positions; /* for each place, where it is in `places` plus one; or 0 */
};

static uint32_t place_number(const struct roce_fabric *fabric, struct roce_place place)
{
    return place.index + (place.is_host ? (uint32_t)fabric->point_count : 0);
}

static uint32_t place_of_host(const struct roce_fabric *fabric, const struct roce_host_view *host)
{
    if (host->point != ROCE_NO_POINT)
        return host->point;
    return place_number(fabric, (struct roce_place){true, (uint32_t)(host - fabric->hosts)});
}

static void choose(struct choice *choice, uint32_t place)
{
    if (choice->count == DRAWN_PLACES || choice->positions[place])
        return;
    choice->places[choice->count++] = place;
    choice->positions[place] = (uint8_t)choice->count;
}

static void choose_host(struct choice *choice, const struct roce_address *address)
{
    const struct roce_host_view *host = roce_fabric_host(choice->fabric, address);
    if (host)
        choose(choice, place_of_host(choice->fabric, host));
}

static void choose_suspects(struct choice *choice)
{
    const struct roce_fabric *fabric = choice->fabric;

    for (size_t i = 0; i < fabric->cause_count && choice->count < DRAWN_PLACES / 4; i++) {
        const struct roce_cause *cause = &fabric->causes[i];
        if (cause->has_host)
            choose_host(choice, &cause->host);
        for (uint32_t j = 0; j < cause->point_count; j++)
            choose(choice, cause->points[j]);
        if (cause->connection_total) {
            choose_host(choice, &cause->example.source);
            choose_host(choice, &cause->example.destination);
        }
    }
    for (uint32_t i = 0; i < fabric->point_count && choice->count < DRAWN_PLACES / 2; i++)
        if (fabric->points[i].pause_cause >= 0)
            choose(choice, i);
}

static void choose_neighbours(struct choice *choice, uint32_t place)
{
    const struct roce_fabric *fabric = choice->fabric;

    for (const struct roce_hop *it = fabric->hops;
         it < ROCE_END(fabric->hops, fabric->hop_count) && choice->count < DRAWN_PLACES; it++) {
        if (place_number(fabric, it->from) == place)
            choose(choice, place_number(fabric, it->to));
        else if (place_number(fabric, it->to) == place)
            choose(choice, place_number(fabric, it->from));
    }
}

/* Outward from the suspects, and on with any other place when nothing more is within reach. */
static void choose_places(struct choice *choice)
{
    const struct roce_fabric *fabric = choice->fabric;
    size_t visited = 0;

    choose_suspects(choice);
    for (uint32_t next = 0; next < fabric->point_count + fabric->host_count; next++) {
        for (; visited < choice->count; visited++)
            choose_neighbours(choice, choice->places[visited]);
        choose(choice, next < fabric->point_count
                           ? next
                           : place_of_host(fabric, &fabric->hosts[next - fabric->point_count]));
    }
}

static void write_place(struct roce_printer *printer, const struct roce_fabric *fabric,
                        uint32_t place)
{
    const struct roce_point_view *point =
        place < fabric->point_count ? &fabric->points[place] : NULL;

    roce_json_object(printer, NULL);
    roce_json_known(printer, "point", point ? (int64_t)place : ROCE_UNKNOWN);
    if (point) {
        roce_json_address(printer, "host", point->has_host ? &point->host : NULL);
        roce_json_uint(printer, "xoff", point->xoff);
    } else {
        roce_json_address(printer, "host", &fabric->hosts[place - fabric->point_count].address);
        roce_json_uint(printer, "xoff", fabric->hosts[place - fabric->point_count].xoff_sent);
    }
    roce_json_known(printer, "pause_cause", point ? point->pause_cause : ROCE_UNKNOWN);
    roce_json_end_object(printer);
}

/* Six numbers each: from, to, flows, packets, losses and the delay. */
static void write_hops(struct roce_printer *printer, const struct choice *choice)
{
    const struct roce_fabric *fabric = choice->fabric;

    roce_json_array(printer, "hops");
    for (const struct roce_hop *it = fabric->hops; it < ROCE_END(fabric->hops, fabric->hop_count);
         it++) {
        unsigned from = choice->positions[place_number(fabric, it->from)];
        unsigned to = choice->positions[place_number(fabric, it->to)];
        if (!from || !to)
            continue;
        roce_json_uint(printer, NULL, from - 1);
        roce_json_uint(printer, NULL, to - 1);
        roce_json_uint(printer, NULL, it->flows);
        roce_json_uint(printer, NULL, it->packets);
        roce_json_uint(printer, NULL, it->losses);
        roce_json_known(printer, NULL, it->delay_ns);
    }
    roce_json_end_array(printer);
}

static size_t count_places(const struct roce_fabric *fabric)
{
    size_t count = fabric->point_count;
    for (size_t i = 0; i < fabric->host_count; i++)
        count += fabric->hosts[i].point == ROCE_NO_POINT;
    return count;
}

static void write_graph(struct roce_printer *printer, const struct roce_fabric *fabric)
{
    struct choice choice = {fabric,
                            .positions = calloc(fabric->point_count + fabric->host_count, 1)};
    if (!choice.positions) {
        printer->error = ENOMEM;
        return;
    }
    choose_places(&choice);
    roce_json_uint(printer, "place_total", count_places(fabric));
    roce_json_array(printer, "places");
    for (size_t i = 0; i < choice.count; i++)
        write_place(printer, fabric, choice.places[i]);
    roce_json_end_array(printer);
    write_hops(printer, &choice);
    free(choice.positions);
}

/* What the JSON report's causes lack, in their order. */
static void write_causes(struct roce_printer *printer, const struct roce_report *report)
{
    const struct roce_fabric *fabric = report->fabric;

    roce_json_array(printer, "causes");
    for (size_t i = 0; i < ROCE_MIN(fabric->cause_count, HTML_CAUSES); i++) {
        const struct roce_cause *cause = &fabric->causes[i];
        if (!roce_scope_has_cause(&report->scope, cause))
            continue;
        roce_json_object(printer, NULL);
        roce_json_uint(printer, "index", i);
        roce_json_string(printer, "place", roce_cause_place(fabric, cause).text);
        roce_json_string(printer, "cost_text", roce_cause_cost(cause).text);
        roce_json_bool(printer, "between", cause->evidence.between);
        if (roce_cause_is_of_job(cause)) {
            roce_json_uint(printer, "job", cause->job.index + 1);
            roce_json_uint(printer, "operation", cause->job.operation + 1);
            roce_json_bool(printer, "has_entered", cause->job.has_entered);
        }
        roce_json_array(printer, "point_indices");
        for (uint32_t j = 0; j < cause->point_count; j++)
            roce_json_uint(printer, NULL, cause->points[j]);
        roce_json_end_array(printer);
        roce_json_end_object(printer);
    }
    roce_json_end_array(printer);
}

void roce_html_fabric(struct roce_printer *printer, const struct roce_report *report)
{
    if (!report->fabric) {
        roce_json_null(printer, "fabric");
        return;
    }
    roce_json_object(printer, "fabric");
    roce_json_uint(printer, "cause_total", report->fabric->cause_count);
    roce_json_uint(printer, "host_total", report->fabric->host_count);
    write_causes(printer, report);
    write_graph(printer, report->fabric);
    roce_json_end_object(printer);
}
