#include "live_options.h"

#include <strings.h>

#include "monitor_outlets.h"
#include "settings.h"
#include "values.h"

#define LEAST_SNAP   64
#define LEAST_BUFFER (UINT64_C(1) << 20)
#define MOST_BUFFER  (UINT64_C(2) << 30)
#define MOST_SPEED   1e9

static struct live_settings *live_settings(void *target)
{
    return &((struct settings *)target)->live;
}

static struct roce_live_options *interface_options(void *target)
{
    return &live_settings(target)->session.live;
}

static const char *add_interface(void *target, const char *value)
{
    struct roce_live_options *options = interface_options(target);
    if (!*value)
        return "expected the name of an interface";
    if (options->name_count == ROCE_LIVE_MAX_INTERFACES)
        return "at most 16 can be given";
    for (size_t i = 0; i < options->name_count; i++)
        if (strcmp(options->names[i], value) == 0)
            return "it is given twice";
    options->names[options->name_count++] = value;
    return NULL;
}

static const char *set_sflow(void *target, const char *value)
{
    struct live_settings *live = live_settings(target);
    struct listen_address address;

    if (live->sflow)
        return "only one can be given";
    if (!parse_listen_address(value, &address) || !address.as.v4.sin_port)
        return "expected a port, or an IP address and a port: 6343, 0.0.0.0:6343 or [::]:6343";
    live->sflow = value;
    live->sflow_name = listen_address_text(&address);
    return add_interface(target, live->sflow_name.text);
}

static const char *add_file(void *target, const char *value)
{
    struct live_settings *live = live_settings(target);
    if (live->session.path_count == ROCE_COUNT(live->paths))
        return "at most 16 can be given";
    live->paths[live->session.path_count++] = value;
    return NULL;
}

static const char *set_speed(void *target, const char *value)
{
    double speed;
    if (!parse_factor(value, &speed) || speed > MOST_SPEED)
        return "expected a factor above zero, such as 1, 10 or 0.001";
    live_settings(target)->session.speed = speed;
    return NULL;
}

static const char *set_buffer(void *target, const char *value)
{
    uint64_t bytes;
    if (!parse_size(value, LEAST_BUFFER, MOST_BUFFER, &bytes))
        return "expected a size from 1M to 2G";
    interface_options(target)->buffer_bytes = bytes;
    return NULL;
}

static const char *set_snap_length(void *target, const char *value)
{
    uint64_t bytes;
    if (!parse_size(value, 0, ROCE_LIVE_MAX_SNAP, &bytes) || (bytes && bytes < LEAST_SNAP))
        return "expected bytes from 64 to 262144, or 0 for whole frames";
    interface_options(target)->snap_length = (uint32_t)bytes;
    return NULL;
}

static const char *time_source_at(size_t index)
{
    static const char *const names[] = {
        [ROCE_TIMES_AUTO] = "auto", [ROCE_TIMES_HOST] = "host", [ROCE_TIMES_ADAPTER] = "adapter"};
    return index < ROCE_COUNT(names) ? names[index] : NULL;
}

static const char *set_time_source(void *target, const char *value)
{
    size_t index;
    const char *problem = choose(time_source_at, value, &index);
    interface_options(target)->time_source = index;
    return problem;
}

static const char *leave_promiscuous_off(void *target, const char *value)
{
    (void)value;
    interface_options(target)->not_promiscuous = true;
    return NULL;
}

static const char *set_idle_timeout(void *target, const char *value)
{
    struct settings *settings = target;
    settings->live.idle_timeout_given = true;
    return parse_seconds(strcasecmp(value, "never") == 0 ? "0" : value,
                         &settings->engine.idle_timeout_ns)
               ? NULL
               : "expected a time, such as 90s, 10m or 1h, or 0 for never";
}

static const char *set_user(void *target, const char *value)
{
    live_settings(target)->user = value;
    return NULL;
}

const struct option_group capture_options = {
    "Capture",
    (const struct option_spec[]){
        {"interface", 'i', "NAME",
         "Capture on this interface; several are merged by time. With none, they are listed",
         .apply = add_interface},
        {"read", 'r', "FILE", "Read this capture instead; - is standard input", .apply = add_file},
        {"sflow", 0, "[ADDR:]PORT",
         "Take sFlow on this UDP port instead; on loopback, unless an address is given",
         .apply = set_sflow},
        {"speed", 0, "FACTOR", "Pace a file: 1 is as it was recorded (default: all at once)",
         .apply = set_speed},
        {"buffer", 'B', "SIZE", "The kernel's ring for each interface (default: 128M)",
         .apply = set_buffer},
        {"snaplen", 's', "BYTES",
         "Capture only the start of each frame; the ICRC of a cut packet cannot be checked",
         .apply = set_snap_length},
        {"timestamps", 0, "CLOCK",
         "host, adapter, or auto: the adapter's clock if it agrees with the host's (default)",
         .apply = set_time_source},
        {"no-promiscuous", 0, NULL, "Leave the interface out of promiscuous mode",
         .apply = leave_promiscuous_off},
        {"idle-timeout", 0, "TIME",
         "Forget a connection that is quiet for this long (default: 5m; for a file, never)",
         .apply = set_idle_timeout},
        {"user", 0, "NAME",
         "Whom root becomes once the capture is open (default: whoever ran sudo, else nobody)",
         .apply = set_user},
        {0},
    },
};
