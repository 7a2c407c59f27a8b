/* Writes a capture of RC traffic, and prints the totals that a report of it must have. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/macros.h"
#include "traffic.h"

#define MEMBER(name) offsetof(struct workload, name)

static const char *const port_styles[] = {
    [PORTS_LINUX] = "linux", [PORTS_RANDOM] = "random", [PORTS_CONSTANT] = "constant"};

/* A setting that runs from 0 to 1 is a flag. */
static const struct setting {
    const char *name;
    size_t offset;
    uint64_t initial;
    uint64_t least;
    uint64_t most;
    const char *help;
    const char *const *words; /* for the values, if they are not given as numbers */
} settings[] = {
    {"packets", MEMBER(packets), MILLION, 1, UINT32_MAX, "roughly how many", NULL},
    {"connections", MEMBER(connections), 4096, 1, 1 << 22, "at most; all are without CM", NULL},
    {"hosts", MEMBER(hosts), 64, 2, 1 << 15, "half of them on each side of the tap", NULL},
    {"interleaved", MEMBER(interleaved), 256, 1, 1 << 22, "connections that send at a time", NULL},
    {"snaplen", MEMBER(snaplen), 65535, 70, 65535, "bytes kept of a frame, ERSPAN aside", NULL},
    {"losses", MEMBER(losses), 100, 0, MILLION, "in a million requests", NULL},
    {"marks", MEMBER(marks), 1000, 0, MILLION, "CE marks in a million, each with a CNP", NULL},
    {"pauses", MEMBER(pauses), 20, 0, MILLION, "in a million, each an XOFF and an XON", NULL},
    {"reorder", MEMBER(reorder), 0, 0, 1 << 20,
     "shuffle this many packets in the middle of each message, and lose none", NULL},
    {"seed", MEMBER(seed), 1, 0, INT64_MAX, "the same seed gives the same file", NULL},
    {"ports", MEMBER(ports), PORTS_LINUX, 0, PORTS_CONSTANT,
     "UDP source ports: linux (from the QP numbers), random or constant", port_styles},
    {"mixed", MEMBER(mixed), 0, 0, 1, "READs and SENDs beside the WRITEs", NULL},
    {"psn-zero", MEMBER(psn_zero), 0, 0, 1, "start every connection at PSN 0", NULL},
    {"pcapng", MEMBER(pcapng), 0, 0, 1, "write pcapng, not pcap", NULL},
    {"erspan", MEMBER(erspan), 0, 0, 1, "wrap every frame in ERSPAN II", NULL},
    {"ipv6", MEMBER(ipv6), 0, 0, 1, "RoCEv2 over IPv6, not IPv4", NULL},
    {"each-host", MEMBER(each_host), 0, 0, 1,
     "FILE is a folder, and gets a capture from each host's link, without pauses", NULL},
};

static bool is_flag(const struct setting *setting)
{
    return setting->most == 1;
}

static _Noreturn void usage(FILE *to, int status)
{
    fprintf(to, "Usage: %s [OPTION]... FILE\n", program_invocation_short_name);
    for (const struct setting *s = settings; s < settings + ROCE_COUNT(settings); s++) {
        fprintf(to, "  --%-12s %s", s->name, s->help);
        if (!is_flag(s) && !s->words)
            fprintf(to, " (%" PRIu64 ")", s->initial);
        fputc('\n', to);
    }
    exit(status);
}

static uint64_t parse_value(const struct setting *setting, const char *text)
{
    if (is_flag(setting))
        return 1;
    if (setting->words) {
        for (uint64_t value = 0; value <= setting->most; value++)
            if (strcmp(text, setting->words[value]) == 0)
                return value;
        errx(2, "--%s cannot be '%s'. %s", setting->name, text, setting->help);
    }
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    if (end == text || *end || value < setting->least || value > setting->most)
        errx(2, "--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'", setting->name,
             setting->least, setting->most, text);
    return value;
}

static void set(struct workload *workload, const struct setting *setting, uint64_t value)
{
    memcpy((char *)workload + setting->offset, &value, sizeof value);
}

/* Returns the file's name. */
static const char *parse_arguments(int argc, char **argv, struct workload *workload)
{
    struct option options[ROCE_COUNT(settings) + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < ROCE_COUNT(settings); i++) {
        options[i + 1].name = settings[i].name;
        options[i + 1].has_arg = is_flag(&settings[i]) ? no_argument : required_argument;
        options[i + 1].val = (int)i;
        set(workload, &settings[i], settings[i].initial);
    }
    for (int found; (found = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (found == 'h')
            usage(stdout, 0);
        if (found == '?')
            usage(stderr, 2);
        set(workload, &settings[found], parse_value(&settings[found], optarg));
    }
    if (optind != argc - 1)
        usage(stderr, 2);
    if (workload->reorder)
        workload->losses = 0;
    if (workload->each_host)
        workload->pauses = 0;
    return argv[optind];
}

/* Each key is the path of a value in the JSON report. */
static void print_truth(const struct truth *truth)
{
    uint64_t rdma_packets = truth->packets - truth->pause_frames;
    const struct {
        const char *key;
        uint64_t value;
    } rows[] = {
        {"capture.packets", truth->packets},
        {"capture.rdma_packets", rdma_packets},
        {"capture.truncated_packets", truth->truncated_packets},
        {"capture.duplicate_packets", 0},
        {"totals.connections", truth->connections},
        {"totals.completed.send.messages", truth->messages[VERB_SEND]},
        {"totals.completed.send.bytes", truth->bytes[VERB_SEND]},
        {"totals.completed.write.messages", truth->messages[VERB_WRITE]},
        {"totals.completed.write.bytes", truth->bytes[VERB_WRITE]},
        {"totals.completed.read.messages", truth->messages[VERB_READ]},
        {"totals.completed.read.bytes", truth->bytes[VERB_READ]},
        {"totals.retransmitted_packets", truth->retransmitted_packets},
        {"totals.timeouts", 0},
        {"totals.nak_sequence", truth->nak_sequence},
        {"totals.ecn_ce", truth->ecn_ce},
        {"totals.cnp", truth->cnp},
        {"totals.pause_frames", truth->pause_frames},
        {"totals.icrc_ok", rdma_packets - truth->truncated_packets},
        {"totals.icrc_bad", 0},
    };
    for (size_t i = 0; i < ROCE_COUNT(rows); i++)
        printf("%s\n  \"%s\": %" PRIu64, i ? "," : "{", rows[i].key, rows[i].value);
    puts("\n}");
}

static FILE *create(const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        err(2, "%s", path);
    setvbuf(file, NULL, _IONBF, 0); /* the wire writes large pieces */
    return file;
}

static void create_for_hosts(const char *folder, FILE **files, size_t count)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    for (size_t host = 0; host < count; host++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/host%zu.pcap", folder, host);
        files[host] = create(path);
    }
}

int main(int argc, char **argv)
{
    struct workload workload;
    struct truth truth = {0};
    const char *path = parse_arguments(argc, argv, &workload);
    size_t count = workload.each_host ? workload.hosts : 1;

    FILE **files = calloc(count, sizeof(FILE *));
    if (!files)
        errx(2, "out of memory");
    if (workload.each_host)
        create_for_hosts(path, files, count);
    else
        files[0] = create(path);
    struct wire *wire = wire_open(files, &workload, &truth);
    if (!wire || !traffic_generate(&workload, wire, &truth))
        errx(2, "out of memory");
    wire_close(wire);
    for (size_t i = 0; i < count; i++)
        if (ferror(files[i]) || fclose(files[i]) != 0)
            err(2, "%s", path);
    free(files);
    print_truth(&truth);
    return 0;
}
