/* The stages, in their order. */
#include "ports.h"

struct whole {
    struct roce_fabric fabric;
    struct roce_snapshot *merged; /* NULL with one point */
};

static void open_sites(struct model *model, const struct roce_point *points)
{
    struct roce_fabric *fabric = model->fabric;

    fabric->points = model_allocate(model, model->site_count, sizeof *fabric->points);
    model->sites = model_allocate(model, model->site_count, sizeof *model->sites);
    model->out_of_memory |= !table_init(&model->host_index);
    for (uint32_t i = 0; i < model->site_count && !model->out_of_memory; i++) {
        fabric->points[fabric->point_count++] =
            (struct roce_point_view){.point = &points[i], .reference = i};
        model->sites[i] =
            (struct site){.view = &fabric->points[i], .snapshot = points[i].snapshot, .host = NONE};
    }
}

static void open_nics(struct model *model, const struct roce_nic *nics, size_t count)
{
    struct roce_fabric *fabric = model->fabric;

    fabric->nics = model_allocate(model, count, sizeof *fabric->nics);
    for (; fabric->nics && fabric->nic_count < count; fabric->nic_count++)
        fabric->nics[fabric->nic_count].nic = &nics[fabric->nic_count];
}

static int by_address(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct roce_address));
}

/* Hops name hosts by their place in the sorted list, so this comes before them. */
static void list_hosts(struct model *model)
{
    struct roce_fabric *fabric = model->fabric;

    _Static_assert(offsetof(struct roce_host_view, address) == 0, "by_address() takes either");
    fabric->hosts = model_allocate(model, model->hosts.count, sizeof *fabric->hosts);
    if (!fabric->hosts)
        return;
    FOR_EACH(const struct host, host, model->hosts)
        fabric->hosts[fabric->host_count++] = host->view;
    qsort(fabric->hosts, fabric->host_count, sizeof *fabric->hosts, by_address);
}

const struct roce_host_view *roce_fabric_host(const struct roce_fabric *fabric,
                                              const struct roce_address *address)
{
    return bsearch(address, fabric->hosts, fabric->host_count, sizeof *fabric->hosts, by_address);
}

static void close_model(struct model *model)
{
    for (size_t i = 0; model->sites && i < model->site_count; i++) {
        free(model->sites[i].pausers);
        free(model->sites[i].visits);
    }
    free(model->sites);
    free(model->hosts.items);
    table_destroy(&model->host_index);
    free(model->visits.items);
    free(model->flows.items);
    free(model->lists);
    free(model->losses.items);
    free(model->causes.items);
    free(model->scratch.items);
}

struct roce_fabric *roce_fabric_new(const struct roce_point *points, size_t count)
{
    return roce_fabric_with_nics(points, count, NULL, 0, (roce_finding_set){0});
}

struct roce_fabric *roce_fabric_with_nics(const struct roce_point *points, size_t count,
                                          const struct roce_nic *nics, size_t nic_count,
                                          roce_finding_set ignored)
{
    static const struct {
        void (*run)(struct model *model);
        bool needs_several;
    } stages[] = {
        {gather_visits, false}, {tie_nics_by_address, false},
        {sort_visits, true},    {fit_clocks, true},
        {trace_flows, false},   {merge_points, true},
        {measure, false},       {set_nics_beside_capture, false},
        {list_ports, false},    {find_causes, false},
        {list_hosts, false},    {list_hops, false},
    };
    struct whole *whole = calloc(1, sizeof *whole);

    if (!whole)
        return NULL;
    struct model model = {.fabric = &whole->fabric,
                          .snapshot = count ? points->snapshot : NULL,
                          .ignored = ignored,
                          .site_count = count};
    open_sites(&model, points);
    open_nics(&model, nics, nic_count);
    for (size_t i = 0; i < ROCE_COUNT(stages) && !model.out_of_memory; i++) {
        if (count != 1 || !stages[i].needs_several)
            stages[i].run(&model);
    }
    whole->merged = model.merged;
    whole->fabric.snapshot = model.snapshot;
    close_model(&model);
    if (model.out_of_memory)
        roce_fabric_free(&whole->fabric);
    return model.out_of_memory ? NULL : &whole->fabric;
}

void roce_fabric_free(struct roce_fabric *fabric)
{
    if (!fabric)
        return;
    roce_snapshot_free(((struct whole *)fabric)->merged);
    free((void *)fabric->end_points);
    free(fabric->points);
    free(fabric->hosts);
    free(fabric->nics);
    free(fabric->hops);
    free(fabric->ports);
    free(fabric->crossings);
    free(fabric->causes);
    free_jobs(fabric);
    free(fabric);
}
