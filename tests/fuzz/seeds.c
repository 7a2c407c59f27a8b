/*
 * Makes the first inputs of every target from captures.
 *
 *     fuzz_seeds FOLDER CAPTURE...
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "capture/writer.h"
#include "seeds.h"
#include "support/builder.h"

#define RETOLD_PACKETS 160
#define RAW_PACKETS    16
#define RAW_SNAP       340 /* holds a whole management datagram */
#define FILE_PACKETS   3
#define FILE_SNAP      80
#define SMALL_FILE     1500

static void make_folder(const char *path)
{
    REQUIRE(mkdir(path, 0777) == 0 || errno == EEXIST);
}

static FILE *create(const char *folder, const char *target, const char *kind, unsigned number)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, target);
    make_folder(path);
    snprintf(path, sizeof path, "%s/%s/%s-%u", folder, target, kind, number);

    FILE *file = fopen(path, "wb");

    REQUIRE(file);
    return file;
}

/* Frames of one shape share a name, so that only one of them is kept. */
static void seed_frame(const char *folder, const struct roce_packet *packet)
{
    struct roce_cm cm = {0};

    roce_cm_decode(packet, &cm);

    uint32_t shape[] = {packet->headers,
                        packet->opcode,
                        packet->wrappers,
                        cm.type,
                        packet->other,
                        packet->kind == ROCE_KIND_LLDP ? packet->length : 0,
                        packet->frame.link_type,
                        packet->offsets[ROCE_HEADER_BTH] *
                            roce_has_header(packet, ROCE_HEADER_BTH)};
    FILE *file = create(folder, "frame", "shape", crc32(0, (uint8_t *)shape, sizeof shape));

    WRITE_BYTES(file, 0);
    write_frame(file, &packet->frame, RAW_SNAP);
    fclose(file);
}

static FILE *create_script(const char *folder, const char *target, const char *kind,
                           unsigned number)
{
    FILE *file = create(folder, target, kind, number);

    /* With a link speed; and by turns with links, with each packet shown, and with series. */
    WRITE_BYTES(file, (uint8_t)(0x04 | number % 2 << 6), number % 64);
    return file;
}

/* The capture as it is stored, or its beginning; then a few of its frames as pcapng, and in gzip.
 */
static void seed_reader(const char *folder, const char *path, unsigned number,
                        const struct roce_batch *batch)
{
    uint8_t bytes[SMALL_FILE];
    FILE *file = fopen(path, "rb");

    REQUIRE(file);

    size_t size = fread(bytes, 1, sizeof bytes, file);
    bool whole = feof(file);

    fclose(file);
    if (!whole && strstr(path, ".zst"))
        return;
    file = create(folder, "reader", "stored", number);
    fwrite(bytes, 1, size, file);
    fclose(file);

    file = create(folder, "reader", "gzip", number);
    gzFile packed = gzdopen(dup(fileno(file)), "wb0");
    gzwrite(packed, bytes, (unsigned)size / 4);
    gzclose(packed);
    fclose(file);

    file = create(folder, "reader", "pcapng", number);
    struct roce_writer *writer = roce_writer_new(file, "seeds", "a comment");
    struct roce_interface port = {"eth0", .bits_per_second = 1000, .drops = 1, .drops_known = true,
                                  .link_type = 1};

    roce_writer_describe(writer, &port);
    for (size_t i = 0; i < batch->count && i < FILE_PACKETS; i++) {
        struct roce_frame frame = batch->frames[i];

        frame.captured_length = ROCE_MIN(frame.captured_length, FILE_SNAP);
        roce_writer_write(writer, &frame, "a comment");
    }
    REQUIRE(roce_writer_finish(writer));
    fclose(file);
}

static void seed_from_batch(const char *folder, unsigned number, const struct roce_batch *batch,
                            bool iwarp)
{
    FILE *raw = create_script(folder, iwarp ? "mpa" : "engine", "raw", number);
    struct retelling retelling = {.file = create_script(folder, "engine", "retold", number)};

    for (size_t i = 0; i < batch->count && i < RETOLD_PACKETS; i++) {
        struct roce_packet packet;

        roce_decode(&(struct roce_decode_options){0}, &batch->frames[i], &packet);
        retell(&retelling, &packet);
        if (i < RAW_PACKETS) {
            seed_frame(folder, &packet);
            WRITE_BYTES(raw, STEP_RAW, 40);
            write_frame(raw, &packet.frame, RAW_SNAP);
        }
    }
    fclose(retelling.file);
    fclose(raw);
}

static void seed_from_capture(const char *folder, const char *path, unsigned number)
{
    struct roce_capture_error error;
    struct roce_reader *reader = roce_reader_open(&path, 1, NULL, &error);
    struct roce_batch *batch = roce_batch_new();

    REQUIRE(reader && batch && roce_reader_read(reader, batch));
    seed_from_batch(folder, number, batch, strstr(path, "iwarp_"));
    seed_reader(folder, path, number, batch);

    FILE *summary = create(folder, "summary", "lines", number);
    write_summary_lines(summary, batch->frames, batch->count, 1 + number % 2);
    fclose(summary);
    roce_batch_free(batch);
    roce_reader_close(reader);
}

static void seed_built_frame(const char *folder, struct roce_frame frame)
{
    struct roce_packet packet;

    roce_decode(&(struct roce_decode_options){0}, &frame, &packet);
    seed_frame(folder, &packet);
}

static void seed_path(const char *folder, const struct build_path *path)
{
    static const struct build_transport write = {.opcode = OP_WRITE_ONLY, .payload_length = 8};
    uint8_t buffer[BUILD_BUFFER_SIZE];

    seed_built_frame(folder, build_transport(buffer, path, &write));
}

/* DC, MRC, Ultra Ethernet, RoCE on another port, and each of them trimmed. */
static void seed_unanalysed(const char *folder)
{
    static const struct {
        uint16_t port;
        struct build_transport transport;
    } forms[] = {
        {4791, {.opcode = OP_RD + OP_RESYNC, .dc = true}},
        {4791, {.opcode = OP_RD + OP_WRITE_ONLY, .dc = true, .payload_length = 8}},
        {4971, {.opcode = 0xC6, .payload_length = 24}},
        {4793, {.opcode = OP_READ_ONLY, .payload_length = 8}}, /* as UET, an unordered request */
        {4000, {.opcode = OP_ACK}},
    };
    uint8_t buffer[BUILD_BUFFER_SIZE];

    for (size_t i = 0; i < ROCE_COUNT(forms); i++) {
        struct roce_frame frame = build_transport(
            buffer, &(struct build_path){.dest_port = forms[i].port}, &forms[i].transport);
        uint8_t *ip_length = buffer + (frame.data - buffer) + 17;

        seed_built_frame(folder, frame);
        *ip_length -= 4;
        frame.wire_length = frame.captured_length -= 4;
        seed_built_frame(folder, frame);
    }
}

/* What the captures lack: tunnels, other link types and carriers, DCBX, markers and lz4. */
static void seed_the_rest(const char *folder)
{
    static uint8_t buffer[BUILD_BUFFER_SIZE];
    struct roce_dcbx dcbx = {.has_pfc = true, .ets.present = true, .application_count = 2};

    seed_path(folder,
              &(struct build_path){.carrier = ROCE_CARRIER_INFINIBAND, .link_type = ROCE_LINK_ERF});
    seed_path(folder, &(struct build_path){.carrier = ROCE_CARRIER_INFINIBAND, .no_grh = true});
    seed_path(folder,
              &(struct build_path){.carrier = ROCE_CARRIER_ROCEV1, .outer_vlan = 2, .vlan = 1});
    seed_path(folder, &(struct build_path){.carrier = ROCE_CARRIER_ROCEV2_IPV6, .options_size = 8});
    seed_path(folder, &(struct build_path){.link_type = ROCE_LINK_LINUX_SLL});
    seed_path(folder, &(struct build_path){.link_type = ROCE_LINK_LINUX_SLL2});
    seed_path(folder, &(struct build_path){.arista = true});
    for (unsigned kind = 0; kind < BUILD_TUNNEL_KINDS; kind++)
        seed_path(folder, &(struct build_path){.tunnels = {kind}});
    for (unsigned shim = 0; shim < BUILD_SHIMS; shim++)
        seed_path(folder, &(struct build_path){.shim = shim, .labels = shim % 3});
    seed_built_frame(folder, build_lldp(buffer, &(struct build_path){0}, &dcbx));
    dcbx.cee = true;
    seed_built_frame(folder, build_lldp(buffer, &(struct build_path){0}, &dcbx));
    seed_unanalysed(folder);

    for (unsigned i = 0; i < 8; i++) {
        FILE *file = create_script(folder, "mpa", "script", i);

        write_mpa_script(file, (uint8_t)(i << 6), i < 4 ? 1460 : 100);
        fclose(file);
    }

    FILE *file = create(folder, "sflow", "datagrams", 0);

    write_sflow_datagrams(file);
    fclose(file);
    file = create(folder, "reader", "lz4", 0);

    /* One stored block, which holds the header of a pcap file. */
    WRITE_BYTES(file, 0x04, 0x22, 0x4D, 0x18, 0x60, 0x40, 0x82, 24, 0, 0, 0x80, 0xD4, 0xC3, 0xB2,
                0xA1, 2, 0, 4, 0, [31] = 1, [38] = 0);
    fclose(file);
}

/* The script's number turns on each packet's view, then the series, then the strict checks. */
static void seed_nccl(const char *folder)
{
    for (unsigned i = 1; i <= 3; i++) {
        FILE *script = create_script(folder, "engine", "nccl", i);
        FILE *summary = create(folder, "summary", "nccl", 0);

        write_nccl_seeds(script, summary);
        fclose(summary);
        fclose(script);
    }
}

static void seed_logs(const char *folder)
{
    static const char *const logs[] = {
        "a:1:2 [0] NCCL WARN NET/IB: Got CQE with error (qp_num=17)\n"
        "a:1:2 [0] NCCL WARN NET/IB: Got completion from peer 10.0.0.2<45> with status=RETRY(12) "
        "localGid ::ffff:192.0.2.1 remoteGidsfd00::2 hca mlx5_0\r\n",
        "NET/IB : Got completion with \033[31merror\033[0m 5, opcode 0\n",
        "[a:1 :0:1] Retry on mlx5_0:1/RoCE (synd 0x15 vend 0x81)\n"
        "[a:1 :0:1] DCI QP 0x11 wqe[0]: SEND [rqpn 0x16 dlid=1 rlid 2 dgid=::ffff:192.0.2.2]\n",
        "send completion with error: remote access error [qpn 0x11]\n[rqpn 0x16]\n",
        "0: local address: LID 0x02 QPN 0x11\n0: remote address: LID 0000 QPN 0x16\n"
        "0: GID: 00:00:00:00:00:00:00:00:00:00:255:255:192:00:02:02\n"
        "0: Completion with error at client Failed status 12: qp_num 17 wr_id 0 syndrom 0x81\n",
        "mlx5: a: got completion with error:\n00000000 00008813 08000011 0000f6d2\n",
        "2025-03-03T12:00:00.5 a kernel: infiniband mlx5_0: dump_cqe:2:(pid 0): WC error: 4,\n"
        "2025-03-03T12:00:01.5 a kernel: cqe_dump: 00000030: "
        "00 00 00 00 00 00 81 04 08 00 00 11 00 00 00 e2\n",
        "[x] from a to: b error polling LP CQ status number 12\nWC error, qid 1, status: (12)\n"
        "CQ error on CQ 0x1, Request 0x2 (13)\n"
        "nvme nvme0: SEND for CQE 0x1 failed with status x (12)\n",
    };

    for (unsigned i = 0; i < ROCE_COUNT(logs); i++) {
        FILE *file = create(folder, "log", "lines", i);

        fputs(logs[i], file);
        fclose(file);
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 2);
    make_folder(argv[1]);
    for (int i = 2; i < argc; i++)
        seed_from_capture(argv[1], argv[i], (unsigned)i);
    seed_the_rest(argv[1]);
    seed_nccl(argv[1]);
    seed_logs(argv[1]);
    return EXIT_SUCCESS;
}
