#include "session.h"

#include <epan/plugin_if.h>
#include <epan/proto_data.h>
#include <wsutil/report_message.h>

#include "causes.h"
#include "findings.h"
#include "links.h"
#include "registry.h"
#include "result.h"

/* What is allocated here is in Wireshark's file scope, but for the engine. */
static struct {
    struct preferences preferences;
    struct roce_engine *engine;
    wmem_array_t *records; /* of pointers, some NULL, from first_serial on */
    uint32_t first_serial;
    uint32_t last_serial;
    struct record *last;  /* of the frame that was fed last, or NULL */
    struct record *spare; /* left over from a frame that needed none */
    bool saw_good_icrc;
    bool concluded;
} session;

static struct record **slot_of(uint64_t serial)
{
    uint64_t index = serial - session.first_serial;

    if (!session.records || index >= wmem_array_get_count(session.records))
        return NULL;
    return wmem_array_index(session.records, (unsigned)index);
}

struct record *session_record(uint64_t serial)
{
    struct record **slot = slot_of(serial);

    return slot ? *slot : NULL;
}

struct record *session_next_record(const struct record *record)
{
    uint64_t serial = record ? (uint64_t)record->serial + 1 : session.first_serial;

    for (; slot_of(serial); serial++) {
        if (session_frame_number(serial))
            return session_record(serial);
    }
    return NULL;
}

const struct record *session_record_numbered(uint32_t number)
{
    FOR_EACH_RECORD(record) {
        if (record->number >= number)
            return record->number == number ? record : NULL;
    }
    return NULL;
}

const struct record *session_record_of(packet_info *pinfo)
{
    return session.engine ? p_get_proto_data(wmem_file_scope(), pinfo, proto_roce, 0) : NULL;
}

uint32_t session_frame_number(uint64_t serial)
{
    const struct record *record = session_record(serial);

    return record ? record->number : 0;
}

static void on_event(void *context G_GNUC_UNUSED, const struct roce_event *event)
{
    if (event->kind == ROCE_EVENT_RELATION)
        links_add(&event->relation);
    else
        findings_attach(event->occurrence, session.concluded ? 0 : session.last_serial);
}

struct roce_engine *session_new_engine(const struct preferences *preferences)
{
    struct roce_engine_options options;

    roce_engine_default_options(&options);
    options.link_speed = preferences->link_speed;
    options.max_connections = UINT32_MAX; /* any frame may be shown again */
    options.hash_seed = (uint64_t)g_random_int() << 32 | g_random_int();
    options.remember_originals = true;
    options.strict = preferences->strict;
    return roce_engine_create(&options);
}

static void begin(void)
{
    session.preferences = preferences_read();
    if (!session.preferences.analyze)
        return;
    session.engine = session_new_engine(&session.preferences);
    if (session.engine)
        roce_engine_subscribe(session.engine,
                              &(struct roce_subscriber){ROCE_EVENT_BIT(ROCE_EVENT_OCCURRENCE) |
                                                            ROCE_EVENT_BIT(ROCE_EVENT_RELATION),
                                                        on_event, NULL});
    session.records = wmem_array_new(wmem_file_scope(), sizeof(struct record *));
}

static void end(void)
{
    roce_engine_destroy(session.engine);
    memset(&session, 0, sizeof session);
}

/* The GUI also announces the end of a pass when it filters a capture that is still running. */
static bool more_may_come(void)
{
    ws_info_t *info = NULL;

    plugin_if_get_ws_info(&info);
    return info && info->ws_info_supported && info->cf_state == FILE_READ_IN_PROGRESS;
}

void session_conclude(void)
{
    if (!session.engine || session.concluded || more_may_come())
        return;
    session.concluded = true;
    roce_engine_finish(session.engine);

    struct result result;
    bool has_result = result_take(&result, session.engine, session.preferences.link_speed);

    if (has_result) {
        findings_attach_rest(result.fabric->snapshot);
        causes_attach(result.fabric);
        result_free(&result);
    }
    if (!has_result || roce_engine_out_of_memory(session.engine))
        report_failure(PROTOCOL_NAME ": memory ran out, so the analysis is incomplete.");
}

void session_register(void)
{
    register_init_routine(begin);
    register_postseq_cleanup_routine(session_conclude);
    register_cleanup_routine(end);
}

/* The record is in place before the engine is fed, for the subscriber to find. */
static struct record *open_record(uint32_t number)
{
    static struct record *const none = NULL;
    struct record *record =
        session.spare ? session.spare : wmem_new(wmem_file_scope(), struct record);

    if (session.last && session.last->number >= number)
        session.last->number = 0;
    session.last = session.spare = NULL;
    session.last_serial = MAX(session.last_serial + 1, number);
    if (!session.first_serial)
        session.first_serial = session.last_serial;
    while (!slot_of(session.last_serial))
        wmem_array_append_one(session.records, none);
    *record = (struct record){.serial = session.last_serial, .number = number};
    *slot_of(record->serial) = record;
    return record;
}

bool packet_is_of_interest(const struct roce_packet *packet)
{
    struct roce_dcbx dcbx;

    return packet->carrier != ROCE_CARRIER_NONE || packet->kind == ROCE_KIND_PAUSE ||
           packet->other == ROCE_OTHER_UET || packet->other == ROCE_OTHER_TRIMMED ||
           (packet->kind == ROCE_KIND_LLDP && roce_dcbx_decode(packet, &dcbx));
}

static const struct record *feed(packet_info *pinfo, struct roce_packet *packet)
{
    struct record *record = open_record(pinfo->num);

    session.concluded = false;
    packet->frame.number = record->serial;
    roce_engine_feed(session.engine, packet, &record->verdict);
    roce_verdict_apply(&record->verdict, packet);
    if (!packet_is_of_interest(packet) && !record->verdict.flow && !record->findings) {
        *slot_of(record->serial) = NULL;
        session.spare = record;
        return NULL;
    }
    links_adopt_request(record);
    record->time_ns = packet->frame.time_ns;
    record->verb =
        packet->kind == ROCE_KIND_TRANSPORT ? roce_opcodes[packet->opcode].verb : ROCE_VERB_NONE;
    record->after_good_icrc = session.saw_good_icrc;
    session.saw_good_icrc |= packet->icrc_status == ROCE_CRC_OK;
    session.last = record;
    p_add_proto_data(wmem_file_scope(), pinfo, proto_roce, 0, record);
    return record;
}

const struct record *session_visit(packet_info *pinfo, struct roce_packet *packet)
{
    if (!session.engine)
        return NULL;
    if (!PINFO_FD_VISITED(pinfo))
        return feed(pinfo, packet);

    const struct record *record = session_record_of(pinfo);

    if (record)
        roce_verdict_apply(&record->verdict, packet);
    return record;
}

uint32_t session_connection(const struct record *record)
{
    return roce_engine_connection_number(session.engine, record->verdict.flow);
}

bool session_is_concluded(void)
{
    return session.concluded;
}

const struct preferences *session_preferences(void)
{
    return &session.preferences;
}

const struct roce_engine *session_engine(void)
{
    return session.engine;
}
