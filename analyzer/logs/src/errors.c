/* Keeps each error once, however often it is repeated. */
#include "state.h"

static uint64_t add_end(uint64_t key, const struct roce_log_end *end)
{
    key = add_to_key(key, &end->address, sizeof end->address);
    key = add_to_key(key, &end->first_qpn, sizeof end->first_qpn);
    key = add_to_key(key, &end->last_qpn, sizeof end->last_qpn);
    /* PyTorch repeats NCCL's line without the host's name, which an address makes needless. */
    return roce_log_knows(&end->address) ? key : add_to_key(key, end->host, strlen(end->host) + 1);
}

static uint64_t key_of(const struct roce_log_error *error)
{
    uint64_t key = add_to_key(error->program, &error->status, sizeof error->status);

    key = add_end(add_end(key, &error->local), &error->remote);
    key = add_to_key(key, &error->setup_peer, sizeof error->setup_peer);
    return add_to_key(key, error->device, strlen(error->device));
}

void add_error(struct roce_log *log, const struct roce_log_error *error)
{
    struct roce_log_contents *contents = &log->contents;
    const bool is_flush = error->status == ROCE_STATUS_FLUSHED;
    const uint64_t key = key_of(error);

    if (error->status == 0)
        return;
    *(is_flush ? &contents->flushes : &contents->failures) += error->count;
    for (size_t i = 0; i < contents->error_count; i++) {
        if (log->error_keys[i] == key) {
            log->errors[i].count += error->count;
            return;
        }
    }
    if (is_flush ? log->flush_count == ROCE_LOG_FLUSHES
                 : contents->error_count - log->flush_count == ROCE_LOG_FAILURES) {
        contents->failures_left_out += is_flush ? 0 : error->count;
        return;
    }
    log->flush_count += is_flush;
    log->error_keys[contents->error_count] = key;
    log->errors[contents->error_count++] = *error;
}
