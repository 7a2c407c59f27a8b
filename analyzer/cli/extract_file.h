/* The pcapng file that `extract` writes. */
#ifndef ROCE_CLI_EXTRACT_FILE_H
#define ROCE_CLI_EXTRACT_FILE_H

#include "capture/writer.h"
#include "extract/rewrite.h"
#include "output.h"
#include "pipeline/pipeline.h"

/* Set `rewriter`, `link_speed` and `output`, and zero the rest. */
struct extract_file {
    struct roce_rewriter rewriter;
    uint64_t link_speed; /* in place of the interfaces' own, unless 0 */
    struct output *output;

    struct roce_writer *writer; /* from the first packet on */
    uint64_t packets;
    const char *problem; /* why a packet could not be written */
    bool stream_failed;  /* the output knows why */
    struct roce_printer printer;
    /* pcapng has one link type for each interface, and unwrapping can turn one into two. */
    size_t interface_count;
    struct {
        uint16_t input;
        uint16_t link_type;
    } interfaces[ROCE_MAX_INTERFACES];
};

/* `finding` is the one that the packet is evidence of, or NULL. */
void extract_file_write(struct extract_file *file, const struct roce_pipeline *pipeline,
                        const struct roce_packet *packet, const struct roce_verdict *verdict,
                        const struct roce_finding_type *finding);

/* Ends the file and frees what it holds. The output stays open. */
void extract_file_finish(struct extract_file *file, const struct roce_pipeline *pipeline);

#endif
