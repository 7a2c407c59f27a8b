#include "extract_file.h"

#include "capture/existing.h"
#include "capture/output.h"
#include "report/packet.h"

#define COMMENT_SIZE 512

static void describe_interface(struct extract_file *file, const struct roce_pipeline *pipeline,
                               size_t index)
{
    struct roce_interface interface =
        roce_pipeline_interfaces(pipeline)[file->interfaces[index].input];

    interface.index = (uint16_t)index;
    if (file->link_speed)
        interface.bits_per_second = file->link_speed;
    /* Drops are stated once for each interface of the input. */
    for (size_t i = 0; i < index; i++)
        interface.drops_known &= file->interfaces[i].input != file->interfaces[index].input;
    roce_writer_describe(file->writer, &interface);
}

static bool assign_interface(struct extract_file *file, const struct roce_pipeline *pipeline,
                             struct roce_frame *frame)
{
    size_t index = 0;
    while (index < file->interface_count && (file->interfaces[index].input != frame->interface ||
                                             file->interfaces[index].link_type != frame->link_type))
        index++;
    if (index == ROCE_MAX_INTERFACES)
        return false;
    if (index == file->interface_count) {
        file->interfaces[index].input = frame->interface;
        file->interfaces[index].link_type = frame->link_type;
        describe_interface(file, pipeline, file->interface_count++);
    }
    frame->interface = (uint16_t)index;
    return true;
}

/* Verdicts name frames by their numbers in the input, so every comment starts with that number. */
static void print_comment(struct roce_printer *printer, const struct roce_packet *packet,
                          const struct roce_verdict *verdict,
                          const struct roce_finding_type *finding)
{
    roce_print_char(printer, '#');
    roce_print_uint(printer, packet->frame.number);
    if (roce_verdict_has_text(verdict)) {
        roce_print(printer, ": ");
        roce_print_verdict(printer, verdict);
    }
    if (finding) {
        roce_print(printer, "; evidence of ");
        roce_print(printer, finding->id);
        roce_print(printer, finding->cause ? ":" : "");
        roce_print(printer, finding->cause ? finding->cause : "");
    }
    roce_printer_flush(printer);
}

/* No file or host is named: an extract is made to be handed on. */
static const char *file_comment(const struct roce_rewriter *rewriter)
{
    return rewriter->headers_only ? ROCE_EXTRACT_MARK
               " Payloads are cut off, and zeros stand for other "
               "application data and its TCP and UDP checksums."
                                  : ROCE_EXTRACT_MARK;
}

void extract_file_write(struct extract_file *file, const struct roce_pipeline *pipeline,
                        const struct roce_packet *packet, const struct roce_verdict *verdict,
                        const struct roce_finding_type *finding)
{
    struct roce_frame frame;
    char comment[COMMENT_SIZE];

    if (!file->writer)
        file->writer = roce_writer_new(roce_output_stream(file->output->file),
                                       "rocescope " ROCE_VERSION, file_comment(&file->rewriter));
    if (!file->writer || !roce_rewrite(&file->rewriter, packet, &frame)) {
        file->problem = "out of memory";
        return;
    }
    if (!assign_interface(file, pipeline, &frame)) {
        file->problem = "the extract would have too many interfaces; leave out --unwrap";
        return;
    }
    roce_printer_to_string(&file->printer, comment, sizeof comment);
    print_comment(&file->printer, packet, verdict, finding);
    file->stream_failed = !roce_writer_write(file->writer, &frame, comment);
    file->packets++;
}

void extract_file_finish(struct extract_file *file, const struct roce_pipeline *pipeline)
{
    for (size_t i = 0; i < file->interface_count; i++)
        describe_interface(file, pipeline, i);
    if (file->writer)
        roce_writer_finish(file->writer);
    roce_rewriter_free(&file->rewriter);
}
