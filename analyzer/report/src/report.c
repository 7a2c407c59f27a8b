#include "internal.h"

bool roce_inputs_complete(const struct roce_inputs *inputs)
{
    for (size_t i = 0; i < inputs->file_count; i++)
        if (inputs->files[i].problem)
            return false;
    return !inputs->interrupted && !inputs->out_of_memory;
}

bool roce_has_untimed_pauses(const struct roce_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->pause_count; i++)
        if (snapshot->pauses[i].xoff > 0 && snapshot->pauses[i].paused_ns < 0)
            return true;
    return false;
}

bool roce_rank_scope(const struct roce_scope *scope, size_t limit,
                     struct roce_ranking_request *requests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!roce_ranking_init(&requests[i].ranking, ROCE_MIN(limit, scope->connection_count))) {
            while (i-- > 0)
                roce_ranking_free(&requests[i].ranking);
            return false;
        }
    }
    for (size_t index = 0; index < scope->snapshot->connection_count; index++) {
        struct roce_connection connection;
        roce_scope_connection(scope, index, &connection);
        if (!roce_selection_matches(scope->selection, &connection))
            continue;
        for (size_t i = 0; i < count; i++) {
            uint64_t score = roce_order_score(requests[i].order, &connection);
            if (score > 0 || !requests[i].skip_zero)
                roce_ranking_offer(&requests[i].ranking, score, index);
        }
    }
    for (size_t i = 0; i < count; i++)
        roce_ranking_sort(&requests[i].ranking);
    return true;
}

struct roce_text roce_finding_name(enum roce_finding_kind kind)
{
    const struct roce_finding_type *type = &roce_finding_types[kind];
    struct roce_text name;
    snprintf(name.text, sizeof name.text, "%s%s%s", type->id, type->cause ? ":" : "",
             type->cause ? type->cause : "");
    return name;
}

const struct withheld_words *roce_withheld_words(unsigned bit)
{
    static const struct withheld_words words[ROCE_WITHHELD_COUNT] = {
        {"latency", "latency"},     {"rates", "rates"},      {"shares", "shares of time"},
        {"timeouts", "timeouts"},   {"sequence", "resends"}, {"naks", "NAKs"},
        {"work", "completed work"},
    };
    return &words[bit];
}

const char *roce_selector_name(unsigned selector)
{
    static const char *const names[] = {
        [ROCE_DCBX_ETHERTYPE] = "ethertype", [ROCE_DCBX_TCP_PORT] = "tcp-port",
        [ROCE_DCBX_UDP_PORT] = "udp-port",   [ROCE_DCBX_ANY_PORT] = "port",
        [ROCE_DCBX_DSCP] = "dscp",
    };
    return selector < ROCE_COUNT(names) && names[selector] ? names[selector] : "reserved";
}

const char *roce_ets_algorithm_name(unsigned algorithm)
{
    static const char *const names[] = {"strict", "credit-based", "ets"};
    if (algorithm < ROCE_COUNT(names))
        return names[algorithm];
    return algorithm == UINT8_MAX ? "vendor" : "reserved";
}
