/* The order of a summary's records, and their compression. */
#include <errno.h>
#include <zstd.h>

#include "encode.h"
#include "format.h"
#include "records.h"

#define COMPRESSION_LEVEL 6

struct writer {
    struct roce_printer *printer;
    ZSTD_CCtx *compressor;
    struct roce_array line;
};

static void compress_line(struct writer *writer, ZSTD_EndDirective directive)
{
    struct roce_printer *printer = writer->printer;
    ZSTD_inBuffer in = {writer->line.items, writer->line.count, 0};
    bool more = true;

    while (more && !printer->error) {
        char piece[4096];
        ZSTD_outBuffer out = {piece, sizeof piece, 0};
        size_t left = ZSTD_compressStream2(writer->compressor, &out, &in, directive);

        if (ZSTD_isError(left) || writer->line.out_of_memory)
            printer->error = ENOMEM;
        roce_print_bytes(printer, piece, out.pos);
        more = directive == ZSTD_e_end ? left > 0 : in.pos < in.size;
    }
    writer->line.count = 0;
}

static void write_records(struct writer *writer, enum record_kind kind, const void *records,
                          size_t count)
{
    const struct record_type *type = &roce_record_types[kind];

    for (size_t i = 0; i < count && !writer->printer->error; i++) {
        roce_encode_record(&writer->line, type->key, type->shape,
                           (const char *)records + i * type->size);
        compress_line(writer, ZSTD_e_continue);
    }
}

static void write_connections(struct writer *writer, const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->connection_count && !writer->printer->error; i++) {
        struct roce_connection connection;
        struct roce_trail trails[] = {roce_snapshot_trail(snapshot, i, 0),
                                      roce_snapshot_trail(snapshot, i, 1)};

        roce_snapshot_connection(snapshot, i, &connection);
        write_records(writer, RECORD_CONNECTION, &connection, 1);
        write_records(writer, RECORD_TRAIL, trails, ROCE_COUNT(trails));
    }
}

static void write_point(struct writer *writer, const struct roce_summary_point *point)
{
    const struct roce_snapshot *snapshot = point->point.snapshot;
    const struct roce_inputs *inputs = &point->inputs;

    write_records(writer, RECORD_POINT, &point->point, 1);
    write_records(writer, RECORD_INPUTS, inputs, 1);
    write_records(writer, RECORD_FILE, inputs->files, inputs->file_count);
    write_records(writer, RECORD_INTERFACE, inputs->interfaces, inputs->interface_count);
    write_records(writer, RECORD_SNAPSHOT, snapshot, 1);
    write_records(writer, RECORD_FINDING, snapshot->findings, snapshot->finding_count);
    write_records(writer, RECORD_PAUSE, snapshot->pauses, snapshot->pause_count);
    write_records(writer, RECORD_DCBX, snapshot->dcbx, snapshot->dcbx_count);
    write_records(writer, RECORD_PORT, snapshot->ports, snapshot->port_count);
    write_records(writer, RECORD_CROSSING, snapshot->crossings, snapshot->crossing_count);
    write_connections(writer, snapshot);
    write_records(writer, RECORD_QUEUE, snapshot->queues, snapshot->queue_count);
    write_records(writer, RECORD_CHANNEL, snapshot->channels, snapshot->channel_count);
    write_records(writer, RECORD_BURST, snapshot->bursts, snapshot->burst_count);
    write_records(writer, RECORD_DIGEST, snapshot->digests, snapshot->digest_count);
}

void roce_summary_write(struct roce_printer *printer, const struct roce_summary_point *points,
                        size_t count)
{
    struct writer writer = {.printer = printer, .compressor = ZSTD_createCCtx()};

    if (!writer.compressor) {
        printer->error = ENOMEM;
        return;
    }
    ZSTD_CCtx_setParameter(writer.compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(writer.compressor, ZSTD_c_checksumFlag, 1);
    roce_print_bytes(printer, SUMMARY_MARK, SUMMARY_MARK_BYTES);
    write_records(&writer, RECORD_HEADING, &(struct heading){SUMMARY_VERSION, ROCE_VERSION}, 1);
    for (size_t i = 0; i < count; i++)
        write_point(&writer, &points[i]);
    compress_line(&writer, ZSTD_e_end);
    ZSTD_freeCCtx(writer.compressor);
    free(writer.line.items);
}
