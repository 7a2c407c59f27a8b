#ifndef FUZZ_SEEDS_H
#define FUZZ_SEEDS_H

#include <stdio.h>

#include "script.h"
#include "twins.h"

/* Retells a capture as a script for the engine target, at eight bytes a packet. */
struct retelling {
    FILE *file;
    int64_t now_ns;
    struct roce_address first_source;
    size_t qp_counts[2]; /* by direction */
    uint32_t qps[2][LANES / 4];
    unsigned cm_requests;
    bool is_storage;
    bool started[LANES];
    uint32_t next_psn[LANES];
};

void retell(struct retelling *retelling, const struct roce_packet *packet);

/* A script for the MPA target: a set-up with these flags, and an FPDU of each opcode. */
void write_mpa_script(FILE *file, uint8_t setup_flags, uint16_t segment_size);

/* Three NCCL channels, as steps for the engine target and as the lines of a summary. */
void write_nccl_seeds(FILE *script, FILE *summary);

void write_sflow_datagrams(FILE *file);

/* The inverse of take_frame(). */
void write_frame(FILE *file, const struct roce_frame *frame, uint32_t snap_length);

#define WRITE_BYTES(file, ...)                                                                     \
    fwrite((uint8_t[]){__VA_ARGS__}, 1, sizeof((uint8_t[]){__VA_ARGS__}), file)

/* The lines of a summary of the frames, as one point or as two that share them. */
void write_summary_lines(FILE *file, const struct roce_frame *frames, size_t count, size_t points);

#endif
