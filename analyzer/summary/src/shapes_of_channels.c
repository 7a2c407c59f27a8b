/* NCCL's channels and their bursts. */
#include "shapes.h"

/* clang-format off */
static const char *const layout_names[] = {
    [ROCE_NCCL_NONE] = "none",
    [ROCE_NCCL_CUT] = "cut",
    [ROCE_NCCL_2_20] = "2.20",
    [ROCE_NCCL_2_24] = "2.24",
    [ROCE_NCCL_2_30] = "2.30",
    [ROCE_NCCL_2_12] = "2.12",
    [ROCE_NCCL_2_9] = "2.9",
    [ROCE_NCCL_2_7] = "2.7",
    [ROCE_NCCL_PACKED] = "packed",
};
static const struct shape as_layout = NAMES(layout_names);
static const struct shape as_end = RANGE(0, 1, 0);
static const struct shape as_rank = RANGE(0, INT32_MAX, 0);

const struct shape as_channel = RECORD(
    FIELD(roce_channel, connection, as_number),
    FIELD(roce_channel, receiver_end, as_end),
    FIELD(roce_channel, layout, as_layout),
    LIST(roce_channel, ranks, as_rank, rank_count),
    FIELD(roce_channel, room, as_number),
    FIELD(roce_channel, qps, as_number),
    FIELD(roce_channel, began_earlier, as_flag),
    FIELD(roce_channel, awaits_ack, as_flag),
    FIELD(roce_channel, open, as_number),
    FIELD(roce_channel, last_ns, as_time),
    FIELD(roce_channel, forgotten, as_number),
    FIELD(roce_channel, burst_count, as_number));

const struct shape as_burst = RECORD(
    FIELD(roce_burst, frame, as_number),
    FIELD(roce_burst, offered_ns, as_time),
    FIELD(roce_burst, first_data_ns, as_time),
    FIELD(roce_burst, last_data_ns, as_time),
    FIELD(roce_burst, taken_ns, as_time),
    FIELD(roce_burst, bytes, as_number),
    FIELD(roce_burst, sending_ns, as_time),
    FIELD(roce_burst, unready_ns, as_time),
    FIELD(roce_burst, recovering_ns, as_time));
/* clang-format on */
