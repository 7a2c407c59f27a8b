#include "source.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define CAUSE_SIZE  256
#define SNIFF_BYTES 512

/* Old writers stored their system's DLT_RAW where the portable number belongs. */
#define DLT_RAW_LINUX   12
#define DLT_RAW_OPENBSD 14

#define ERF_HEADER_BYTES 16
#define ERF_TYPE         8
#define ERF_LOSS_COUNT   12
/* These record types keep a filter's colour in place of the loss count. */
#define ERF_COLOUR_TYPES (1 << 10 | 1 << 11 | 1 << 15 | 1 << 16 | 1 << 17 | 1 << 19 | 1 << 20)

static const struct roce_format *const formats[] = {&roce_format_pcap, &roce_format_pcapng};

static bool end_source(struct roce_source *source, enum roce_source_state state, const char *cause,
                       const char *place)
{
    /* A very long name gives way, so that the cause always fits. */
    snprintf(source->problem.message, sizeof source->problem.message, "%.600s: %s%s",
             source->info.name, cause, place);
    source->info.problem = source->problem.message;
    source->info.state = state;
    return false;
}

bool roce_source_damaged(struct roce_source *source, const char *format, ...)
{
    char cause[CAUSE_SIZE];
    char place[128];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    /* What looks like a bad record may be the zeros that stand in for lost pages. */
    if (roce_input_lost_pages(&source->input))
        snprintf(cause, sizeof cause, "%s", source->input.problem);
    snprintf(place, sizeof place, " (at byte %" PRIu64 "%s, after %" PRIu64 " packet%s)",
             roce_input_offset(&source->input), source->input.compression ? " uncompressed" : "",
             source->last_number, source->last_number == 1 ? "" : "s");
    return end_source(source, ROCE_SOURCE_DAMAGED, cause, place);
}

bool roce_source_unusable(struct roce_source *source, const char *format, ...)
{
    char cause[CAUSE_SIZE + CAUSE_SIZE / 2];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return end_source(source, ROCE_SOURCE_UNUSABLE, cause, "");
}

bool roce_source_need(struct roce_source *source, size_t bytes, const char *what)
{
    struct roce_input *input = &source->input;

    if (roce_input_need(input, bytes))
        return true;
    if (*input->problem)
        return roce_source_damaged(source, "%s", input->problem);
    if (roce_input_available(input) > 0)
        return roce_source_damaged(source, "cut short in the middle of %s", what);
    source->info.state = ROCE_SOURCE_COMPLETE;
    return false;
}

void roce_source_check_mapping(struct roce_source *source)
{
    if (source->info.state == ROCE_SOURCE_COMPLETE && source->input.faulted)
        roce_source_damaged(source, "part of the file vanished while being read");
}

struct roce_interface *roce_source_add_interface(struct roce_source *source, uint16_t link_type,
                                                 uint32_t snap_length, struct roce_clock clock)
{
    struct roce_link *links = reallocarray(source->links, source->link_count + 1, sizeof *links);

    if (!links) {
        roce_source_damaged(source, "%s", strerror(ENOMEM));
        return NULL;
    }
    source->links = links;

    struct roce_interface *interface = roce_interfaces_add(source->interfaces);
    if (!interface) {
        roce_source_damaged(source, "the input has more than %d interfaces, which is the limit",
                            ROCE_MAX_INTERFACES);
        return NULL;
    }
    if (link_type == DLT_RAW_LINUX || link_type == DLT_RAW_OPENBSD)
        link_type = ROCE_LINK_RAW_IP;
    interface->source = source->index;
    interface->link_type = link_type;
    interface->snap_length = snap_length;
    links[source->link_count++] =
        (struct roce_link){clock, snap_length, interface->index, link_type};
    source->has_erf |= link_type == ROCE_LINK_ERF;
    source->info.snap_length = ROCE_MAX(source->info.snap_length, snap_length);
    return interface;
}

static bool refuse_foreign_file(struct roce_source *source)
{
    struct roce_input *input = &source->input;
    const char *compression = input->compression;

    /* A pipe gets one more read, and is not waited for any longer. */
    roce_input_need(input, input->is_file ? SNIFF_BYTES : ROCE_MAGIC_BYTES + 1);
    size_t size = ROCE_MIN(roce_input_available(input), SNIFF_BYTES);
    if (size < ROCE_MAGIC_BYTES && *input->problem)
        return roce_source_unusable(source, "%s", input->problem);
    if (size == 0)
        return roce_source_unusable(source, "is empty%s", compression ? " once decompressed" : "");

    const char *kind = roce_foreign_file_kind(input->at, size);
    return roce_source_unusable(source, "not a pcap or pcapng file%s%s%s",
                                compression ? " once decompressed" : "",
                                kind ? ": it looks like " : "", kind ? kind : "");
}

bool roce_source_open(struct roce_source *source, const char *path, size_t window_bytes)
{
    struct roce_input *input = &source->input;
    bool is_stdin = strcmp(path, "-") == 0;

    source->info.name = is_stdin ? "standard input" : path;
    if (!roce_input_open(input, is_stdin ? NULL : path, window_bytes))
        return roce_source_unusable(source, "%s", input->problem);
    source->name = strdup(source->info.name);
    if (!source->name)
        return roce_source_unusable(source, "%s", strerror(ENOMEM));
    source->info.name = source->name;
    source->info.compression = input->compression;

    if (!roce_input_need(input, ROCE_MAGIC_BYTES))
        return refuse_foreign_file(source);
    for (size_t i = 0; i < ROCE_COUNT(formats); i++) {
        if (formats[i]->recognises(input->at)) {
            source->format = formats[i];
            source->info.format = formats[i]->name;
            return formats[i]->start(source);
        }
    }
    return refuse_foreign_file(source);
}

void roce_source_close(struct roce_source *source)
{
    roce_input_close(&source->input);
    free(source->links);
    free(source->name);
}

/* An ERF header has a finer time than the record around it, and counts the packets lost before. */
static void apply_erf_header(struct roce_source *source, struct roce_frame *frame)
{
    uint64_t time = roce_le64(frame->data);
    unsigned type = frame->data[ERF_TYPE] & 0x7F;

    if (time) {
        uint64_t rounded_ns = ((time & UINT32_MAX) * ROCE_NS_PER_SECOND + (1U << 31)) >> 32;
        frame->time_ns = (int64_t)((time >> 32) * ROCE_NS_PER_SECOND + rounded_ns);
    }
    if (type >= 32 || !(ERF_COLOUR_TYPES >> type & 1))
        roce_interfaces_add_drops(source->interfaces, frame->interface,
                                  roce_be16(frame->data + ERF_LOSS_COUNT));
}

size_t roce_source_read(struct roce_source *source, struct roce_frame *frames, size_t capacity)
{
    if (source->info.state != ROCE_SOURCE_READING)
        return 0;
    size_t count = source->format->read(source, frames, capacity);

    for (size_t i = 0; source->has_erf && i < count; i++)
        if (frames[i].link_type == ROCE_LINK_ERF && frames[i].captured_length >= ERF_HEADER_BYTES)
            apply_erf_header(source, &frames[i]);
    return count;
}
