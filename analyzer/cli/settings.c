#include "settings.h"

#include <netinet/ether.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

#include "pipeline/threads.h"
#include "report/typed.h"
#include "values.h"

#define TEXT_OF(number)   #number
#define AT_MOST(limit)    "at most " TEXT_OF(limit) " can be given"
#define EXPECTED_DURATION "expected a time with its unit, such as 500us, 1.5ms or 2s"
#define MOST_SAMPLE_RATE  (1 << 24) /* as many as there are PSNs */

/* Traffic that knew the seed could make every connection collide in the engine's tables. */
static uint64_t random_seed(void)
{
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == sizeof seed)
        return seed;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec << 32 ^ (uint64_t)now.tv_nsec;
}

void default_settings(struct settings *settings)
{
    *settings = (struct settings){.color = COLOR_AUTO};
    roce_engine_default_options(&settings->engine);
    settings->engine.hash_seed = random_seed();
}

const char *set_row_count(size_t *rows, const char *value)
{
    uint64_t count = SIZE_MAX;
    if (!means_all(value) && !parse_count(value, 1, SIZE_MAX, &count))
        return "expected a number from 1, or all";
    *rows = count;
    return NULL;
}

static const char *set_filter(void *target, const char *value)
{
    struct settings *settings = target;
    if (settings->filter)
        return "only one filter can be given; join them with 'and'";
    settings->filter = value;
    return NULL;
}

static const char *add_udp_port(void *target, const char *value)
{
    struct roce_decode_options *decode = &((struct settings *)target)->decode;
    uint64_t port;
    if (!parse_number(value, 1, UINT16_MAX, &port))
        return "expected a port from 1 to 65535";
    if (decode->extra_port_count == ROCE_MAX_EXTRA_PORTS)
        return AT_MOST(ROCE_MAX_EXTRA_PORTS);
    decode->extra_ports[decode->extra_port_count++] = (uint16_t)port;
    return NULL;
}

static const char *skip_icrc(void *target, const char *value)
{
    (void)value;
    ((struct settings *)target)->decode.skip_crc = true;
    return NULL;
}

static const char *set_threads(void *target, const char *value)
{
    uint64_t count;
    if (!parse_count(value, 1, ROCE_MAX_THREADS, &count))
        return "expected a number from 1 to 64";
    ((struct settings *)target)->threads = (unsigned)count;
    return NULL;
}

const struct option_group input_options = {
    "Input",
    (const struct option_spec[]){
        {"filter", 0, "BPF", "Read only the frames that match this tcpdump expression",
         .apply = set_filter},
        {"udp-port", 0, "PORT", "Also take this UDP port for RoCEv2, beside 4791",
         .apply = add_udp_port, .is_list = true},
        {"no-icrc", 0, NULL, "Do not verify checksums", .apply = skip_icrc},
        {"threads", 0, "N",
         "Work on N threads; the output is the same (default: by the cores at hand; "
         "for interfaces, 1)",
         .apply = set_threads},
        {0},
    },
};

static struct roce_engine_options *engine_options(void *target)
{
    return &((struct settings *)target)->engine;
}

static const char *set_link_speed(void *target, const char *value)
{
    return parse_speed(value, &engine_options(target)->link_speed)
               ? NULL
               : "expected bits a second, 1M or more, such as 100G, 2.5G or 400Gb/s";
}

static const char *map_dscp(void *target, const char *value)
{
    char dscp_text[8];
    size_t length = strcspn(value, "=:");
    uint64_t dscp;
    uint64_t priority;

    snprintf(dscp_text, sizeof dscp_text, "%.*s", (int)length, value);
    if (length >= sizeof dscp_text || !value[length] ||
        !parse_number(dscp_text, 0, ROCE_DSCP_COUNT - 1, &dscp) ||
        !parse_number(value + length + 1, 0, ROCE_PRIORITIES - 1, &priority))
        return "expected a DSCP from 0 to 63 and a priority from 0 to 7, such as 26=3";
    engine_options(target)->dscp_priority[dscp] = (int8_t)priority;
    return NULL;
}

static const char *set_min_timeout(void *target, const char *value)
{
    return parse_duration(value, &engine_options(target)->min_timeout_ns) ? NULL
                                                                          : EXPECTED_DURATION;
}

static const char *set_pause_reaction(void *target, const char *value)
{
    return parse_duration(value, &engine_options(target)->pause_reaction_ns) ? NULL
                                                                             : EXPECTED_DURATION;
}

static const char *set_storm_time(void *target, const char *value)
{
    int64_t *storm_ns = &engine_options(target)->storm_ns;
    if (!parse_duration(value, storm_ns))
        return EXPECTED_DURATION;
    return *storm_ns > 0 ? NULL : "expected a time above zero";
}

/* Each id once, though it may have several causes. */
static const char *finding_id_at(size_t index)
{
    for (unsigned kind = 0; kind < ROCE_FINDING_KIND_COUNT; kind++) {
        const char *id = roce_finding_types[kind].id;
        bool is_first = roce_findings_next(roce_finding_lookup(id), 0) == kind;
        if (is_first && index-- == 0)
            return id;
    }
    return NULL;
}

static const char *ignore_finding(void *target, const char *value)
{
    roce_finding_set kinds = roce_parse_finding(value);
    if (roce_findings_any(kinds)) {
        roce_findings_merge(&engine_options(target)->ignored, kinds);
        return NULL;
    }
    return strchr(value, ':') ? "no finding has this id and cause; the id alone ignores all causes"
                              : expected_one_of(finding_id_at);
}

/* Also as switches show it: 1:1024, or 1/1024. */
static const char *set_sample_rate(void *target, const char *value)
{
    bool is_ratio = value[0] == '1' && (value[1] == ':' || value[1] == '/');
    uint64_t rate;

    if (!parse_count(is_ratio ? value + 2 : value, 1, MOST_SAMPLE_RATE, &rate))
        return "expected a number from 1 to 16777216, such as 1024 or 1:1024";
    ((struct settings *)target)->engine.sample_rate = (uint32_t)rate;
    return NULL;
}

static const char *set_strict(void *target, const char *value)
{
    (void)value;
    engine_options(target)->strict = true;
    return NULL;
}

static const char *set_max_connections(void *target, const char *value)
{
    uint64_t count;
    if (!parse_count(value, 1, UINT32_MAX, &count))
        return "expected a number from 1 to 4294967295";
    engine_options(target)->max_connections = (uint32_t)count;
    return NULL;
}

static struct roce_text default_min_timeout(const struct settings *defaults)
{
    return roce_duration_text(defaults->engine.min_timeout_ns);
}

static struct roce_text default_pause_reaction(const struct settings *defaults)
{
    return roce_duration_text(defaults->engine.pause_reaction_ns);
}

static struct roce_text default_storm_time(const struct settings *defaults)
{
    return roce_duration_text(defaults->engine.storm_ns);
}

static struct roce_text default_max_connections(const struct settings *defaults)
{
    return roce_count_text(defaults->engine.max_connections);
}

const struct option_group analysis_options = {
    "Analysis",
    (const struct option_spec[]){
        {"link-speed", 0, "SPEED",
         "Speed of the tapped link, such as 100G, which turns pause quanta into time (default: "
         "what the capture states)",
         .apply = set_link_speed},
        {"dscp-priority", 0, "DSCP=PRIO",
         "The priority that the fabric gives a DSCP, such as 26=3,48=6 (default: by DCBX, else "
         "DSCP / 8)",
         .apply = map_dscp, .is_list = true},
        {"min-timeout", 0, "TIME", "A resend after this much silence is a timeout",
         .apply = set_min_timeout, .default_text = default_min_timeout},
        {"pause-reaction", 0, "TIME", "Packets may pass this long after an XOFF",
         .apply = set_pause_reaction, .default_text = default_pause_reaction},
        {"storm-time", 0, "TIME", "An unbroken pause this long is a storm", .apply = set_storm_time,
         .default_text = default_storm_time},
        {"sampled", 0, "N",
         "The capture has one packet in N; 1 says that it is complete (default: by its PSNs)",
         .apply = set_sample_rate},
        {"strict", 0, NULL,
         "The capture is complete and the devices are under test: check every rule of the "
         "transport",
         .apply = set_strict},
        {"ignore", 0, "ID[:CAUSE]", "Leave out this finding, such as low-entropy",
         .apply = ignore_finding, .is_list = true},
        {"max-connections", 0, "N", "Track this many, then evict the oldest",
         .apply = set_max_connections, .default_text = default_max_connections},
        {0},
    },
};

/* Says which option would take what is no host. */
static const char *explain_bad_host(const char *value)
{
    struct roce_qp_name name;
    struct ether_addr mac;
    if (roce_parse_qp(value, &name) && name.has_address)
        return "expected an address, or a prefix such as 192.0.2.0/24; for a QP, use --qp";
    if (ether_aton_r(value, &mac))
        return "connections have no MAC address; to read only its frames, use --filter 'ether "
               "host MAC'";
    return "expected an IP address, a prefix such as 192.0.2.0/24, a GID or lid:N";
}

static const char *add_host(void *target, const char *value)
{
    struct roce_selection *selection = &((struct settings *)target)->selection;
    struct roce_prefix prefix;
    if (!roce_parse_prefix(value, &prefix))
        return explain_bad_host(value);
    if (selection->host_count == ROCE_SELECTION_LIMIT)
        return AT_MOST(ROCE_SELECTION_LIMIT);
    /* `ip address` prints a host's network so, and we print a QP so. */
    if (roce_prefix_has_host_bits(&prefix))
        notice("taking --host %s for the prefix %s; for a QP, use --qp", value,
               roce_prefix_text(&prefix).text);
    selection->hosts[selection->host_count++] = prefix;
    return NULL;
}

static const char *add_qp(void *target, const char *value)
{
    struct roce_selection *selection = &((struct settings *)target)->selection;
    struct roce_qp_name name;
    if (!roce_parse_qp(value, &name))
        return "expected a 24-bit QP number, such as 26, 0x1a or 192.0.2.1/26";
    if (selection->qp_count == ROCE_SELECTION_LIMIT)
        return AT_MOST(ROCE_SELECTION_LIMIT);
    selection->qps[selection->qp_count++] = name;
    return NULL;
}

static const char *add_connection(void *target, const char *value)
{
    struct roce_selection *selection = &((struct settings *)target)->selection;
    uint64_t number;
    roce_skip_word(&value, "connection");
    roce_skip_word(&value, "#");
    if (!parse_number(value, 1, UINT32_MAX, &number))
        return "expected a connection's number in the report, from 1";
    if (selection->number_count == ROCE_SELECTION_LIMIT)
        return AT_MOST(ROCE_SELECTION_LIMIT);
    selection->numbers[selection->number_count++] = (uint32_t)number;
    return NULL;
}

const struct option_group selection_options = {
    "Selection (repeat an option to match any of its values; different options must all match)",
    (const struct option_spec[]){
        {"host", 0, "ADDRESS",
         "Connections of this IP address, prefix such as 192.0.2.0/24, GID or lid:N",
         .apply = add_host, .is_list = true},
        {"qp", 0, "[ADDRESS/]N", "Connections of this QP number, in decimal or as 0x1a",
         .apply = add_qp, .is_list = true},
        {"connection", 0, "N", "The connection with this number in the report",
         .apply = add_connection, .is_list = true},
        {0},
    },
};

static const char *set_output(void *target, const char *value)
{
    ((struct settings *)target)->output_path = strcmp(value, "-") == 0 ? NULL : value;
    return *value ? NULL : "expected a file name";
}

static const char *color_mode_at(size_t index)
{
    static const char *const names[] = {
        [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never"};
    return index < ROCE_COUNT(names) ? names[index] : NULL;
}

static const char *set_color(void *target, const char *value)
{
    size_t index;
    const char *problem = choose(color_mode_at, value, &index);
    ((struct settings *)target)->color = index;
    return problem;
}

const struct option_group output_options = {
    "Output",
    (const struct option_spec[]){
        {"output", 'o', "FILE", "Write to this file instead of standard output",
         .apply = set_output},
        {"color", 0, "WHEN", "auto (on a terminal, unless NO_COLOR is set), always or never",
         .apply = set_color},
        {0},
    },
};
