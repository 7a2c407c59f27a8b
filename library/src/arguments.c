#include "arguments.h"

#include <sys/random.h>

#include "base/time.h"
#include "capture/reader.h"
#include "dissector/pause.h"
#include "errors.h"
#include "pipeline/threads.h"
#include "report/typed.h"

/* A larger size was never set, and reading that far could crash. */
#define MOST_STRUCT_BYTES 4096

#define LEAST_SPEED UINT64_C(1000000)
#define MOST_SPEED  UINT64_C(1000000000000000)
#define MOST_NS     ((uint64_t)ROCE_SECOND * 60 * 60 * 24 * 365)

/* A member added later must not land in padding that an old caller's size already covers. */
#define ENDS_WITH(type, member)                                                                    \
    _Static_assert(sizeof(type) == offsetof(type, member) + sizeof(uint64_t), "padding at the "    \
                                                                              "end")
ENDS_WITH(struct roce_analysis_options, threads);
ENDS_WITH(struct roce_raw_frame, drops);

static bool copy_sized(void *to, size_t known, const void *from, const char *type,
                       struct roce_error *error)
{
    const uint8_t *bytes = from;
    size_t size;

    memcpy(&size, from, sizeof size);
    if (size == 0 || size % sizeof size != 0 || size > MOST_STRUCT_BYTES)
        return set_error(error, ROCE_ERROR_USAGE, "size is %zu; set it to sizeof(struct %s)", size,
                         type);
    for (size_t at = known; at < size; at++)
        if (bytes[at])
            return set_error(error, ROCE_ERROR_USAGE,
                             "struct %s sets a member, at byte %zu, that librocescope " ROCE_VERSION
                             " does not know",
                             type, at);
    memset(to, 0, known);
    memcpy(to, from, ROCE_MIN(size, known));
    return true;
}

static bool take_ignored(const char *list, roce_finding_set *ignored, struct roce_error *error)
{
    while (list && *(list += strspn(list, ", "))) {
        char name[64];
        size_t length = strcspn(list, ", ");
        snprintf(name, sizeof name, "%.*s", (int)ROCE_MIN(length, sizeof name), list);
        roce_finding_set kinds = roce_parse_finding(name);
        if (!roce_findings_any(kinds))
            return set_error(error, ROCE_ERROR_USAGE, "ignore: no finding is called '%s'", name);
        roce_findings_merge(ignored, kinds);
        list += length;
    }
    return true;
}

static bool take_priorities(const int8_t *given, int8_t *priorities, struct roce_error *error)
{
    for (unsigned dscp = 0; given && dscp < ROCE_DSCP_COUNT; dscp++) {
        if (given[dscp] < ROCE_UNKNOWN || given[dscp] >= ROCE_PRIORITIES)
            return set_error(error, ROCE_ERROR_USAGE,
                             "dscp_to_prio[%u] is %d; expected a priority from 0 to 7, or -1", dscp,
                             given[dscp]);
        priorities[dscp] = given[dscp];
    }
    return true;
}

static bool take_ports(const uint16_t *ports, size_t count, struct roce_decode_options *decode,
                       struct roce_error *error)
{
    if (count > ROCE_MAX_EXTRA_PORTS)
        return set_error(error, ROCE_ERROR_USAGE, "udp_port_count is %zu; at most %d can be given",
                         count, ROCE_MAX_EXTRA_PORTS);
    for (size_t i = 0; i < count; i++) {
        if (!ports || ports[i] == 0)
            return set_error(error, ROCE_ERROR_USAGE, "udp_ports[%zu] is not a port", i);
        decode->extra_ports[decode->extra_port_count++] = ports[i];
    }
    return true;
}

static bool take_speed(uint64_t given, uint64_t *speed, struct roce_error *error)
{
    if (given && (given < LEAST_SPEED || given > MOST_SPEED))
        return set_error(error, ROCE_ERROR_USAGE,
                         "link_speed_bps: expected bits a second, from 10^6 to 10^15");
    *speed = given;
    return true;
}

static bool take_time(const char *name, uint64_t given, int64_t *ns, struct roce_error *error)
{
    if (given > MOST_NS)
        return set_error(error, ROCE_ERROR_USAGE, "%s: expected at most a year", name);
    if (given)
        *ns = (int64_t)given;
    return true;
}

static bool take_threads(uint64_t given, unsigned *threads, struct roce_error *error)
{
    if (given > ROCE_MAX_THREADS)
        return set_error(error, ROCE_ERROR_USAGE, "threads: expected at most %d", ROCE_MAX_THREADS);
    *threads = (unsigned)given;
    return true;
}

bool take_options(const struct roce_analysis_options *given, struct options *options,
                  struct roce_error *error)
{
    struct roce_analysis_options own = {0};
    struct roce_engine_options *engine = &options->engine;

    if (given && !copy_sized(&own, sizeof own, given, "roce_analysis_options", error))
        return false;
    *options = (struct options){.filter = own.filter, .decode.skip_crc = own.skip_crc != 0};
    roce_engine_default_options(engine);
    /* Traffic that knew the seed could make every connection collide in the engine's tables. */
    if (getrandom(&engine->hash_seed, sizeof engine->hash_seed, GRND_NONBLOCK) < 0)
        engine->hash_seed = (uint64_t)roce_wall_time();
    if (own.max_connections)
        engine->max_connections = own.max_connections;

    return take_ignored(own.ignore, &engine->ignored, error) &&
           take_priorities(own.dscp_to_prio, engine->dscp_priority, error) &&
           take_ports(own.udp_ports, own.udp_port_count, &options->decode, error) &&
           take_threads(own.threads, &options->threads, error) &&
           take_speed(own.link_speed_bps, &engine->link_speed, error) &&
           take_time("min_timeout_ns", own.min_timeout_ns, &engine->min_timeout_ns, error) &&
           take_time("pause_reaction_ns", own.pause_reaction_ns, &engine->pause_reaction_ns,
                     error) &&
           take_time("storm_ns", own.storm_ns, &engine->storm_ns, error);
}

/* The decoder and the engine count on what the capture reader ensures. */
static const char *find_fault(const struct roce_raw_frame *frame)
{
    if (!frame->data && frame->captured_length)
        return "data is NULL";
    if (frame->captured_length > ROCE_MAX_RECORD_BYTES)
        return "captured_length is above 16 MiB";
    if (frame->wire_length && frame->wire_length < frame->captured_length)
        return "wire_length is less than captured_length";
    if (frame->link_type > UINT16_MAX)
        return "link_type is above 65535";
    if (frame->interface >= ROCE_MAX_INTERFACES)
        return "interface is above 1023";
    if (frame->time_ns < 0 || frame->time_ns > ROCE_TIME_MAX)
        return "time_ns is not between 1970 and 2116";
    if (frame->number > ROCE_TIME_MAX)
        return "number is 2^62 or more";
    return NULL;
}

bool take_frame(const struct roce_raw_frame *given, uint64_t previous_number,
                struct roce_frame *frame, uint64_t *drops, struct roce_error *error)
{
    struct roce_raw_frame own = {0};

    if (!given)
        return set_error(error, ROCE_ERROR_USAGE, "the frame is NULL");
    if (!copy_sized(&own, sizeof own, given, "roce_raw_frame", error))
        return false;
    const char *fault = find_fault(&own);
    if (fault)
        return set_error(error, ROCE_ERROR_USAGE, "the frame's %s", fault);

    *drops = own.drops;
    *frame = (struct roce_frame){
        .data = own.data ? own.data : "",
        .time_ns = own.time_ns,
        .number = own.number ? own.number : previous_number + 1,
        .captured_length = own.captured_length,
        .wire_length = own.wire_length ? own.wire_length : own.captured_length,
        .link_type = own.link_type ? (uint16_t)own.link_type : ROCE_LINK_ETHERNET,
        .interface = (uint16_t)own.interface,
    };
    return true;
}
