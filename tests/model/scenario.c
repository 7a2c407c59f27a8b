#include "scenario.h"

#include <inttypes.h>

#include "base/macros.h"
#include "seeded/random.h"

static const struct style styles[] = {
    {.name = "Soft-RoCE"},
    {.name = "hardware", .hardware = true},
    {.name = "hardware with coalesced ACKs and CNPs on NAKs",
     .hardware = true,
     .coalesces = true,
     .cnp_with_nak = true},
    {"hardware with selective repeat", SELECTIVE_REPEAT, .hardware = true, .coalesces = true},
    {"hardware with out-of-order placement", PLACE_ANYWHERE, .hardware = true, .coalesces = true},
};

static const struct style adaptive_styles[] = {
    {.name = "adaptive retransmission", .hardware = true, .coalesces = true, .backs_off = true},
    {.name = "CNPs paced for each port", .hardware = true, .paces_cnps = true},
    {"one WRITE for each packet, and one MSN for them all", PLACE_ANYWHERE, .hardware = true,
     .coalesces = true, .slices_writes = true},
    {"one WRITE and one MSN for each packet", PLACE_ANYWHERE, .hardware = true, .coalesces = true,
     .slices_writes = true, .counts_slices = true},
};

static const struct fault faults[] = {
    {"none", 5, .readiness = ALWAYS_READY},
    {"lost requests", 3, .loses = CLASS_REQUEST},
    {"lost ACKs", 1, .loses = CLASS_ACK},
    {"lost requests and NAKs", 1, .loses = CLASS_REQUEST | CLASS_NAK},
    {"lost replies", 2, .loses = CLASS_REPLY},
    {"late requests", 2, .delays = CLASS_REQUEST},
    {"late responses", 1, .delays = CLASS_RESPONSES},
    {"duplication", 1, .duplicates = CLASS_ALL},
    {"receiver late", 2, .readiness = SOMETIMES_LATE},
    {"receiver never ready", 1, .readiness = NEVER_READY},
    {"outage", 2, .swallows = CLASS_ALL, .hole = HOLE_FOR_A_WHILE},
    {"outage for responses", 1, .swallows = CLASS_RESPONSES, .hole = HOLE_FOR_A_WHILE},
    {"no path", 1, .swallows = CLASS_ALL, .hole = HOLE_FROM_THE_START},
    {"path dies", 1, .swallows = CLASS_ALL, .hole = HOLE_FOR_GOOD},
    {"path dies for responses", 1, .swallows = CLASS_RESPONSES, .hole = HOLE_FOR_GOOD},
    {"MTU black hole", 1, .swallows = CLASS_ALL, .hole = HOLE_FOR_LARGE_PACKETS},
    {"any loss", 2, .loses = CLASS_ALL, .both_sides = true},
    {"everything", 2, .loses = CLASS_ALL, .delays = CLASS_ALL, .duplicates = CLASS_ALL,
     .readiness = SOMETIMES_LATE, .both_sides = true},
};

static const struct fault *draw_fault(uint64_t *random)
{
    unsigned total = 0;
    for (size_t i = 0; i < ROCE_COUNT(faults); i++)
        total += faults[i].weight;
    const struct fault *fault = faults;
    for (unsigned left = random_below(random, total); left >= fault->weight; fault++)
        left -= fault->weight;
    return fault;
}

static bool one_in(uint64_t *random, uint32_t count)
{
    return random_below(random, count) == 0;
}

static const struct style *draw_style(uint64_t seed, uint64_t *random)
{
    if (seed > SERIES_SEEDS)
        return &adaptive_styles[random_below(random, ROCE_COUNT(adaptive_styles))];
    return one_in(random, 4) ? styles : &styles[random_below(random, ROCE_COUNT(styles))];
}

/* As measured on a ConnectX-6, or with a profile whose first wait is under 500 us. */
static void draw_backoff(struct scenario *scenario, uint64_t *random)
{
    scenario->timeout_ns = one_in(random, 3) ? 250000 + random_below(random, 250000)
                                             : 12000000 + random_below(random, 60000000);
    scenario->longest_timeout_ns = INT64_C(2) * 4096 << (16 + random_below(random, 7));
    scenario->retry_count = 11 + random_below(random, 6);
}

static void draw_timing(struct scenario *scenario, uint64_t *random)
{
    bool hardware = scenario->style->hardware;
    uint32_t far_ns = hardware ? 3000 : 100000;
    unsigned near_side = random_below(random, 2);
    scenario->side_ns[near_side] = far_ns / 20;
    scenario->side_ns[!near_side] = far_ns + random_below(random, far_ns);
    scenario->spacing_ns = far_ns / 30 + random_below(random, far_ns / 10);
    /* From 1 ms to 67 ms, or from 17 ms to 537 ms. */
    scenario->timeout_ns =
        INT64_C(4096) << (hardware ? 8 + random_below(random, 7) : 12 + random_below(random, 6));
    scenario->longest_timeout_ns = scenario->timeout_ns;
    scenario->retry_count = RETRY_COUNT;
    if (scenario->style->backs_off)
        draw_backoff(scenario, random);
    if (scenario->style->paces_cnps) {
        scenario->mark_percent = 1 + random_below(random, 50);
        scenario->cnp_interval_ns = 4000 + random_below(random, 46000);
    }
}

static void draw_traffic(struct scenario *scenario, uint64_t *random)
{
    scenario->qps = one_in(random, 2) ? 1 : 2 + random_below(random, MAX_QPS - 1);
    scenario->messages = 4 + random_below(random, 28);
    scenario->both_ways = one_in(random, 3);
    scenario->psns = random_below(random, PSN_START_COUNT);
    scenario->ports = random_below(random, PORT_STYLE_COUNT);
    scenario->mtu = SMALL_MTU << random_below(random, 5);
    if (scenario->fault->hole == HOLE_FOR_LARGE_PACKETS)
        scenario->mtu = ROCE_MAX(scenario->mtu, 4 * SMALL_MTU);
    scenario->window = one_in(random, 2) ? 32 : 128;
    scenario->constant_ip_id = scenario->style->hardware && !one_in(random, 4);
}

static void draw_capture(struct scenario *scenario, uint64_t *random)
{
    scenario->capture_drop_percent = one_in(random, 4) ? 1 + random_below(random, 20) : 0;
    scenario->mirror_duplicates = one_in(random, 7);
    scenario->starts_mid_flow = one_in(random, 6);
    scenario->lingers = scenario->seed % 4 < 2;
    scenario->cut = one_in(random, 3);
    scenario->batched = one_in(random, 2);
}

struct scenario scenario_from_seed(uint64_t seed)
{
    struct scenario scenario = {.seed = seed, .random = seed};
    uint64_t *random = &scenario.random;
    scenario.style = draw_style(seed, random);
    scenario.fault = draw_fault(random);
    scenario.faulty_side = random_below(random, 2);
    scenario.fault_percent = 1 + random_below(random, 8);
    draw_timing(&scenario, random);
    draw_traffic(&scenario, random);
    draw_capture(&scenario, random);
    scenario.hole_after = random_below(random, 2 * scenario.qps * scenario.messages);
    return scenario;
}

void scenario_print(const struct scenario *s, FILE *to)
{
    static const char *const psns[] = {"far apart", "about to wrap", "all from 0"};
    static const char *const ports[] = {"Linux's", "random", "own-QP", "constant"};
    static const char *const sides[] = {"side 0", "side 1", "both sides"};

    fprintf(to, "    %s; fault: %s (%s, %u%%)\n", s->style->name, s->fault->name,
            sides[s->fault->both_sides ? 2 : s->faulty_side], s->fault_percent);
    fprintf(to, "    %u QPs of %u messages %s; PSNs %s; %s ports; MTU %u; %s IP ID\n", s->qps,
            s->messages, s->both_ways ? "each way" : "from host 0", psns[s->psns], ports[s->ports],
            s->mtu, s->constant_ip_id ? "constant" : "varying");
    fprintf(to, "    sides of %" PRId64 " and %" PRId64 " ns; timeout %" PRId64 " ns; ",
            s->side_ns[0], s->side_ns[1], s->timeout_ns);
    fprintf(to, "capture drops %u%%%s%s%s%s%s\n", s->capture_drop_percent,
            s->mirror_duplicates ? ", duplicates" : "",
            s->starts_mid_flow ? ", starts mid-flow" : "", s->lingers ? ", lingers" : "",
            s->cut ? ", cuts" : "", s->batched ? "; fed in batches" : "");
}
