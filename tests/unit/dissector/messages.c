/* CM, pause and DCBX. */
#include "probe.h"

static struct roce_cm through_the_wire(const struct build_path *path, const struct roce_cm *sent)
{
    struct roce_packet packet = decode(build_cm(buffer, path, sent));
    struct roce_cm cm;

    cr_assert(roce_cm_decode(&packet, &cm));
    return cm;
}

Test(cm, request_whole_and_cut)
{
    struct roce_cm sent = {
        .type = ROCE_CM_REQ,
        .local_id = 11,
        .qpn = 0x123456,
        .starting_psn = 0x654321,
        .transport = ROCE_TRANSPORT_XRC,
        .path_mtu = 4096,
        .retry_count = 6,
        .rnr_retry_count = 5,
        .ack_timeout = 14,
        .has_port = true,
        .port = 4420,
        .has_addresses = true,
        .source_port = 40000,
        .source = build_host(5),
        .destination = build_host(6),
        .private_data = (const uint8_t *)"hello",
        .private_length = 5,
    };
    struct roce_cm cm = through_the_wire(PATH(), &sent);

    cr_expect(cm.local_id == 11 && cm.qpn == 0x123456 && cm.has_psn && cm.starting_psn == 0x654321);
    cr_expect(cm.has_parameters && cm.transport == ROCE_TRANSPORT_XRC && cm.path_mtu == 4096);
    cr_expect(cm.retry_count == 6 && cm.rnr_retry_count == 5 && cm.ack_timeout == 14);
    cr_expect(cm.has_port && cm.port == 4420 && cm.has_addresses && cm.source_port == 40000);
    cr_expect(roce_address_equal(&cm.source, &sent.source));
    cr_expect(cm.private_length == 56 && memcmp(cm.private_data, "hello", 5) == 0);

    sent.source = build_host6(5);
    sent.destination = build_host6(6);
    cm = through_the_wire(PATH(), &sent);
    cr_expect(roce_address_equal(&cm.destination, &sent.destination));

    cm = through_the_wire(PATH(.snap_length = 128), &sent);
    cr_expect(cm.qpn == 0x123456 && cm.port == 4420 && cm.private_length == 0);
    cr_expect_not(cm.has_psn || cm.has_parameters || cm.has_ack_timeout || cm.has_addresses);
}

Test(cm, each_message_has_only_its_own_values)
{
    for (enum roce_cm_type type = ROCE_CM_REQ; type <= ROCE_CM_APR; type++) {
        struct roce_cm cm =
            through_the_wire(PATH(), &(struct roce_cm){.type = type,
                                                       .local_id = 1,
                                                       .remote_id = 2,
                                                       .qpn = 3,
                                                       .reason = 4,
                                                       .private_data = (const uint8_t *)"p",
                                                       .private_length = 1});
        bool opens = type == ROCE_CM_REQ || type == ROCE_CM_REP;
        bool sidr = type == ROCE_CM_SIDR_REQ || type == ROCE_CM_SIDR_REP;

        cr_expect(cm.type == type && cm.local_id == 1 && cm.private_data[0] == 'p');
        cr_expect_eq(cm.remote_id, sidr || type == ROCE_CM_REQ ? 0 : 2);
        cr_expect_eq(cm.qpn, opens || type == ROCE_CM_DREQ || type == ROCE_CM_SIDR_REP ? 3 : 0);
        cr_expect_eq(cm.reason, type == ROCE_CM_REJ || type == ROCE_CM_SIDR_REP ? 4 : 0);
        cr_expect(cm.has_psn == opens && cm.has_parameters == opens && !cm.has_port);
    }
    cr_expect_str_eq(roce_cm_reject_text(28), "refused by the application");
    cr_expect_str_eq(roce_cm_reject_text(34), "unknown reason");
}

Test(pause, both_kinds)
{
    static const struct roce_pause cases[] = {
        {.enabled = 0x88, .quanta = {[3] = 0xFFFF, [7] = 1}},
        {.enabled = 1 << ROCE_PRIORITY_ALL, .quanta = {[ROCE_PRIORITY_ALL] = 300}},
    };

    for (size_t i = 0; i < ROCE_COUNT(cases); i++) {
        struct roce_packet packet = decode(build_pause(buffer, PATH(), &cases[i]));
        struct roce_pause pause;

        cr_assert(packet.kind == ROCE_KIND_PAUSE && packet.length == 60);
        cr_expect_eq(roce_dest_mac(&packet), 0x0180C2000001);
        roce_pause_decode(&packet, &pause);
        cr_expect_arr_eq(&pause, &cases[i], sizeof pause);
        cr_expect_eq(cut_to(&packet, 17).kind, ROCE_KIND_OTHER);
    }
}

Test(dcbx, every_tlv)
{
    static const struct roce_dcbx sent = {
        .has_pfc = true,
        .pfc_willing = true,
        .pfc_capability = 8,
        .pfc_enabled = 0x08,
        .ets = {true, true, {0, 1, 2, 3, 4, 5, 6, 7}, {60, 40}, {2, 2, [7] = 255}},
        .ets_recommendation = {true, false, {[3] = 1}, {10, 90}, {2, 2}},
        .application_count = ROCE_DCBX_MAX_APPLICATIONS,
        .applications = {{3, ROCE_DCBX_DSCP, 26}, [167] = {6, ROCE_DCBX_UDP_PORT, 4791}},
    };
    struct roce_packet packet = decode(build_lldp(buffer, PATH(), &sent));
    struct roce_dcbx dcbx;

    cr_assert(packet.kind == ROCE_KIND_LLDP && roce_dcbx_decode(&packet, &dcbx));
    cr_expect_arr_eq(&dcbx, &sent, sizeof dcbx);
    expect_field(&packet, "roce.dcbx.ets.class5", "5");
    expect_field(&packet, "roce.dcbx.ets_recommendation.percent1", "90");
    expect_field(&packet, "roce.dcbx.pfc.enabled3", "yes");
    expect_field(&packet, "roce.dcbx.app.value", "4791");
}

Test(dcbx, an_empty_table_announces_nothing)
{
    for (int is_cee = 0; is_cee < 2; is_cee++) {
        struct roce_dcbx dcbx = {.cee = is_cee};
        struct roce_packet packet = decode(build_lldp(buffer, PATH(), &dcbx));

        cr_expect_not(roce_dcbx_decode(&packet, &dcbx));
    }
}

static const struct roce_dcbx cee = {
    .cee = true,
    .has_pfc = true,
    .pfc_capability = 8,
    .pfc_enabled = 0x08,
    .ets =
        {true, true, {[3] = 1, [6] = ROCE_DCBX_STRICT_GROUP}, {30, 70}, {2, 2, 2, 2, 2, 2, 2, 2}},
    .application_count = 2,
    .applications = {{3, ROCE_DCBX_ETHERTYPE, 0x8915}, {5, ROCE_DCBX_ANY_PORT, 4791}},
};

/* From the start of the LLDP data that build_lldp() makes of `cee`. */
enum {
    CEE_CONTROL_LENGTH = 19,
    CEE_GROUPS_FLAGS = 34,
    CEE_PFC_FLAGS = 53,
    CEE_LAST_PRIORITIES = 74,
    CEE_END = 75,
};

static struct roce_dcbx announced(struct roce_packet packet)
{
    struct roce_dcbx dcbx;

    cr_assert(roce_dcbx_decode(&packet, &dcbx));
    return dcbx;
}

Test(dcbx, every_feature_of_cee)
{
    struct roce_packet packet = decode(build_lldp(buffer, PATH(), &cee));
    struct roce_dcbx dcbx = announced(packet);

    cr_expect_arr_eq(&dcbx, &cee, sizeof dcbx);
    expect_field(&packet, "roce.cee.control.sequence", "1");
    expect_field(&packet, "roce.cee.groups.group6", "15");
    expect_field(&packet, "roce.cee.groups.percent1", "70");
    expect_field(&packet, "roce.cee.pfc.enabled3", "yes");
    expect_field(&packet, "roce.cee.app.selector", "port (1)");

    dcbx = announced(with_byte(&packet, ROCE_HEADER_LLDP, CEE_LAST_PRIORITIES, 0x60));
    cr_expect(dcbx.application_count == 3 && dcbx.applications[2].priority == 6);

    with_byte(&packet, ROCE_HEADER_LLDP, CEE_GROUPS_FLAGS, 0);
    dcbx = announced(with_byte(&packet, ROCE_HEADER_LLDP, CEE_PFC_FLAGS, 0));
    cr_expect(!dcbx.ets.present && dcbx.has_pfc && dcbx.pfc_enabled == 0);
}

Test(dcbx, ieee_goes_before_cee_and_outlasts_a_broken_one)
{
    static const uint8_t ieee_pfc[] = {0xFE, 6, 0x00, 0x80, 0xC2, 11, 8, 0x10};
    struct roce_packet packet = decode(build_lldp(buffer, PATH(.trailer_size = 8), &cee));

    for (int i = 0; i < (int)sizeof ieee_pfc; i++)
        packet = with_byte(&packet, ROCE_HEADER_LLDP, CEE_END + i, ieee_pfc[i]);

    struct roce_dcbx dcbx = announced(packet);
    cr_expect(dcbx.pfc_enabled == 0x10 && dcbx.ets.present && dcbx.application_count == 2);

    dcbx = announced(with_byte(&packet, ROCE_HEADER_LLDP, CEE_CONTROL_LENGTH, 60));
    cr_expect(dcbx.pfc_enabled == 0x10 && !dcbx.cee && !dcbx.ets.present);
}
