/* What each program prints when a work request fails. A line is known by a few words of it. */
#include <stdlib.h>

#include "base/bytes.h"
#include "base/macros.h"
#include "state.h"

/* The last of the four rows in which mlx5 dumps a completion. */
#define ROW_BYTES           16
#define ROW_SYNDROME        7
#define ROW_QPN             8 /* behind one byte of opcode */
#define ROW_OPCODE          15
#define CQE_REQUESTER_ERROR 0xD
#define CQE_RESPONDER_ERROR 0xE

struct line {
    struct roce_log *log;
    const char *text;
    const char *mark; /* the words that it was known by */
    const char *rest; /* what follows those */
    struct roce_log_error error;
};

static struct speaker *process_of(struct line *line)
{
    return speaker_by_process(line->log, line->text, line->mark, line->error.local.host);
}

static struct speaker *speaker_of(struct line *line)
{
    struct speaker *process = process_of(line);

    return process ? process : speaker_by_prefix(line->log, line->text, line->mark);
}

static struct speaker *begin(struct line *line, struct speaker *speaker)
{
    conclude(line->log, speaker);
    speaker->begun = line->error;
    return speaker;
}

static bool has_begun(const struct speaker *speaker, enum roce_log_program program)
{
    return speaker && speaker->begun.count && speaker->begun.program == program;
}

static void read_nccl_qp(struct line *line)
{
    take_qpn(&line->error.local, after(line->rest, "qp_num="), 10);
    if (line->error.local.first_qpn)
        begin(line, speaker_of(line));
}

static void read_nccl(struct line *line)
{
    struct roce_log_error *error = &line->error;
    const char *status = after(line->mark, "status=");
    const char *remote = after(line->rest, "remoteGid");
    struct speaker *speaker = speaker_of(line);

    if (has_begun(speaker, ROCE_LOG_NCCL)) {
        error->local = speaker->begun.local;
        speaker->begun.count = 0;
    }
    error->status = status ? status_at(status)
                           : (int)number_at(after(line->mark, "with error "), 10, UINT8_MAX);
    take_address(&error->setup_peer, after(line->mark, "from peer "));
    take_address(&error->local.address, after(line->rest, "localGid "));
    take_address(&error->remote.address, remote ? remote + strspn(remote, "s ") : NULL);
    take_name(error->device, after(line->rest, " hca "));
    if (error->status >= 0 || roce_log_knows(&error->setup_peer))
        add_error(line->log, error);
}

/* On RoCE, what UCX calls dlid is a UDP port, and the GID then takes its place. */
static void take_ucx_ends(struct roce_log_error *error, const char *text)
{
    const char *peer = after(text, "[rqpn ");
    const char *gid = after(peer, "dgid");

    take_qpn(&error->local, after(text, "QP 0x"), 16);
    take_qpn(&error->remote, peer, 16);
    take_lid(&error->remote.address, after(peer, "dlid="), 10);
    take_lid(&error->remote.address, after(peer, "rlid "), 10);
    take_address(&error->remote.address, gid ? gid + strspn(gid, "= ") : NULL);
    error->is_dc = strstr(text, "DCI QP 0x") != NULL;
}

static void read_ucx_mlx5(struct line *line)
{
    line->error.status = status_of_syndrome(number_at(line->rest, 16, UINT8_MAX));
    take_name(line->error.device, after(line->text, " on "));
    take_ucx_ends(&line->error, line->text);
    line->log->latest_ucx = begin(line, speaker_of(line));
}

static void read_ucx_verbs(struct line *line)
{
    line->error.status = status_in_words(line->rest);
    take_qpn(&line->error.local, after(line->rest, "qpn 0x"), 16);
    take_qpn(&line->error.local, after(line->rest, "qp 0x"), 16);
    take_ucx_ends(&line->error, line->rest);
    line->log->latest_ucx = begin(line, speaker_of(line));
}

/* A trace has such lines too, so they count only after an error. Some name no process. */
static void read_ucx_request(struct line *line)
{
    struct speaker *speaker = process_of(line);

    speaker = speaker ? speaker : line->log->latest_ucx;
    if (!has_begun(speaker, ROCE_LOG_UCX))
        return;
    take_ucx_ends(&speaker->begun, line->text);
    conclude(line->log, speaker);
}

/* The banner lists all local QPs, and then all remote ones. */
static void read_perftest_end(struct line *line)
{
    struct speaker *speaker = speaker_by_prefix(line->log, line->text, line->mark);
    const bool is_remote = *line->mark == 'r';
    struct roce_log_end *end = &speaker->banner[is_remote];
    struct roce_log_end more = {0};

    if (speaker->is_at_remote && !is_remote)
        memset(speaker->banner, 0, sizeof speaker->banner);
    speaker->is_at_remote = is_remote;
    take_lid(&end->address, line->rest, 16);
    take_qpn(&more, after(line->rest, "QPN "), 16);
    if (!more.first_qpn)
        return;
    end->first_qpn = end->first_qpn ? ROCE_MIN(end->first_qpn, more.first_qpn) : more.first_qpn;
    end->last_qpn = ROCE_MAX(end->last_qpn, more.last_qpn);
}

static void read_perftest_gid(struct line *line)
{
    struct speaker *speaker = speaker_by_prefix(line->log, line->text, line->mark);
    struct roce_log_end *end = &speaker->banner[speaker->is_at_remote];

    if (end->first_qpn)
        take_address(&end->address, line->rest);
}

static void read_perftest_failure(struct line *line)
{
    const char *heading = strstr(line->text, "Completion with error at");
    const struct speaker *speaker =
        speaker_by_prefix(line->log, line->text, heading ? heading : line->mark);

    line->error.status = status_at(line->rest + (*line->rest == ' '));
    line->error.local = speaker->banner[0];
    line->error.remote = speaker->banner[1];
    take_qpn(&line->error.local, after(line->rest, "qp_num "), 10);
    add_error(line->log, &line->error);
}

/* Without a launcher's prefix, the dumps of several processes may be under way as one speaker's. */
static void begin_dump(struct line *line, const char *message)
{
    struct speaker *speaker = speaker_by_prefix(line->log, line->text, message);
    struct roce_log_error *begun = &speaker->begun;

    line->log->has_dumps = true;
    if (!has_begun(speaker, ROCE_LOG_MLX5)) {
        begin(line, speaker);
        return;
    }
    if (strcmp(begun->local.host, line->error.local.host) != 0)
        *begun->local.host = '\0';
    if (strcmp(begun->device, line->error.device) != 0)
        *begun->device = '\0';
    if (begun->status != line->error.status)
        begun->status = ROCE_UNKNOWN;
    begun->count++;
}

static void read_mlx5_library(struct line *line)
{
    take_name(line->error.local.host, line->rest);
    begin_dump(line, line->mark);
}

static void read_mlx5_kernel(struct line *line)
{
    const char *driver = strstr(line->text, "infiniband ");

    take_name(line->error.local.host, name_before(line->text, strstr(line->text, " kernel:")));
    take_name(line->error.device, after(driver, " "));
    line->error.status = status_at(after(line->rest, "WC error: "));
    begin_dump(line, driver ? driver : name_before(line->text, after(line->text, "mlx5")));
}

/* Sixteen bytes, in groups of `digits` hex digits. */
static bool take_row(const char *text, size_t digits, uint8_t row[ROW_BYTES])
{
    for (size_t i = 0; i < ROW_BYTES; i++, text += 2) {
        if (i > 0 && 2 * i % digits == 0 && *text++ != ' ')
            return false;
        if (strspn(text, HEX_DIGITS) < 2)
            return false;
        row[i] = (uint8_t)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
    }
    return true;
}

/* Returns where the row begins in the line, or NULL. */
static const char *find_row(const char *text, uint8_t row[ROW_BYTES])
{
    const char *offset = strstr(text, "00000030: ");
    const char *label = strstr(text, "cqe_dump: ");

    if (offset)
        return !take_row(after(offset, " "), 2, row) ? NULL : label ? label : offset;
    for (const char *space = strchr(text, ' '); space; space = strchr(space + 1, ' '))
        if (space - text >= 8 && take_row(space - 8, 8, row))
            return space - 8;
    return NULL;
}

/* The row is known by what it holds and not by its place, since other lines may come between. */
static void read_dump(struct roce_log *log, const char *text)
{
    uint8_t row[ROW_BYTES];
    const char *start = find_row(text, row);

    if (!start || status_of_syndrome(row[ROW_SYNDROME]) < 0 ||
        (row[ROW_OPCODE] >> 4 != CQE_REQUESTER_ERROR &&
         row[ROW_OPCODE] >> 4 != CQE_RESPONDER_ERROR))
        return;

    struct speaker *speaker = speaker_by_prefix(log, text, start);
    if (!has_begun(speaker, ROCE_LOG_MLX5))
        return;

    struct roce_log_error error = speaker->begun;
    speaker->begun.count--;
    error.count = 1;
    error.status = status_of_syndrome(row[ROW_SYNDROME]);
    error.local.first_qpn = error.local.last_qpn = roce_be32(row + ROW_QPN) & 0xFFFFFF;
    add_error(log, &error);
}

static void read_open_mpi(struct line *line)
{
    const char *hosts = after(line->text, "] from ");

    line->error.status = status_at(line->rest);
    take_name(line->error.local.host, hosts);
    take_name(line->error.remote.host, after(hosts, " to: "));
    add_error(line->log, &line->error);
}

static void read_status_only(struct line *line)
{
    const char *label = after(line->rest, "status");

    line->error.status = status_at(after(label ? label : line->rest, "("));
    take_name(line->error.device, after(line->text, "nvme "));
    add_error(line->log, &line->error);
}

/* The first row that fits is taken. Most lines of a log lack the marks, and cost little. */
static const struct form {
    const char *mark;
    const char *proof; /* other words that the line must hold */
    enum roce_log_program program;
    void (*read)(struct line *line);
} forms[] = {
    {"Got completion ", "NET/IB", ROCE_LOG_NCCL, read_nccl},
    {"Got CQE with error", "NET/IB", ROCE_LOG_NCCL, read_nccl_qp},
    {"(synd 0x", " vend 0x", ROCE_LOG_UCX, read_ucx_mlx5},
    {"completion with error", "qpn 0x", ROCE_LOG_UCX, read_ucx_verbs},
    {"completion with error", "on qp 0x", ROCE_LOG_UCX, read_ucx_verbs},
    {"QP 0x", " wqe[", ROCE_LOG_UCX, read_ucx_request},
    {"[rqpn 0x", "", ROCE_LOG_UCX, read_ucx_request},
    {"local address: LID ", "QPN ", ROCE_LOG_PERFTEST, read_perftest_end},
    {"remote address: LID ", "QPN ", ROCE_LOG_PERFTEST, read_perftest_end},
    {"GID: ", "", ROCE_LOG_PERFTEST, read_perftest_gid},
    {"Failed status", " syndrom", ROCE_LOG_PERFTEST, read_perftest_failure},
    {"mlx5: ", "got completion with error", ROCE_LOG_MLX5, read_mlx5_library},
    {"dump_cqe:", "mlx5", ROCE_LOG_MLX5, read_mlx5_kernel},
    {"status number ", "error polling ", ROCE_LOG_OPEN_MPI, read_open_mpi},
    {"WC error, qid ", "", ROCE_LOG_SPDK, read_status_only},
    {"rror on CQ 0x", "equest 0x", ROCE_LOG_SPDK, read_status_only},
    {" for CQE 0x", "failed with status", ROCE_LOG_NVME, read_status_only},
};

void read_line(struct roce_log *log, const char *text)
{
    for (const struct form *form = forms; form < forms + ROCE_COUNT(forms); form++) {
        const char *mark = strstr(text, form->mark);

        if (!mark || !strstr(text, form->proof))
            continue;
        form->read(&(struct line){log, text, mark, mark + strlen(form->mark),
                                  .error = {form->program, ROCE_UNKNOWN, .file = log->file,
                                            .line = log->line_number, .count = 1}});
        return;
    }
    if (log->has_dumps)
        read_dump(log, text);
}
