/* Finds the connections that a log's errors name, and why those failed. */
#include "report/log_answers.h"

#include "base/array.h"
#include "base/end.h"

/* How well what happened to a connection bears an error out. Only the best are listed. */
enum fit {
    FIT_NONE,
    FIT_INTACT,
    FIT_TROUBLED,
    FIT_FAILED_OTHERWISE, /* with another status, or at the other end */
    FIT_FAILED,
};

enum agreement {
    DIFFERS,
    POSSIBLE, /* the log has a QP number, and the capture lacks it */
    AGREES,
};

struct candidate {
    const struct roce_scope *scope;
    const struct roce_fabric *fabric;
    struct roce_connection connection;
    const struct roce_digest *digests; /* its own */
    size_t digest_count;
};

static const struct roce_address *peer_of(const struct roce_log_error *error)
{
    return roce_log_knows(&error->remote.address) ? &error->remote.address : &error->setup_peer;
}

static bool names_connection(const struct roce_log_error *error)
{
    return roce_log_knows(peer_of(error)) || error->local.first_qpn || error->remote.first_qpn;
}

static bool may_be_at(const struct roce_address *logged, const struct roce_end *end)
{
    return roce_address_equal(logged, &end->address) || !roce_log_knows(logged);
}

static enum agreement compare_qp(const struct roce_log_end *logged, const struct roce_end *end)
{
    if (!logged->first_qpn || end->qpn < 0)
        return POSSIBLE;
    return (uint32_t)end->qpn >= logged->first_qpn && (uint32_t)end->qpn <= logged->last_qpn
               ? AGREES
               : DIFFERS;
}

static enum agreement compare(const struct roce_log_error *error, const struct roce_end *local,
                              const struct roce_end *remote)
{
    /* Beside a QP number, a TCP peer on another network must not rule the connection out. */
    const struct roce_address *peer =
        error->local.first_qpn ? &error->remote.address : peer_of(error);

    if (!may_be_at(peer, remote) || !may_be_at(&error->local.address, local))
        return DIFFERS;

    enum agreement near = compare_qp(&error->local, local);
    enum agreement far = compare_qp(&error->remote, remote);
    if (near == DIFFERS || far == DIFFERS)
        return DIFFERS;
    if (near == AGREES || far == AGREES || !(error->local.first_qpn || error->remote.first_qpn))
        return AGREES;
    return roce_log_knows(peer) ? POSSIBLE : DIFFERS;
}

static const struct roce_occurrence *worst_of(const struct candidate *candidate,
                                              enum roce_finding_kind kind,
                                              const struct roce_address *source)
{
    const struct roce_occurrence *found = NULL;

    for (size_t i = 0; i < candidate->digest_count; i++) {
        const struct roce_occurrence *it = &candidate->digests[i].worst;

        if (it->kind == kind && (!found || roce_address_equal(&it->source, source)))
            found = it;
    }
    return found;
}

static enum fit fit_of(const struct roce_log_error *error, const struct roce_end *local,
                       enum roce_finding_kind kind, const struct roce_occurrence *occurrence)
{
    const struct roce_finding_type *type = &roce_finding_types[kind];
    bool is_requester = !occurrence || roce_address_equal(&occurrence->source, &local->address);

    if (type->status || kind == ROCE_FINDING_TERMINATE) {
        /* The responder that refuses a request logs a local error. */
        bool is_refusal = roce_status_is_local(error->status) && !is_requester &&
                          roce_findings_have(roce_finding_lookup("fatal-nak"), kind);

        return is_refusal || (type->status == error->status && is_requester) ? FIT_FAILED
                                                                             : FIT_FAILED_OTHERWISE;
    }
    return (occurrence ? occurrence->severity : type->severity) > ROCE_SEVERITY_INFO ? FIT_TROUBLED
                                                                                     : FIT_INTACT;
}

static bool lists(const struct roce_cause *cause, uint32_t number)
{
    for (uint32_t i = 0; i < cause->connection_count; i++)
        if (cause->connections[i] == number)
            return true;
    return false;
}

/* A cause lists only its worst connections. For another it must be the only one that can be it. */
static const struct roce_cause *cause_of(const struct candidate *candidate,
                                         enum roce_finding_kind kind)
{
    const struct roce_connection *connection = &candidate->connection;
    const struct roce_cause *possible = NULL;
    size_t count = 0;

    for (size_t i = 0; i < candidate->fabric->cause_count; i++) {
        const struct roce_cause *cause = &candidate->fabric->causes[i];

        if (cause->severity == ROCE_SEVERITY_INFO || !roce_findings_have(cause->explains, kind))
            continue;
        if (cause->kind == ROCE_CAUSE_FINDING || lists(cause, connection->number))
            return cause;
        if (cause->connection_total > cause->connection_count &&
            (!cause->has_host || may_be_at(&cause->host, &connection->ends[0]) ||
             may_be_at(&cause->host, &connection->ends[1]))) {
            possible = cause;
            count++;
        }
    }
    return count == 1 ? possible : NULL;
}

/* As if the error were logged at this end. */
static struct roce_log_match judge(const struct candidate *candidate,
                                   const struct roce_log_error *error, size_t end,
                                   enum agreement agreement)
{
    const struct roce_end *local = &candidate->connection.ends[end];
    struct roce_log_match match = {error, .finding = ROCE_FINDING_KIND_COUNT, .fit = FIT_INTACT};

    ROCE_FOR_EACH_KIND(kind, candidate->connection.findings) {
        const struct roce_occurrence *occurrence = worst_of(candidate, kind, &local->address);
        enum fit fit = fit_of(error, local, kind, occurrence);

        if (fit > match.fit)
            match = (struct roce_log_match){error, .finding = kind, occurrence, .fit = fit};
    }
    /* Where the line leaves room for doubt, only the very failure that it tells of will do. */
    if (match.fit < FIT_FAILED && (agreement == POSSIBLE || roce_log_is_vague(error)))
        match.fit = FIT_NONE;
    /* A connection whose QP number is confirmed outranks any that may merely have it. */
    if (match.fit && agreement == AGREES)
        match.fit += FIT_FAILED;
    return match;
}

static void offer(struct roce_log_match *best, const struct candidate *candidate)
{
    const struct roce_connection *connection = &candidate->connection;
    struct roce_log_match match = {0};

    for (size_t end = 0; end < ROCE_COUNT(connection->ends); end++) {
        enum agreement agreement =
            compare(best->error, &connection->ends[end], &connection->ends[!end]);
        if (agreement == DIFFERS)
            continue;

        struct roce_log_match here = judge(candidate, best->error, end, agreement);
        if (here.fit > match.fit)
            match = here;
    }
    if (!match.fit || match.fit < best->fit)
        return;
    if (match.fit > best->fit) {
        *best = match;
        if (match.finding != ROCE_FINDING_KIND_COUNT)
            best->cause = cause_of(candidate, match.finding);
    }
    if (best->connection_total < ROCE_LOG_CONNECTIONS)
        best->connections[best->connection_total] = connection->number;
    best->connection_total++;
}

/* Both are in the order of the connections' numbers. A window's digests have other numbers. */
static void find_digests(struct candidate *candidate, size_t *cursor)
{
    const struct roce_scope *scope = candidate->scope;
    const struct roce_digest *digests = scope->snapshot->digests;
    size_t count = scope->window && scope->window->labels ? 0 : scope->snapshot->digest_count;

    candidate->digest_count = 0;
    for (; *cursor < count && digests[*cursor].worst.connection <= candidate->connection.number;
         ++*cursor) {
        if (digests[*cursor].worst.connection == candidate->connection.number &&
            candidate->digest_count++ == 0)
            candidate->digests = &digests[*cursor];
    }
}

static bool is_mere_flush(const struct roce_log_contents *log, const struct roce_log_error *error)
{
    return error->status == ROCE_STATUS_FLUSHED && log->failures > 0;
}

static void match_all(struct roce_log_answers *answers, const struct roce_scope *scope)
{
    const struct roce_log_contents *log = answers->log;
    struct candidate candidate = {.scope = scope, .fabric = answers->fabric};
    size_t cursor = 0;

    for (size_t index = 0; log->error_count && index < scope->snapshot->connection_count; index++) {
        roce_scope_connection(scope, index, &candidate.connection);
        find_digests(&candidate, &cursor);
        for (size_t i = 0; i < log->error_count; i++) {
            const struct roce_log_error *error = &log->errors[i];

            if (names_connection(error) && !error->is_dc && !is_mere_flush(log, error))
                offer(&answers->matches[i], &candidate);
        }
    }
}

static enum roce_log_outcome outcome_of(const struct roce_log_contents *log,
                                        const struct roce_log_match *match)
{
    const struct roce_log_error *error = match->error;
    unsigned fit = match->fit > FIT_FAILED ? match->fit - FIT_FAILED : match->fit;
    bool is_local = roce_status_is_local(error->status);

    if (is_mere_flush(log, error))
        return ROCE_LOG_FLUSHED;
    if (fit >= (is_local ? FIT_FAILED : FIT_FAILED_OTHERWISE))
        return ROCE_LOG_FAILED;
    if (is_local)
        return ROCE_LOG_LOCAL;
    if (fit != FIT_NONE)
        return fit == FIT_TROUBLED ? ROCE_LOG_TROUBLED : ROCE_LOG_INTACT;
    if (error->is_dc)
        return ROCE_LOG_UNFOLLOWED;
    return names_connection(error) ? ROCE_LOG_ABSENT : ROCE_LOG_UNNAMED;
}

/* Each program's lines fall short in their own way. */
static int vague_program(const struct roce_log_error *error)
{
    return roce_log_is_vague(error) ? (int)error->program : ROCE_UNKNOWN;
}

/* Causes lie in one array, worst first. */
static int by_answer(const struct roce_log_match *a, const struct roce_log_match *b)
{
    const bool is_about_line = a->outcome == ROCE_LOG_ABSENT || a->outcome == ROCE_LOG_UNNAMED;
    const int orders[] = {
        ROCE_ORDER(a->outcome, b->outcome),
        ROCE_ORDER((uintptr_t)a->cause - 1, (uintptr_t)b->cause - 1),
        a->cause ? 0 : ROCE_ORDER(a->finding, b->finding),
        ROCE_ORDER(b->error->status, a->error->status),
        is_about_line ? ROCE_ORDER(vague_program(a->error), vague_program(b->error)) : 0,
    };

    for (size_t i = 0; i < ROCE_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

static int by_answer_and_place(const void *left, const void *right)
{
    const struct roce_log_match *a = left;
    const struct roce_log_match *b = right;
    int order = by_answer(a, b);

    return order ? order : ROCE_ORDER(a->error, b->error);
}

static void gather(struct roce_log_answers *answers)
{
    const size_t count = answers->log->error_count;

    for (struct roce_log_match *it = answers->matches; it < ROCE_END(answers->matches, count);
         it++) {
        it->outcome = outcome_of(answers->log, it);
        if (it->outcome == ROCE_LOG_LOCAL) {
            it->finding = ROCE_FINDING_KIND_COUNT;
            it->occurrence = NULL;
            it->cause = NULL;
        }
    }
    qsort(answers->matches, count, sizeof *answers->matches, by_answer_and_place);
    for (const struct roce_log_match *it = answers->matches; it < ROCE_END(answers->matches, count);
         it++) {
        if (it == answers->matches || by_answer(it - 1, it))
            answers->answers[answers->count++].matches = it;
        answers->answers[answers->count - 1].match_count++;
        answers->answers[answers->count - 1].times += it->error->count;
    }
}

struct roce_log_answers *roce_answer_log(const struct roce_log_contents *log,
                                         const struct roce_scope *scope,
                                         const struct roce_fabric *fabric)
{
    struct roce_log_answers *answers = calloc(1, sizeof *answers);

    if (!answers)
        return NULL;
    *answers = (struct roce_log_answers){
        log, fabric, .answers = calloc(log->error_count + 1, sizeof *answers->answers),
        .matches = calloc(log->error_count + 1, sizeof *answers->matches)};
    if (!answers->answers || !answers->matches) {
        roce_log_answers_free(answers);
        return NULL;
    }
    for (size_t i = 0; i < log->error_count; i++)
        answers->matches[i] =
            (struct roce_log_match){&log->errors[i], .finding = ROCE_FINDING_KIND_COUNT};
    match_all(answers, scope);
    gather(answers);
    return answers;
}

void roce_log_answers_free(struct roce_log_answers *answers)
{
    if (!answers)
        return;
    free(answers->answers);
    free(answers->matches);
    free(answers);
}

bool roce_log_points_to(const struct roce_log_answers *answers, const struct roce_cause *cause)
{
    for (size_t i = 0; answers && i < answers->count; i++) {
        const struct roce_log_match *match = answers->answers[i].matches;

        if (match->outcome == ROCE_LOG_FAILED && match->cause == cause)
            return true;
    }
    return false;
}
