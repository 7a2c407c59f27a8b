/* The statuses of a work completion, as verbs number and word them and as mlx5 codes them. */
#include "base/macros.h"
#include "state.h"

static const struct {
    const char *text;
    uint8_t syndrome;
    bool is_local;
} statuses[] = {
    [1] = {"local length error", 0x01, true},
    [2] = {"local QP operation error", 0x02, true},
    [3] = {"local EE context operation error", 0, true},
    [4] = {"local protection error", 0x04, true},
    [5] = {"work request flushed", 0x05, false},
    [6] = {"memory management operation error", 0x06, true},
    [7] = {"bad response error", 0x10, false},
    [8] = {"local access error", 0x11, true},
    [9] = {"remote invalid request error", 0x12, false},
    [10] = {"remote access error", 0x13, false},
    [11] = {"remote operation error", 0x14, false},
    [12] = {"transport retry counter exceeded", 0x15, false},
    [13] = {"RNR retry counter exceeded", 0x16, false},
    [16] = {"aborted error", 0x22, false},
    [19] = {"fatal error", 0, true},
    [20] = {"response timeout error", 0, false},
    [21] = {"general error", 0, false},
};

static bool is_listed(int status)
{
    return status > 0 && (size_t)status < ROCE_COUNT(statuses);
}

const char *roce_status_text(int status)
{
    return is_listed(status) ? statuses[status].text : NULL;
}

bool roce_status_is_local(int status)
{
    return is_listed(status) && statuses[status].is_local;
}

int status_of_syndrome(int64_t syndrome)
{
    for (int status = 1; syndrome > 0 && is_listed(status); status++)
        if (statuses[status].syndrome == syndrome)
            return status;
    return ROCE_UNKNOWN;
}

int status_in_words(const char *text)
{
    for (int status = 1; is_listed(status); status++)
        if (statuses[status].text && strcasestr(text, statuses[status].text))
            return status;
    return ROCE_UNKNOWN;
}
