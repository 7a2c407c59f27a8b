/* The engine and the reports, on a script of RoCE traffic. script.h describes the input. */
#include "script.h"
#include "support/builder.h"
#include "twins.h"

#define PSN_MASK 0xFFFFFF

/* Long enough to outrun the engine's windows, and short enough to keep every input quick. */
#define MAX_FRAMES 6000

struct lane {
    uint32_t qpn; /* of its destination */
    uint32_t next_psn;
    uint32_t messages; /* requests that it has ended */
};

struct script {
    struct input input;
    struct twins twins;
    struct lane lanes[LANES];
    uint32_t mirror_sequence;
    uint16_t ip_id;
    uint8_t buffer[BUILD_BUFFER_SIZE];
};

/* Most share two hosts, since that is what makes pairing hard. */
static struct build_path path_of(struct script *script, unsigned lane)
{
    static const struct {
        uint8_t ends[2];
        uint8_t carrier;
    } connections[LANES / 2] = {
        {{1, 2}, ROCE_CARRIER_ROCEV2_IPV4}, {{1, 2}, ROCE_CARRIER_ROCEV2_IPV4},
        {{1, 2}, ROCE_CARRIER_ROCEV2_IPV4}, {{1, 2}, ROCE_CARRIER_ROCEV2_IPV4},
        {{3, 2}, ROCE_CARRIER_ROCEV2_IPV4}, {{1, 1}, ROCE_CARRIER_ROCEV2_IPV4},
        {{1, 2}, ROCE_CARRIER_ROCEV1},      {{4, 5}, ROCE_CARRIER_INFINIBAND},
    };

    return (struct build_path){
        .carrier = connections[lane / 2].carrier,
        .source = build_host(connections[lane / 2].ends[lane % 2]),
        .destination = build_host(connections[lane / 2].ends[!(lane % 2)]),
        .source_port = (uint16_t)(49152 + lane / 4),
        .ip_id = ++script->ip_id,
        .dscp = 26,
        .ecn = 2,
    };
}

static void bend_path(struct script *script, struct build_path *path, uint8_t quirk)
{
    uint8_t value = quirk >> 4;

    switch (quirk & 0xF) {
    case QUIRK_CE:
        path->ecn = ~value & 3;
        break;
    case QUIRK_CUT:
        path->snap_length = 54U + value * value;
        break;
    case QUIRK_DSCP:
        path->dscp = (uint8_t)(value * 4);
        break;
    case QUIRK_PCP:
        path->pcp = value & 7;
        path->vlan = value >> 3;
        break;
    case QUIRK_SECOND_COPY:
        path->ip_id = --script->ip_id;
        path->hop_limit = (uint8_t)(64 - value % 2);
        path->interface = value >> 3;
        break;
    case QUIRK_MIRRORED:
        path->tunnels[0] = path->carrier == ROCE_CARRIER_INFINIBAND ? 0 : BUILD_ERSPAN2;
        path->mirror_sequence = script->mirror_sequence += value - 2U;
        break;
    case QUIRK_PORT:
        path->source_port = (uint16_t)(49152 + value);
        break;
    case QUIRK_INTERFACE:
        path->interface = value % 2;
        break;
    case QUIRK_OTHER_HOST:
        path->source = build_host(value);
        break;
    default:
        break;
    }
}

static void bend_transport(struct build_transport *transport, uint8_t quirk)
{
    uint8_t value = quirk >> 4;

    switch (quirk & 0xF) {
    case QUIRK_ACK_REQUEST:
        transport->ack_request = true;
        transport->fecn = value & 1;
        break;
    case QUIRK_BAD_ICRC:
        transport->icrc_error = 1U << value;
        break;
    case QUIRK_FAR_PSN:
        transport->psn += 1U << (8 + value);
        break;
    case QUIRK_MSN:
        transport->msn += value - 8U;
        break;
    case QUIRK_ODD_SIZE:
        transport->payload_length += value;
        transport->dma_length += value;
        break;
    case QUIRK_HUGE_LENGTH:
        transport->dma_length = UINT32_MAX >> value;
        break;
    default:
        break;
    }
}

/* A request moves its lane on. A response is numbered from where the way back stands. */
static void send_packet(struct script *script, unsigned index, struct build_transport transport,
                        uint8_t quirk)
{
    struct lane *lane = &script->lanes[index];
    const struct lane *back = &script->lanes[index ^ 1];
    uint16_t traits = roce_opcodes[transport.opcode].traits;
    struct build_path path = path_of(script, index);

    transport.dest_qp = lane->qpn;
    transport.source_qp = back->qpn;
    transport.psn += traits & ROCE_OP_RESPONSE ? back->next_psn - 1 : lane->next_psn;
    transport.msn = back->messages;
    bend_path(script, &path, quirk);
    bend_transport(&transport, quirk);
    transport.psn &= PSN_MASK;
    if (traits & ROCE_OP_REQUEST) {
        lane->next_psn = transport.psn + 1;
        lane->messages += (traits & ROCE_OP_LAST) != 0;
    }
    twins_feed(&script->twins, build_transport(script->buffer, &path, &transport));
}

static void step_packet(struct script *script, unsigned lane)
{
    struct build_transport transport = {.opcode = take_byte(&script->input)};

    transport.psn = (take_byte(&script->input) ^ 0x80U) - 0x80;
    transport.payload_length = take_byte(&script->input) * SCRIPT_SIZE_UNIT;
    transport.syndrome = take_byte(&script->input);
    transport.dma_length = transport.syndrome * (SCRIPT_MTU / 4);
    send_packet(script, lane, transport, take_byte(&script->input));
}

static void step_message(struct script *script, unsigned lane)
{
    uint8_t payload[UINT8_MAX * SCRIPT_SIZE_UNIT + UINT8_MAX] = {0};
    uint32_t zeros = take_byte(&script->input) * SCRIPT_SIZE_UNIT;
    struct input given = take_bytes(&script->input, take_byte(&script->input));
    struct build_transport transport = {
        .opcode = OP_SEND_ONLY, .payload = payload, .payload_length = (uint32_t)given.size + zeros};

    memcpy(payload, given.data, given.size);
    send_packet(script, lane, transport, QUIRK_NONE);
}

static void step_write(struct script *script, unsigned lane)
{
    struct build_transport transport = {.opcode = OP_WRITE_ONLY + take_byte(&script->input) % 2,
                                        .rkey = WRITE_KEY};

    transport.virtual_address = take_number(&script->input, 2);

    struct input given = take_bytes(&script->input, take_byte(&script->input));

    transport.payload = given.data;
    transport.dma_length = transport.payload_length = (uint32_t)given.size;
    send_packet(script, lane, transport, QUIRK_NONE);
}

static void step_burst(struct script *script, unsigned lane)
{
    struct build_transport transport = {.opcode = take_byte(&script->input)};
    uint16_t traits = roce_opcodes[transport.opcode].traits;
    unsigned code = take_byte(&script->input);
    unsigned count = code == UINT8_MAX ? MAX_FRAMES / 4 : code % 32;

    transport.dma_length = SCRIPT_MTU;
    transport.payload_length = traits & ROCE_OP_PAYLOAD ? SCRIPT_MTU : 0;
    for (unsigned i = 1; i <= count; i++) {
        transport.psn = traits & ROCE_OP_RESPONSE ? i - count : code >> 5 == 6;
        script->twins.now_ns = time_after(script->twins.now_ns, 1);
        send_packet(script, lane, transport, QUIRK_NONE);
    }
}

static void step_cm(struct script *script, unsigned lane)
{
    struct build_path path = path_of(script, lane);
    enum roce_cm_type type = ROCE_CM_REQ + take_byte(&script->input) % 11;
    uint32_t attempt = take_byte(&script->input) * LANES;
    uint8_t parameters = take_byte(&script->input);
    struct roce_cm cm = {
        .type = type,
        .local_id = attempt + lane,
        .remote_id = type == ROCE_CM_REQ ? 0 : attempt + (lane ^ 1),
        .qpn = script->lanes[type == ROCE_CM_DREQ ? lane : lane ^ 1].qpn,
        .starting_psn = script->lanes[lane ^ 1].next_psn & PSN_MASK,
        .reason = parameters,
        .transport = parameters >> 6 == 3 ? ROCE_TRANSPORT_UC : ROCE_TRANSPORT_RC,
        .path_mtu = parameters >> 6 == 2 ? 256 : SCRIPT_MTU,
        .retry_count = parameters & 7,
        .rnr_retry_count = parameters >> 3 & 7,
        .ack_timeout = parameters >> 1 & 31,
        .has_port = true,
        .port = parameters & 1 ? NVME_PORT : NFS_PORT,
    };

    bend_path(script, &path, take_byte(&script->input));
    twins_feed(&script->twins, build_cm(script->buffer, &path, &cm));
}

static void step_pause(struct script *script, unsigned lane)
{
    struct build_path path = {.source = build_host(lane / 2), .interface = lane % 2};
    unsigned priority = take_byte(&script->input) % (ROCE_PRIORITIES + 1);
    struct roce_pause pause = {.enabled = (uint16_t)(1U << priority)};

    pause.quanta[priority] = (uint16_t)take_number(&script->input, 2);
    twins_feed(&script->twins, build_pause(script->buffer, &path, &pause));
}

static void step_lldp(struct script *script, unsigned lane)
{
    struct build_path path = {.source = build_host(lane / 2), .interface = lane % 2};
    struct roce_dcbx dcbx = {.has_pfc = true, .application_count = 1};

    dcbx.pfc_enabled = take_byte(&script->input);

    uint32_t entry = take_number(&script->input, 3);

    dcbx.applications[0] =
        (struct roce_dcbx_application){entry >> 21, entry >> 16 & 7, (uint16_t)entry};
    twins_feed(&script->twins, build_lldp(script->buffer, &path, &dcbx));
}

static void step_jump(struct script *script, unsigned lane)
{
    script->lanes[lane].next_psn = take_number(&script->input, 3);
    script->lanes[lane].qpn ^= take_byte(&script->input);
    script->lanes[lane].messages = 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const steps[ENGINE_STEPS])(struct script *, unsigned) = {
        [STEP_CM] = step_cm,       [STEP_PAUSE] = step_pause, [STEP_LLDP] = step_lldp,
        [STEP_JUMP] = step_jump,   [STEP_BURST] = step_burst, [STEP_MESSAGE] = step_message,
        [STEP_WRITE] = step_write,
    };
    struct script script = {.input = {data, size}};
    struct input *input = &script.input;

    for (unsigned lane = 0; lane < LANES; lane++)
        script.lanes[lane].qpn = 16 + lane;
    twins_start(&script.twins, input);
    while (input->size && script.twins.frames < MAX_FRAMES) {
        unsigned kind = take_byte(input) % ENGINE_STEPS;

        if (!twins_common_step(&script.twins, kind, input))
            (steps[kind] ? steps[kind] : step_packet)(&script, take_byte(input) % LANES);
    }
    twins_finish(&script.twins);
    return 0;
}
