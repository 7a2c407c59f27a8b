#include "records.h"

const struct record_type roce_record_types[RECORD_KIND_COUNT] = {
    [RECORD_HEADING] = {"rocescope_summary", &as_heading, sizeof(struct heading)},
    [RECORD_POINT] = {"point", &as_point, sizeof(struct roce_point)},
    [RECORD_INPUTS] = {"inputs", &as_inputs, sizeof(struct roce_inputs)},
    [RECORD_SNAPSHOT] = {"counts", &as_snapshot, sizeof(struct roce_snapshot)},
    [RECORD_FILE] = {"file", &as_file, sizeof(struct roce_input_file)},
    [RECORD_INTERFACE] = {"interface", &as_interface, sizeof(struct roce_input_interface)},
    [RECORD_PAUSE] = {"pause", &as_pause_row, sizeof(struct roce_pause_row)},
    [RECORD_DCBX] = {"dcbx", &as_dcbx_row, sizeof(struct roce_dcbx_row)},
    [RECORD_PORT] = {"port", &as_port_row, sizeof(struct roce_port_row)},
    [RECORD_CROSSING] = {"crossing", &as_crossing, sizeof(struct roce_crossing)},
    [RECORD_CONNECTION] = {"connection", &as_connection, sizeof(struct roce_connection)},
    [RECORD_TRAIL] = {"trail", &as_trail, sizeof(struct roce_trail)},
    [RECORD_QUEUE] = {"nvme", &as_storage_queue, sizeof(struct roce_storage_queue)},
    [RECORD_CHANNEL] = {"channel", &as_channel, sizeof(struct roce_channel)},
    [RECORD_BURST] = {"burst", &as_burst, sizeof(struct roce_burst)},
    [RECORD_DIGEST] = {"digest", &as_digest, sizeof(struct roce_digest)},
    [RECORD_FINDING] = {"finding", &as_finding, sizeof(struct roce_finding)},
};
