#include "filter.h"

#include <errno.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>

struct program {
    struct bpf_program code;
    uint16_t link_type;
};

struct roce_filter {
    char *expression;
    const struct program *by_interface[ROCE_MAX_INTERFACES];
    struct program programs[ROCE_MAX_INTERFACES];
    size_t program_count;
};

struct roce_filter *roce_filter_new(const char *expression)
{
    struct roce_filter *filter = calloc(1, sizeof *filter);

    if (!filter)
        return NULL;
    filter->expression = strdup(expression);
    if (!filter->expression) {
        free(filter);
        return NULL;
    }
    return filter;
}

void roce_filter_free(struct roce_filter *filter)
{
    if (!filter)
        return;
    for (size_t i = 0; i < filter->program_count; i++)
        pcap_freecode(&filter->programs[i].code);
    free(filter->expression);
    free(filter);
}

/* Files and libpcap's API number the link types alike, but for a few old ones. */
static int dlt_of(uint16_t link_type)
{
    return link_type == ROCE_LINK_RAW_IP ? DLT_RAW : link_type;
}

static bool compile(const char *expression, int dlt, struct bpf_program *code,
                    char reason[PCAP_ERRBUF_SIZE])
{
    pcap_t *pcap = pcap_open_dead(dlt, ROCE_MAX_RECORD_BYTES);

    /* The optimiser refuses what can never match, as "ip6" on an IPv4 link. That is no error. */
    bool compiled = pcap && (pcap_compile(pcap, code, expression, 1, PCAP_NETMASK_UNKNOWN) == 0 ||
                             pcap_compile(pcap, code, expression, 0, PCAP_NETMASK_UNKNOWN) == 0);

    if (!compiled)
        snprintf(reason, PCAP_ERRBUF_SIZE, "%s", pcap ? pcap_geterr(pcap) : strerror(ENOMEM));
    if (pcap)
        pcap_close(pcap);
    return compiled;
}

/* What compiles for Ethernet is well formed, so then the link type is to blame. */
static void explain(const char *expression, int dlt, char reason[PCAP_ERRBUF_SIZE],
                    struct roce_capture_error *error)
{
    struct bpf_program code;

    if (!compile(expression, DLT_EN10MB, &code, reason)) {
        snprintf(error->message, sizeof error->message, "invalid filter \"%.100s\": %s", expression,
                 reason);
        return;
    }
    pcap_freecode(&code);
    snprintf(error->message, sizeof error->message,
             "the filter \"%.100s\" cannot apply to link type %s: %s", expression,
             pcap_datalink_val_to_description_or_dlt(dlt), reason);
}

bool roce_filter_add_interface(struct roce_filter *filter, const struct roce_interface *interface,
                               struct roce_capture_error *error)
{
    struct program *program = filter->programs;
    struct program *unused = filter->programs + filter->program_count;

    while (program < unused && program->link_type != interface->link_type)
        program++;
    if (program == unused) {
        char reason[PCAP_ERRBUF_SIZE];
        int dlt = dlt_of(interface->link_type);

        if (!compile(filter->expression, dlt, &program->code, reason)) {
            explain(filter->expression, dlt, reason, error);
            return false;
        }
        program->link_type = interface->link_type;
        filter->program_count++;
    }
    filter->by_interface[interface->index] = program;
    return true;
}

size_t roce_filter_apply(const struct roce_filter *filter, struct roce_frame *frames, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const struct program *program = filter->by_interface[frames[i].interface];
        struct pcap_pkthdr header = {.caplen = frames[i].captured_length,
                                     .len = frames[i].wire_length};

        if (program && pcap_offline_filter(&program->code, &header, frames[i].data))
            frames[kept++] = frames[i];
    }
    return kept;
}
