/* Which of a machine's RDMA devices, interfaces and addresses are one adapter. */
#include "base/end.h"
#include "book.h"

/* One device of a machine, in all its dumps. */
struct port {
    struct device **devices;
    size_t count;
    const char *name;
    const char *interface;
    enum layer layer;
    bool has_readings;
    bool has_counted; /* any reading is not 0 */
    bool is_taken;
};

struct assembly {
    struct roce_dumps *book;
    const struct machine *machine;
    size_t count;
    struct port ports[MOST_DUMP_DEVICES];
};

static uint32_t machine_of(const struct roce_dumps *book, const struct device *device)
{
    return AT(dump, book->dumps, device->dump)->machine;
}

static int by_port(const void *left, const void *right, void *book)
{
    const struct device *a = *(struct device *const *)left;
    const struct device *b = *(struct device *const *)right;

    if (machine_of(book, a) != machine_of(book, b))
        return ROCE_ORDER(machine_of(book, a), machine_of(book, b));
    if (a->layer != b->layer)
        return ROCE_ORDER(a->layer, b->layer);
    return strcmp(a->name, b->name) ? strverscmp(a->name, b->name) : ROCE_ORDER(a->dump, b->dump);
}

static void add_to_port(struct roce_dumps *book, struct port *port, const struct device *device)
{
    port->count++;
    port->interface = *port->interface ? port->interface : device->interface;
    port->has_readings |= device->reading_count > 0;
    FOR_CHAIN(reading, it, book->readings, device->last_reading)
        port->has_counted |= it->value > 0;
}

static void list_ports(struct assembly *assembly, struct device **devices, size_t count)
{
    struct port *port = NULL;

    for (size_t i = 0; i < count; i++) {
        const struct device *device = devices[i];

        if (!port || port->layer != device->layer || strcmp(port->name, device->name) != 0) {
            assembly->book->left_out |= assembly->count == MOST_DUMP_DEVICES;
            if (assembly->count == MOST_DUMP_DEVICES)
                return;
            port = &assembly->ports[assembly->count++];
            *port = (struct port){devices + i, 0, device->name, "", .layer = device->layer};
        }
        add_to_port(assembly->book, port, device);
    }
}

static size_t count_ports(const struct assembly *assembly, enum layer layer, bool only_used)
{
    size_t count = 0;

    for (const struct port *it = assembly->ports; it < ROCE_END(assembly->ports, assembly->count);
         it++)
        count +=
            it->layer == layer && !it->is_taken && (only_used ? it->has_counted : it->has_readings);
    return count;
}

/* One dump may have been pasted with the command that names its device, and another without. */
static void join_unnamed(struct assembly *assembly)
{
    for (size_t i = 1; i < assembly->count; i++) {
        struct port *named = &assembly->ports[i];
        struct port *it = named - 1;

        if (*it->name || named->layer != it->layer || *named->name == '#' || !it->has_readings ||
            !named->has_readings || count_ports(assembly, it->layer, false) != 2 ||
            (it->count > 1 && named->count > 1) || it->devices[0]->dump == named->devices[0]->dump)
            continue;
        named->devices = it->devices;
        named->count += it->count;
        named->has_counted |= it->has_counted;
        it->is_taken = true;
    }
}

/* The second port of a card often has no cable, and would only leave in doubt whose address it is.
 */
static void drop_idle(struct assembly *assembly)
{
    const bool has_used = count_ports(assembly, LAYER_RDMA, true) > 0;

    for (struct port *it = assembly->ports; it < ROCE_END(assembly->ports, assembly->count); it++)
        it->is_taken |= has_used && it->layer == LAYER_RDMA && !it->has_counted && !*it->interface;
}

static void list_addresses(const struct assembly *assembly, struct roce_nic *nic, bool only_own)
{
    struct roce_dumps *book = assembly->book;
    const uint32_t dump = assembly->machine->addressed;

    FOR_CHAIN(address, it, book->addresses,
              dump == NONE ? NONE : AT(dump, book->dumps, dump)->last_address) {
        bool is_wanted = !only_own || (*it->owner && (strcmp(it->owner, nic->device) == 0 ||
                                                      strcmp(it->owner, nic->interface) == 0));

        for (uint32_t i = 0; i < nic->address_count; i++)
            is_wanted &= !roce_address_equal(&nic->addresses[i], &it->address);
        if (!is_wanted)
            continue;
        /* The chain runs backwards. */
        memmove(nic->addresses + 1, nic->addresses, sizeof nic->addresses - sizeof it->address);
        nic->addresses[0] = it->address;
        nic->address_count = ROCE_MIN(nic->address_count + 1, ROCE_NIC_ADDRESSES);
    }
}

static void find_addresses(const struct assembly *assembly, struct roce_nic *nic)
{
    list_addresses(assembly, nic, true);
    nic->owns_addresses = nic->address_count > 0;
    if (!nic->address_count && !nic->has_siblings)
        list_addresses(assembly, nic, false);
    if (!nic->address_count && !nic->has_siblings &&
        (roce_address_parse(nic->name, nic->addresses) ||
         roce_address_parse(nic->hostname, nic->addresses)))
        nic->address_count = 1;
}

static void add_nic(const struct assembly *assembly, struct port *rdma, struct port *ethernet)
{
    struct roce_dumps *book = assembly->book;
    struct port *const ports[] = {rdma, ethernet};
    struct roce_nic nic = {.priority = ROCE_UNKNOWN};

    copy_name(nic.name, AT(origin, book->origins, assembly->machine->origin)->name);
    copy_name(nic.hostname, assembly->machine->hostname);
    copy_name(nic.device, rdma ? rdma->name : "");
    copy_name(nic.interface, ethernet && *ethernet->name ? ethernet->name
                             : rdma                      ? rdma->interface
                                                         : "");
    for (size_t event = 0; event < ROCE_NIC_EVENT_COUNT; event++)
        nic.counts[event] = nic.totals[event] = ROCE_UNKNOWN;
    for (size_t i = 0; i < ROCE_COUNT(ports); i++) {
        if (ports[i]) {
            add_differences(book, ports[i]->devices, ports[i]->count, &nic);
            ports[i]->is_taken = true;
        }
    }
    if (nic.dumps)
        book_add(book, &book->nics, &nic, sizeof nic);
}

/* The interface that the dumps name for it, or else the only one of the only device. */
static struct port *interface_of(struct assembly *assembly, const struct port *rdma, bool is_lone)
{
    for (struct port *it = assembly->ports; it < ROCE_END(assembly->ports, assembly->count); it++) {
        if (it->layer != LAYER_ETHERNET || it->is_taken)
            continue;
        if (*rdma->interface && *it->name ? strcmp(it->name, rdma->interface) == 0
                                          : is_lone && it->has_readings)
            return it;
    }
    return NULL;
}

static void add_machine(struct roce_dumps *book, struct device **devices, size_t count)
{
    struct assembly assembly = {book,
                                .machine = AT(machine, book->machines, machine_of(book, *devices))};
    const size_t first = book->nics.count;

    list_ports(&assembly, devices, count);
    join_unnamed(&assembly);
    drop_idle(&assembly);

    const bool is_lone = count_ports(&assembly, LAYER_RDMA, false) == 1 &&
                         count_ports(&assembly, LAYER_ETHERNET, false) == 1;

    for (struct port *it = assembly.ports; it < ROCE_END(assembly.ports, assembly.count); it++) {
        if (it->is_taken)
            continue;
        if (it->layer == LAYER_RDMA)
            add_nic(&assembly, it, interface_of(&assembly, it, is_lone && it->has_readings));
        else
            add_nic(&assembly, NULL, it);
    }
    for (size_t i = first; i < book->nics.count; i++) {
        AT(roce_nic, book->nics, i)->has_siblings = book->nics.count - first > 1;
        find_addresses(&assembly, AT(roce_nic, book->nics, i));
    }
}

/* The order of the files must not show in the result. */
static int by_address(const void *left, const void *right)
{
    const struct roce_nic *a = left;
    const struct roce_nic *b = right;
    int order = ROCE_ORDER(!a->address_count, !b->address_count);

    if (!order && a->address_count)
        order = memcmp(a->addresses, b->addresses, sizeof *a->addresses);
    order = order ? order : strverscmp(a->hostname, b->hostname);
    order = order ? order : strverscmp(a->name, b->name);
    order = order ? order : strverscmp(a->device, b->device);
    return order ? order : strverscmp(a->interface, b->interface);
}

bool roce_dumps_left_out(const struct roce_dumps *book)
{
    return book->left_out;
}

bool roce_dumps_conclude(struct roce_dumps *book, const struct roce_nic **nics, size_t *count)
{
    const size_t total = book->devices.count;
    struct device **devices = calloc(total + 1, sizeof(struct device *));

    if (!devices)
        return false;
    find_machines(book);
    for (size_t i = 0; i < total; i++)
        devices[i] = AT(device, book->devices, i);
    qsort_r(devices, total, sizeof(struct device *), by_port, book);
    for (size_t first = 0, end = 0; first < total; first = end) {
        const uint32_t machine = machine_of(book, devices[first]);

        while (end < total && machine_of(book, devices[end]) == machine)
            end++;
        if (machine != NONE)
            add_machine(book, devices + first, end - first);
    }
    free(devices);
    roce_array_sort(&book->nics, sizeof(struct roce_nic), by_address);
    *nics = book->nics.items;
    *count = book->nics.count;
    return !book->out_of_memory;
}
