/* The lines of ethtool, rdma, sysfs and node_exporter. */
#include <ctype.h>
#include <math.h>

#include "book.h"

/* What follows the prefix, or NULL. */
static char *after(char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool find_counter(enum layer layer, const char *name, struct counter *counter)
{
    *counter = (struct counter){.priority = NONE, .qp_set = NONE};
    counter->name = find_name(layer, name, &counter->priority);
    return counter->name != NULL;
}

static void note_text(struct scribe *scribe, enum form form, const char *device,
                      struct counter counter, const char *text)
{
    uint64_t value;

    if (read_count(text, &value))
        note_reading(scribe, form, device, counter, value);
    else
        note_damage(scribe);
}

/* rdma statistic */

static void note_pair(struct scribe *scribe, const char *name, const char *value)
{
    struct dump *dump = dump_of(scribe);
    struct counter counter;
    uint64_t number;

    if (strcmp(name, "cntn") == 0 && read_count(value, &number))
        dump->qp_set = (uint32_t)ROCE_MIN(number, NONE - 1);
    if (!find_counter(LAYER_RDMA, name, &counter))
        return;
    counter.qp_set = dump->qp_set;
    note_text(scribe, FORM_RDMA, dump->current[LAYER_RDMA], counter, value);
}

/* Names have underscores or, from irdma, spaces. */
static void read_pairs(struct scribe *scribe, char *rest)
{
    char name[2 * NAME_SIZE] = "";

    for (char *word; *(word = take_word(&rest));) {
        const size_t length = strlen(name);
        const bool is_value = isdigit((unsigned char)*word);

        if (is_value || strchr(name, '_') || strchr(word, '_')) {
            note_pair(scribe, name, word);
            copy_name(name, is_value ? "" : word);
        } else {
            snprintf(name + length, sizeof name - length, "%s%s", length ? " " : "", word);
        }
    }
    note_pair(scribe, name, "");
}

static void read_link(struct scribe *scribe, char *rest)
{
    const char *device = take_word(&rest);
    char *interface = strstr(rest, "netdev ");

    if (!strchr(device, '/'))
        return;
    copy_name(dump_of(scribe)->current[LAYER_RDMA], device);
    dump_of(scribe)->qp_set = NONE;
    if (interface) {
        interface += strlen("netdev ");
        note_link(scribe, device, take_word(&interface));
    } else {
        read_pairs(scribe, rest);
    }
}

/* ethtool and sysfs */

static uint32_t count_rdma_devices(const struct scribe *scribe)
{
    uint32_t count = 0;

    FOR_CHAIN(device, it, scribe->book->devices, dump_of(scribe)->last_device)
        count += it->layer == LAYER_RDMA;
    return count;
}

/* ethtool does not say whose they are, so blocks in a row may be of as many interfaces. */
static void open_block(struct scribe *scribe)
{
    struct dump *dump = dump_of(scribe);
    char *name = dump->current[LAYER_ETHERNET];

    scribe->file->is_dump = true;
    if (!dump->awaits_block && (!*name || *name == '#')) {
        if (!dump->is_in_loop && dump->unnamed_blocks >= count_rdma_devices(scribe))
            dump->unnamed_blocks = 0;
        *name = '\0';
        if (dump->unnamed_blocks++)
            snprintf(name, NAME_SIZE, "#%u", dump->unnamed_blocks);
    }
    dump->awaits_block = false;
}

/* The part of a path that ends at `end`. */
static void copy_part(char to[NAME_SIZE], const char *path, const char *end)
{
    const char *slash = memrchr(path, '/', (size_t)(end - path));
    const char *start = slash ? slash + 1 : path;

    snprintf(to, NAME_SIZE, "%.*s", (int)ROCE_MIN(end - start, NAME_SIZE), start);
}

static void read_port_file(struct scribe *scribe, char *path, char *ports, const char *value)
{
    char *port = ports + strlen("/ports/");
    char *file = strchrnul(port, '/');
    char adapter[NAME_SIZE];
    char device[2 * NAME_SIZE];
    struct counter counter;

    copy_part(adapter, path, ports);
    snprintf(device, sizeof device, "%s/%.*s", adapter, (int)ROCE_MIN(file - port, 8), port);
    if (after(file, "/gids/"))
        note_address(scribe, device, value);
    else if (after(file, "/gid_attrs/ndevs/"))
        note_link(scribe, device, value);
    else if (strcmp(file, "/rate") == 0)
        note_speed(scribe, LAYER_RDMA, device, strtod(value, NULL) * 1e9);
    else if (*file && find_counter(LAYER_RDMA, strrchr(file, '/') + 1, &counter))
        note_text(scribe, FORM_SYSFS, device, counter, value);
}

static void read_named_value(struct scribe *scribe, char *name, const char *value)
{
    const struct dump *dump = dump_of(scribe);
    char *ports = strstr(name, "/ports/");
    const char *statistics = strstr(name, "/statistics/");
    const char *slash = strrchr(name, '/');
    const bool is_spaced = *value == ' ';
    char interface[NAME_SIZE];
    struct counter counter;

    value += strspn(value, " ");
    if (ports) {
        read_port_file(scribe, name, ports, value);
    } else if (statistics && find_counter(LAYER_ETHERNET, slash + 1, &counter)) {
        copy_part(interface, name, statistics);
        note_text(scribe, FORM_SYSFS, interface, counter, value);
    } else if (find_counter(LAYER_ETHERNET, name, &counter) &&
               (is_spaced || counter.name->event != NO_EVENT)) {
        note_text(scribe, FORM_ETHTOOL, dump->current[LAYER_ETHERNET], counter, value);
    } else if (find_counter(LAYER_RDMA, slash ? slash + 1 : name, &counter)) {
        note_text(scribe, FORM_SYSFS, dump->current[LAYER_RDMA], counter, value);
    } else if (strcmp(name, "Speed") == 0) {
        note_speed(scribe, LAYER_ETHERNET, dump->current[LAYER_ETHERNET],
                   strtod(value, NULL) * 1e6);
    }
}

/* node_exporter */

struct sample {
    const char *labels;
    double value;
    bool is_sound;
};

static void copy_label(char to[NAME_SIZE], const struct sample *sample, const char *key)
{
    const size_t length = strlen(key);

    *to = '\0';
    for (const char *at = sample->labels; (at = strstr(at, key)); at += length) {
        if ((at == sample->labels || at[-1] == ',') && strncmp(at + length, "=\"", 2) == 0) {
            at += length + 2;
            snprintf(to, NAME_SIZE, "%.*s", (int)ROCE_MIN(strcspn(at, "\""), NAME_SIZE), at);
            return;
        }
    }
}

static void note_sample(struct scribe *scribe, const struct sample *sample, const char *device,
                        struct counter counter)
{
    if (sample->is_sound)
        note_reading(scribe, FORM_EXPORTER, device, counter, (uint64_t)sample->value);
    else
        note_damage(scribe);
}

static void read_infiniband_sample(struct scribe *scribe, const struct sample *sample,
                                   const char *name)
{
    const struct counter counter = {find_exported(name), NONE, NONE};
    char adapter[NAME_SIZE];
    char port[NAME_SIZE];
    char device[2 * NAME_SIZE];

    copy_label(adapter, sample, "device");
    copy_label(port, sample, "port");
    snprintf(device, sizeof device, "%s/%s", adapter, port);
    scribe->file->is_dump = true;
    if (counter.name)
        note_sample(scribe, sample, device, counter);
    else if (strcmp(name, "rate_bytes_per_second") == 0 && sample->is_sound)
        note_speed(scribe, LAYER_RDMA, device, sample->value * 8);
}

/* It spells out rx and tx. */
static void read_ethtool_sample(struct scribe *scribe, const struct sample *sample,
                                const char *exported)
{
    static const char *const words[][2] = {{"received", "rx"}, {"transmitted", "tx"}};
    char name[2 * NAME_SIZE];
    char interface[NAME_SIZE];
    struct counter counter;

    copy_name(name, exported);
    for (size_t i = 0; i < ROCE_COUNT(words); i++) {
        const char *at = strstr(exported, words[i][0]);

        if (at)
            snprintf(name, sizeof name, "%.*s%s%s", (int)ROCE_MIN(at - exported, NAME_SIZE),
                     exported, words[i][1], at + strlen(words[i][0]));
    }
    copy_label(interface, sample, "device");
    if (find_counter(LAYER_ETHERNET, name, &counter))
        note_sample(scribe, sample, interface, counter);
}

static struct sample split_sample(char *line)
{
    char *rest = line + strcspn(line, "{ ");
    char *closing = *rest == '{' ? strrchr(rest, '}') : rest;
    struct sample sample = {.labels = ""};
    char *end;

    if (closing && *rest) {
        sample.labels = closing == rest ? "" : rest + 1;
        sample.value = strtod(closing + 1, &end);
        sample.is_sound = end > closing + 1 && (!*end || *end == ' ') && sample.value >= 0 &&
                          sample.value < 0x1p64;
        *closing = '\0';
    }
    *rest = '\0';
    return sample;
}

static void read_sample(struct scribe *scribe, char *line)
{
    const struct sample sample = split_sample(line);
    char first[NAME_SIZE];
    char second[NAME_SIZE];
    const char *name;

    /* Prometheus adds this label, where it gives out the samples of many machines. */
    copy_label(first, &sample, "instance");
    if (strrchr(first, ':'))
        *strrchr(first, ':') = '\0';
    if (*first)
        note_host(scribe, first);
    if ((name = after(line, "node_infiniband_"))) {
        read_infiniband_sample(scribe, &sample, name);
    } else if ((name = after(line, "node_ethtool_"))) {
        read_ethtool_sample(scribe, &sample, name);
    } else if (strcmp(line, "node_time_seconds") == 0 && sample.is_sound && sample.value < 0x1p32) {
        dump_of(scribe)->date = (struct date){llround(sample.value * 1e6) * 1000, true};
    } else if (strcmp(line, "node_uname_info") == 0 && !*first) {
        copy_label(dump_of(scribe)->hostname, &sample, "nodename");
    } else if (strcmp(line, "node_network_address_info") == 0) {
        copy_label(first, &sample, "device");
        copy_label(second, &sample, "address");
        note_address(scribe, first, second);
    }
}

/* A command or a sentence may name a counter too. */
static bool looks_like_pairs(const char *line)
{
    return isalpha((unsigned char)*line) &&
           (isdigit((unsigned char)line[strlen(line) - 1]) ||
            (strchr(line, ' ') == strrchr(line, ' ') && strchr(line, '_') == strpbrk(line, " _")));
}

void read_counters(struct scribe *scribe, char *line)
{
    /* A PCI address in a path has colons too. */
    char *ports = strstr(line, "/ports/");
    char *colon = strchr(ports ? ports : line, ':');
    char *rest;

    if (after(line, "NIC statistics")) {
        open_block(scribe);
    } else if (after(line, "node_")) {
        read_sample(scribe, line);
    } else if ((rest = after(line, "link "))) {
        read_link(scribe, rest);
    } else if (colon) {
        for (rest = colon; rest > line && rest[-1] == ' ';)
            rest--;
        *rest = '\0';
        read_named_value(scribe, line, colon + 1);
    } else if (looks_like_pairs(line)) {
        read_pairs(scribe, line);
    }
}
