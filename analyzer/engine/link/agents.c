#include "link/agents.h"

#include "base/array.h"
#include "engine/caps.h"
#include "engine/sequence.h"
#include "engine/thresholds.h"
#include "store/hash.h"

#define ECN_BITS 3

/* Both tables' entries begin with this. */
struct agent_key {
    struct roce_address address;
    uint32_t number; /* of the sub-agent, or the ifIndex */
};

struct sender {
    struct agent_key key;
    bool has_sent;
    uint32_t sequence; /* the highest */
    uint64_t seen;     /* a bit for it, and for each of those just before */
    uint32_t missing;  /* that may yet arrive late */
    uint32_t uptime_ms;
};

struct port {
    struct agent_key key;
    struct roce_port_row row;
    struct roce_port_traffic traffic[ROCE_PORT_SIDES][ROCE_PORT_SIDES];
    bool has_counters;
    uint32_t sequence; /* these four are of its last counter sample */
    uint32_t uptime_ms;
    int64_t time_ns;
    int64_t counters[ROCE_PORT_COUNTER_COUNT];
};

bool agents_init(struct agents *agents, uint64_t seed)
{
    agents->seed = seed;
    agents->senders.object_size = sizeof(struct sender);
    agents->ports.object_size = sizeof(struct port);
    return table_init(&agents->sender_index) && table_init(&agents->port_index);
}

void agents_destroy(struct agents *agents)
{
    slab_destroy(&agents->senders);
    slab_destroy(&agents->ports);
    table_destroy(&agents->sender_index);
    table_destroy(&agents->port_index);
}

/* Finds or creates. NULL beyond the cap, or if memory is short. */
static void *entry_of(struct agents *agents, struct slab *slab, struct table *index,
                      struct agent_key key)
{
    uint32_t hash = (uint32_t)hash_add(hash_address(agents->seed, &key.address), key.number);
    uint32_t slot;

    for (struct table_cursor at = table_seek(hash); table_next(index, &at);) {
        if (!memcmp(slab_at(slab, at.slot), &key, sizeof key))
            return slab_at(slab, at.slot);
    }
    if (slab->used == SFLOW_ENTRIES) {
        agents->over_limit++;
        return NULL;
    }
    struct agent_key *entry = slab_take(slab, &slot);
    agents->out_of_memory |= !entry || !table_insert(index, hash, slot);
    if (entry)
        *entry = key;
    return entry;
}

/* Returns whether the datagram is new. One that is far from the last follows a restart. */
static bool follow_sequence(struct agents *agents, struct sender *sender,
                            const struct roce_sflow *datagram)
{
    uint32_t ahead = datagram->sequence - sender->sequence;
    uint32_t behind = -ahead;
    bool is_same_run =
        sender->has_sent && datagram->uptime_ms - sender->uptime_ms + SFLOW_LATE_MS <= INT32_MAX;

    /* One with a number that has been seen, and a later time, is from an agent that began again. */
    if (is_same_run && behind < 64 && sender->uptime_ms - datagram->uptime_ms <= SFLOW_LATE_MS) {
        bool is_new = !(sender->seen >> behind & 1);
        bool was_missing = is_new && sender->missing;

        sender->seen |= UINT64_C(1) << behind;
        sender->missing -= was_missing;
        agents->counts.lost_datagrams -= was_missing;
        return is_new;
    }
    bool follows = is_same_run && ahead && ahead < SFLOW_LONGEST_GAP;
    agents->counts.lost_datagrams += follows ? ahead - 1 : 0;
    *sender = (struct sender){sender->key,
                              true,
                              datagram->sequence,
                              follows && ahead < 64 ? sender->seen << ahead | 1 : 1,
                              follows ? sender->missing + ahead - 1 : 0,
                              datagram->uptime_ms};
    return true;
}

bool agents_on_datagram(struct agents *agents, const struct roce_sflow *datagram)
{
    struct sender *sender = datagram->has_header
                                ? entry_of(agents, &agents->senders, &agents->sender_index,
                                           (struct agent_key){datagram->agent, datagram->sub_agent})
                                : NULL;
    bool is_new = !sender || follow_sequence(agents, sender, datagram);

    agents->counts.agents = agents->senders.used;
    agents->counts.datagrams++;
    agents->counts.repeated_datagrams += !is_new;
    return is_new;
}

static struct port *port_of(struct agents *agents, const struct roce_sflow *datagram,
                            uint32_t index)
{
    struct port *port = index ? entry_of(agents, &agents->ports, &agents->port_index,
                                         (struct agent_key){datagram->agent, index})
                              : NULL;

    if (!port || port->row.index)
        return port;
    port->row = (struct roce_port_row){datagram->agent, index, .speed = ROCE_UNKNOWN};
    for (unsigned i = 0; i < ROCE_PORT_COUNTER_COUNT; i++)
        port->row.counters[i] = port->counters[i] = ROCE_UNKNOWN;
    return port;
}

/* A 32-bit counter wraps. One that falls by less than half its range has been cleared. */
static int64_t rise_of(enum roce_port_counter counter, int64_t before, int64_t after)
{
    bool wraps = counter > ROCE_PORT_OUT_OCTETS && before - after > INT32_MAX;

    return after >= before ? after - before : wraps ? (uint32_t)(after - before) : 0;
}

static void follow_counters(struct port *port, const struct roce_sflow *datagram,
                            const struct roce_sflow_sample *sample)
{
    struct roce_port_row *row = &port->row;
    bool goes_back = port->has_counters && (int32_t)(sample->sequence - port->sequence) <= 0;
    bool continues = port->has_counters && !goes_back;

    /* It was overtaken. Otherwise, one that goes back follows a restart. */
    if (goes_back && port->uptime_ms - datagram->uptime_ms <= SFLOW_LATE_MS)
        return;
    for (unsigned i = 0; i < ROCE_PORT_COUNTER_COUNT; i++) {
        if (continues && sample->counters[i] >= 0 && port->counters[i] >= 0) {
            row->counters[i] = ROCE_MAX(row->counters[i], 0);
            add_time(&row->counters[i],
                     ROCE_MIN(rise_of(i, port->counters[i], sample->counters[i]), ROCE_TIME_MAX));
        }
        if (!continues || sample->counters[i] >= 0)
            port->counters[i] = sample->counters[i];
    }
    if (continues)
        add_time(&row->counted_ns, elapsed(port->time_ns, sample->frame.time_ns));
    port->has_counters = true;
    port->sequence = sample->sequence;
    port->uptime_ms = datagram->uptime_ms;
    port->time_ns = sample->frame.time_ns;
}

static void on_counters(struct agents *agents, const struct roce_sflow *datagram,
                        const struct roce_sflow_sample *sample)
{
    bool is_of_port =
        sample->input || sample->name.size || sample->counters[ROCE_PORT_PFC_REQUESTS] >= 0;
    struct port *port =
        is_of_port ? port_of(agents, datagram, sample->input ? sample->input : sample->source)
                   : NULL;

    agents->counts.counter_samples++;
    if (!port)
        return;
    if (sample->name.size) {
        memset(port->row.name, 0, sizeof port->row.name);
        memcpy(port->row.name, sample->name.bytes,
               ROCE_MIN(sample->name.size, sizeof port->row.name - 1));
    }
    if (sample->speed > 0)
        port->row.speed = ROCE_MIN(sample->speed, INT64_MAX / 100);
    follow_counters(port, datagram, sample);
}

void traffic_add(struct roce_port_traffic by_side[ROCE_PORT_SIDES],
                 const struct roce_sflow_sample *sample, const struct roce_packet *packet)
{
    struct roce_port_traffic *traffic = &by_side[side_sampled_at(sample)];

    traffic->samples++;
    traffic->marked_samples += (packet->traffic_class & ECN_BITS) == ECN_BITS;
    traffic->packets += sample->rate;
    traffic->wire_bytes += (uint64_t)sample->rate * packet->length;
}

struct roce_port_traffic traffic_of_sides(const struct roce_port_traffic by_side[ROCE_PORT_SIDES])
{
    return by_side[by_side[ROCE_PORT_OUT].packets > by_side[ROCE_PORT_IN].packets];
}

static void gauge_add(struct roce_gauge *gauge, int64_t value)
{
    if (value >= 0)
        *gauge = (struct roce_gauge){gauge->samples + 1, gauge->sum + (uint64_t)value,
                                     ROCE_MAX(gauge->most, (uint64_t)value)};
}

static void on_flow(struct agents *agents, const struct roce_sflow *datagram,
                    const struct roce_sflow_sample *sample, const struct roce_packet *rdma)
{
    struct port *ports[] = {port_of(agents, datagram, sample->input),
                            port_of(agents, datagram, sample->output)};

    agents->counts.rdma_samples++;
    sighting_add(&agents->rdma_samples, 1, sample->frame.number, sample->frame.time_ns);
    agents->least_rate =
        ROCE_MIN(agents->most_rate ? agents->least_rate : UINT32_MAX, sample->rate);
    agents->most_rate = ROCE_MAX(agents->most_rate, sample->rate);
    for (unsigned side = 0; side < ROCE_PORT_SIDES; side++) {
        if (ports[side])
            traffic_add(ports[side]->traffic[side], sample, rdma);
    }
    if (ports[side_sampled_at(sample)])
        ports[side_sampled_at(sample)]->row.sample_rate = sample->rate;
    if (ports[ROCE_PORT_OUT]) {
        gauge_add(&ports[ROCE_PORT_OUT]->row.queue_bytes, sample->queue_bytes);
        gauge_add(&ports[ROCE_PORT_OUT]->row.transit_ns, sample->transit_ns);
    }
}

void agents_on_sample(struct agents *agents, const struct roce_sflow *datagram,
                      const struct roce_sflow_sample *sample, const struct roce_packet *rdma)
{
    if (sample->kind == ROCE_SFLOW_COUNTERS)
        on_counters(agents, datagram, sample);
    agents->counts.flow_samples += sample->kind == ROCE_SFLOW_FLOW;
    agents->has_rdma |= rdma != NULL;
    if (rdma && sample->rate)
        on_flow(agents, datagram, sample, rdma);
    if (sample->reason < 0)
        return;
    struct port *port = port_of(agents, datagram, sample->output ? sample->output : sample->input);
    agents->counts.drop_reports++;
    if (port)
        port->row.drop_reports++;
}

bool agents_list_ports(const struct agents *agents, struct roce_snapshot *snapshot)
{
    snapshot->ports = calloc(agents->ports.slots + 1, sizeof *snapshot->ports);
    for (uint32_t slot = 0; snapshot->ports && slot < agents->ports.slots; slot++) {
        const struct port *port = slab_at(&agents->ports, slot);
        struct roce_port_row *row = &snapshot->ports[snapshot->port_count++];

        *row = port->row;
        for (unsigned side = 0; side < ROCE_PORT_SIDES; side++)
            row->traffic[side] = traffic_of_sides(port->traffic[side]);
    }
    return snapshot->ports != NULL;
}
