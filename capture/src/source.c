#include "source.h"

#include "erf.h"
#include "storage.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define CAUSE_SIZE  256
#define ADVICE_SIZE 320
#define SNIFF_BYTES 512

/* Old writers stored their system's DLT_RAW where the portable number belongs. */
#define DLT_RAW_LINUX   12
#define DLT_RAW_OPENBSD 14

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
    /* What looks like a bad record may come from a file that is being written afresh. */
    if (!roce_input_check_size(&source->input))
        snprintf(cause, sizeof cause, "%s", source->input.problem);
    snprintf(place, sizeof place, " (at byte %" PRIu64 "%s, after %" PRIu64 " packet%s)",
             roce_input_offset(&source->input), source->input.codec ? " uncompressed" : "",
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

struct roce_interface *roce_source_add_interface(struct roce_source *source, uint16_t link_type,
                                                 uint32_t snap_length, struct roce_clock clock)
{
    struct roce_link *links =
        reallocarray(source->layout.links, source->layout.link_count + 1, sizeof *links);

    if (!links) {
        roce_source_damaged(source, "%s", strerror(ENOMEM));
        return NULL;
    }
    source->layout.links = links;

    struct roce_interface *interface = roce_interfaces_add(source->interfaces);
    if (!interface) {
        roce_source_damaged(source, "the input has more than %d interfaces, which is the limit",
                            ROCE_MAX_INTERFACES);
        return NULL;
    }
    if (link_type == DLT_RAW_LINUX || link_type == DLT_RAW_OPENBSD)
        link_type = ROCE_LINK_RAW_IP;
    interface->source = source->index;
    interface->local_index = (uint16_t)source->layout.link_count;
    interface->link_type = link_type;
    interface->snap_length = snap_length;
    links[source->layout.link_count++] =
        (struct roce_link){clock, snap_length, interface->index, link_type, false};
    source->layout.version++;
    source->layout.has_erf |= link_type == ROCE_LINK_ERF;
    source->info.snap_length = ROCE_MAX(source->info.snap_length, snap_length);
    return interface;
}

static bool refuse_foreign_file(struct roce_source *source)
{
    struct roce_input *input = &source->input;
    const char *compression = source->info.compression;

    /* A pipe gets one more read, and is not waited for any longer. */
    roce_input_need(input, input->is_file ? SNIFF_BYTES : ROCE_MAGIC_BYTES + 1);
    size_t size = ROCE_MIN(roce_input_available(input), SNIFF_BYTES);
    if (size < ROCE_MAGIC_BYTES && *input->problem)
        return roce_source_unusable(source, "%s", input->problem);
    source->is_empty = size == 0;
    if (source->is_empty)
        return roce_source_unusable(source, "is empty%s", compression ? " once decompressed" : "");

    char advice[ADVICE_SIZE];
    source->is_foreign = true;
    roce_describe_foreign_file(input->at, size, input->seekable ? source->name : NULL, advice,
                               sizeof advice);
    return roce_source_unusable(source, "not a pcap or pcapng file%s%s",
                                compression ? " once decompressed" : "", advice);
}

bool roce_source_open(struct roce_source *source, const char *path, size_t buffer_bytes)
{
    struct roce_input *input = &source->input;
    bool is_stdin = strcmp(path, "-") == 0;

    source->info.name = is_stdin ? "standard input" : path;
    if (!roce_input_open(input, is_stdin ? NULL : path, buffer_bytes))
        return roce_source_unusable(source, "%s", input->problem);
    source->name = strdup(source->info.name);
    if (!source->name)
        return roce_source_unusable(source, "%s", strerror(ENOMEM));
    source->info.name = source->name;
    source->info.compression = input->codec ? roce_codec_name(input->codec) : NULL;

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
    free(source->layout.links);
    free(source->name);
}

/* An ERF header has a finer time than the record around it, and counts the packets lost before. */
static void apply_erf_header(struct roce_source *source, struct roce_frame *frame)
{
    uint64_t time = roce_le64(frame->data);
    unsigned type = frame->data[ERF_TYPE] & ERF_TYPE_MASK;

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
    size_t count = source->format->read(source, frames, capacity);

    for (size_t i = 0; source->layout.has_erf && i < count; i++)
        if (frames[i].link_type == ROCE_LINK_ERF && frames[i].captured_length >= ERF_HEADER_BYTES)
            apply_erf_header(source, &frames[i]);
    return count;
}

size_t roce_source_read_on(struct roce_source *source, struct roce_frame *frames, size_t capacity)
{
    struct roce_input *input = &source->input;
    size_t count = 0;

    while (count == 0 && source->info.state == ROCE_SOURCE_READING) {
        input->stop_offset =
            roce_input_offset(input) + ROCE_MIN(input->buffer_bytes, ROCE_BATCH_BYTES);
        count = roce_source_read(source, frames, capacity);
    }
    return count;
}

size_t roce_source_walk(struct roce_source *source, struct roce_frame *frames, size_t capacity)
{
    struct roce_input *input = &source->input;

    if (!roce_source_has_more(source))
        return 0;
    uint64_t wanted = input->stop_offset - roce_input_offset(input);
    struct roce_walk walk = {input->at, input->at + ROCE_MIN(wanted, roce_input_available(input)),
                             input->end, source->last_number};
    size_t count = source->format->walk(&source->layout, &walk, frames, capacity);

    input->at = walk.at;
    source->last_number += count;
    if (count)
        source->last_time_ns = frames[count - 1].time_ns;
    return count;
}

bool roce_source_skip_to_tail(struct roce_source *source, size_t bytes)
{
    struct roce_input *input = &source->input;
    /* pcapng's blocks start at multiples of four. */
    uint64_t start = (input->file_size - ROCE_MIN(bytes, input->file_size)) & ~UINT64_C(3);

    if (source->info.state != ROCE_SOURCE_READING || start <= roce_input_offset(input))
        return false;
    roce_input_suspend(input);
    input->end_offset = input->bytes_read = start;
    input->stop_offset = input->file_size;
    if (roce_input_need(input, bytes))
        input->at = source->format->guess_record(
            &source->layout, &(struct roce_walk){input->at, input->end, input->end, 0});
    return true;
}
