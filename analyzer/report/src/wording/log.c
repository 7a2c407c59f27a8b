#include "wording/log.h"

#include "wording/sentences.h"

#define CONNECTIONS_NAMED 4

static const struct {
    const char *id;
    const char *name;
    const char *lack; /* why an error of it may name no connection */
} programs[] = {
    [ROCE_LOG_NCCL] = {"nccl", "NCCL", "Before 2.10, NCCL does not print the peer."},
    [ROCE_LOG_UCX] = {"ucx", "UCX", "UCX prints the QPs on the next line, which the log lacks."},
    [ROCE_LOG_PERFTEST] = {"perftest", "perftest",
                           "perftest prints the QPs in its banner, on standard output, and the log "
                           "has none before this line."},
    [ROCE_LOG_MLX5] = {"mlx5", "mlx5",
                       "The QP is in the four rows of hex that follow, which the log lacks."},
    [ROCE_LOG_OPEN_MPI] = {"open-mpi", "Open MPI",
                           "Open MPI prints the names of the hosts, which no packet carries, and "
                           "its qp_idx is no QP number."},
    [ROCE_LOG_SPDK] = {"spdk", "SPDK", "SPDK prints neither an address nor a QP number."},
    [ROCE_LOG_NVME] = {"nvme-rdma", "nvme-rdma",
                       "The kernel prints only the controller; 'nvme list-subsys' on that host "
                       "gives its addresses."},
};

const char *roce_log_program_id(enum roce_log_program program)
{
    return programs[program].id;
}

struct roce_sentence roce_log_overview(const struct roce_log_contents *log)
{
    struct roce_sentence out = {""};

    if (log->failures || !log->flushes)
        roce_say(&out, "%s",
                 log->failures ? roce_plural(log->failures, "error").text : "No known error");
    if (log->flushes)
        roce_say(&out, "%s%s", log->failures ? " and " : "",
                 roce_plural(log->flushes, "flushed work request").text);
    roce_say(&out, " in %s of %s.", roce_plural(log->line_count, "line").text,
             log->file_count == 1 ? log->first_file : roce_plural(log->file_count, "file").text);
    if (log->failures_left_out)
        roce_say(&out, " The first %s distinct ones were looked up, and %s after those were not.",
                 roce_count_text(ROCE_LOG_FAILURES).text,
                 roce_count_text(log->failures_left_out).text);
    if (!log->failures && !log->flushes)
        roce_say(&out, " Known are the failed work completions that NCCL, UCX, perftest, mlx5, "
                       "Open MPI, SPDK and nvme-rdma print. NCCL needs NCCL_DEBUG=WARN for its "
                       "line, and a watchdog's timeout names no connection.");
    return out;
}

static void say_end(struct roce_sentence *out, const char *word, const struct roce_log_end *end,
                    bool with_host)
{
    bool has_address = roce_log_knows(&end->address);

    if (has_address || (with_host && *end->host))
        roce_say(out, " %s %s", word,
                 has_address ? roce_address_text(&end->address).text : end->host);
    else if (end->first_qpn)
        roce_say(out, " %s", word);
    if (end->first_qpn != end->last_qpn)
        roce_say(out, " QPs %u-%u", end->first_qpn, end->last_qpn);
    else if (end->first_qpn)
        roce_say(out, " QP %u (0x%x)", end->first_qpn, end->first_qpn);
}

struct roce_sentence roce_log_error_text(const struct roce_log_error *error)
{
    struct roce_sentence out = {""};

    roce_say(&out, "%s%s%s", programs[error->program].name, *error->local.host ? " on " : "",
             error->local.host);
    if (*error->device)
        roce_say(&out, " (%s)", error->device);
    if (error->status < 0)
        roce_say(&out, ": a failed work request");
    else
        roce_say(&out, ": status %d", error->status);
    if (roce_status_text(error->status))
        roce_say(&out, " (%s)", roce_status_text(error->status));
    say_end(&out, "from", &error->local, false);
    say_end(&out, "to", &error->remote, true);
    if (roce_log_knows(&error->setup_peer) && !roce_log_knows(&error->remote.address))
        roce_say(&out, " with the TCP peer %s", roce_address_text(&error->setup_peer).text);
    if (error->count > 1)
        roce_say(&out, ", %s times", roce_count_text(error->count).text);
    return out;
}

struct subject {
    const struct roce_log_answers *answers;
    const struct roce_log_answer *answer;
    const struct roce_log_match *match;
    const struct roce_log_error *error;
};

typedef void answer_writer(struct roce_sentence *out, const struct subject *it);

static void say_connections(struct roce_sentence *out, const struct roce_log_match *match)
{
    uint32_t named = ROCE_MIN(match->connection_total, CONNECTIONS_NAMED);

    roce_say(out, "%s",
             match->connection_total == 1 ? "That is connection" : "That fits connections");
    for (uint32_t i = 0; i < named; i++)
        roce_say(out, "%s %u",
                 !i                                 ? ""
                 : i + 1 == match->connection_total ? " and"
                                                    : ",",
                 match->connections[i]);
    if (named < match->connection_total)
        roce_say(out, " and %s more", roce_count_text(match->connection_total - named).text);
}

static void say_vagueness(struct roce_sentence *out, const struct roce_log_error *error)
{
    if (error->local.first_qpn)
        roce_say(out, " The line has only a QP number, which other adapters use too.");
    else
        roce_say(out, " The line has only the address that NCCL set the connection up over, which "
                      "may be on another network. From 2.18 on it prints the RoCE addresses too.");
}

static void say_failed(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_log_match *match = it->match;

    say_connections(out, match);
    if (match->occurrence && match->connection_total > 1)
        roce_say(out, ". The first");
    if (match->occurrence)
        roce_say(out, ": %s", roce_occurrence_detail(match->occurrence).text);
    else
        roce_say(out, ": %s.", roce_finding_title(match->finding));
    if (roce_log_is_vague(it->error))
        say_vagueness(out, it->error);
}

static void say_local(struct roce_sentence *out, const struct subject *it)
{
    if (it->match->connection_total) {
        say_connections(out, it->match);
        roce_say(out, ". ");
    }
    roce_say(out, "The adapter raises this status by itself, and not for anything that the "
                  "network did. Its peers may then run out of retries.");
}

static void say_not_failed(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_log_match *match = it->match;

    say_connections(out, match);
    roce_say(out,
             ", which %s not fail within the capture. It may have ended too soon, or be of "
             "another run.",
             match->connection_total == 1 ? "does" : "do");
    if (match->outcome == ROCE_LOG_TROUBLED)
        roce_say(out, " Until then it shows: %s.", roce_finding_title(match->finding));
}

/* Without a connection to look at, the status is all that ties the line to the capture. */
static void say_same_status(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_snapshot *snapshot = it->answers->fabric->snapshot;
    uint64_t count = 0;

    if (it->error->status < 0 || it->error->status == ROCE_STATUS_FLUSHED)
        return;
    for (size_t i = 0; i < snapshot->finding_count; i++)
        if (roce_finding_types[snapshot->findings[i].kind].status == it->error->status)
            count += snapshot->findings[i].connection_total;
    if (count)
        roce_say(out, " In the capture, %s failed with this status; the line may be about %s.",
                 roce_plural(count, "connection").text, count == 1 ? "that" : "one of those");
    else
        roce_say(out, " No connection in the capture failed with this status.");
}

static void say_absent(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_log_error *error = it->error;

    if (roce_log_is_vague(error)) {
        roce_say(out, "No connection %s fails like this in the capture.",
                 error->local.first_qpn ? "with that QP" : "to that address");
        say_vagueness(out, error);
        say_same_status(out, it);
    } else if (!roce_log_knows(&error->remote.address)) {
        roce_say(out, "The capture has no connection between those QPs.");
    } else if (!roce_fabric_host(it->answers->fabric, &error->remote.address)) {
        roce_say(out, "The capture has no traffic of %s.",
                 roce_address_text(&error->remote.address).text);
    } else {
        roce_say(out, "The capture has traffic of %s, but not this connection.",
                 roce_address_text(&error->remote.address).text);
    }
}

static void say_unfollowed(struct roce_sentence *out, const struct subject *it)
{
    (void)it;
    roce_say(out, "That QP uses Mellanox DC, whose packets are decoded but not analysed.");
}

static void say_unnamed(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "%s", programs[it->error->program].lack);
    say_same_status(out, it);
}

static void say_flushed(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "%s only followed from an error: a QP that has failed gives back all its work.",
             roce_plural(it->answers->log->flushes, "flushed work request").text);
}

static void say_logger(struct roce_sentence *out, const struct roce_log_error *error)
{
    const struct roce_log_end *local = &error->local;
    bool has_address = roce_log_knows(&local->address);

    if (*local->host && has_address)
        roce_say(out, "%s (%s)", local->host, roce_address_text(&local->address).text);
    else if (has_address)
        roce_say(out, "%s", roce_address_text(&local->address).text);
    else
        roce_say(out, "%s", *local->host ? local->host : "the host that logged it");
}

static bool have_one_peer(const struct roce_log_answer *answer)
{
    for (size_t i = 1; i < answer->match_count; i++)
        if (!roce_address_equal(&answer->matches[i].error->remote.address,
                                &answer->matches->error->remote.address))
            return false;
    return answer->match_count > 1;
}

static void advise_capture(struct roce_sentence *out, const struct subject *it)
{
    const struct roce_log_error *error = it->error;

    roce_say(out, "Capture on ");
    say_logger(out, error);
    if (*error->device && error->program != ROCE_LOG_NVME)
        roce_say(out, ", device %s,", error->device);
    roce_say(out, " until the error comes again.");
    if (roce_log_knows(&error->remote.address))
        roce_say(out,
                 " A capture on %s%s at the same time shows whether the path fails, or the peer.",
                 roce_address_text(&error->remote.address).text,
                 have_one_peer(it->answer) ? ", which all these errors name," : "");
}

static void advise_failed(struct roce_sentence *out, const struct subject *it)
{
    if (!it->match->cause && it->match->occurrence)
        *out = roce_occurrence_advice(it->match->occurrence);
}

static void advise_local(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "Look at ");
    say_logger(out, it->error);
    roce_say(out, ": the lengths, keys and registration of the program's buffers, and what dmesg "
                  "says of the adapter. With GPU memory, also ACS and the IOMMU.");
}

static void advise_unfollowed(struct roce_sentence *out, const struct subject *it)
{
    roce_say(out, "Run the job with UCX_TLS=rc,sm,self. ");
    advise_capture(out, it);
}

static const struct {
    const char *id;
    const char *title;
    answer_writer *say;
    answer_writer *advise;
} outcomes[] = {
    [ROCE_LOG_FAILED] = {"failed", NULL, say_failed, advise_failed},
    [ROCE_LOG_LOCAL] = {"local", "An error inside the host", say_local, advise_local},
    [ROCE_LOG_TROUBLED] = {"troubled", "Its failure is not in the capture", say_not_failed,
                           advise_capture},
    [ROCE_LOG_INTACT] = {"intact", "Its failure is not in the capture", say_not_failed,
                         advise_capture},
    [ROCE_LOG_ABSENT] = {"absent", "Not found in the capture", say_absent, advise_capture},
    [ROCE_LOG_UNFOLLOWED] = {"unfollowed", "A transport that is not analysed", say_unfollowed,
                             advise_unfollowed},
    [ROCE_LOG_UNNAMED] = {"unnamed", "The line names no connection", say_unnamed, advise_capture},
    [ROCE_LOG_FLUSHED] = {"flushed", "Consequences", say_flushed, NULL},
};

const char *roce_log_outcome_id(enum roce_log_outcome outcome)
{
    return outcomes[outcome].id;
}

static struct subject subject_of(const struct roce_log_answers *answers,
                                 const struct roce_log_answer *answer)
{
    return (struct subject){answers, answer, answer->matches, answer->matches->error};
}

struct roce_sentence roce_log_title(const struct roce_log_answers *answers,
                                    const struct roce_log_answer *answer)
{
    const struct roce_log_match *match = answer->matches;
    struct roce_sentence out = {""};

    if (match->outcome != ROCE_LOG_FAILED) {
        roce_say(&out, "%s", outcomes[match->outcome].title);
    } else if (match->cause) {
        struct roce_sentence place = roce_cause_place(answers->fabric, match->cause);
        roce_say(&out, "%s%s%s", roce_cause_title(answers->fabric, match->cause).text,
                 *place.text ? " " : "", place.text);
    } else {
        roce_say(&out, "%s", roce_finding_title(match->finding));
    }
    return out;
}

struct roce_sentence roce_log_summary(const struct roce_log_answers *answers,
                                      const struct roce_log_answer *answer)
{
    struct subject subject = subject_of(answers, answer);
    struct roce_sentence out = {""};

    outcomes[subject.match->outcome].say(&out, &subject);
    return out;
}

struct roce_sentence roce_log_advice(const struct roce_log_answer *answer)
{
    struct subject subject = subject_of(NULL, answer);
    answer_writer *advise = outcomes[subject.match->outcome].advise;
    struct roce_sentence out = {""};

    if (subject.error->status == ROCE_STATUS_FLUSHED && subject.match->outcome != ROCE_LOG_FAILED &&
        advise)
        roce_say(&out, "A flush only follows from an error, or from a QP being closed. Look for "
                       "the first error earlier in the output, or in that of the other ranks.");
    else if (advise)
        advise(&out, &subject);
    return out;
}
