/* The rules that one packet can break. */
#include "audit.h"
#include "core/mtu.h"
#include "dissector/cm.h"
#include "dissector/scrutiny.h"
#include "rc/rc.h"

#define PKEY_MEMBER     0x8000 /* set for a full member, and clear for a limited one */
#define PKEY_PARTITION  0x7FFF
#define MANAGEMENT_QPS  2
#define MULTICAST_QP    0xFFFFFF
#define ATOMIC_SIZE     8
#define LONGEST_MESSAGE (UINT32_C(1) << 31)

struct hearing {
    struct step *step;
    struct half *half;
    struct exhibit *exhibit;
};

/* What a receiver may overlook. */
static void object(const struct hearing *hearing, enum roce_breach what, uint64_t seen,
                   uint64_t due)
{
    raise_breach(hearing->step, hearing->half, hearing->exhibit,
                 (struct breach){what, seen, due, NULL});
}

/* What it may not. */
static void condemn(const struct hearing *hearing, enum roce_breach what, uint64_t seen,
                    uint64_t due)
{
    hearing->exhibit->flags |= EXHIBIT_FLAWED;
    object(hearing, what, seen, due);
}

#define STATED(name, treatment) [ROCE_SCRUTINY_##name] = {ROCE_BREACH_##name, treatment}

static const struct {
    enum roce_breach breach;
    void (*raise)(const struct hearing *, enum roce_breach, uint64_t, uint64_t);
} stated[ROCE_SCRUTINY_COUNT] = {
    STATED(FRAME_LENGTH, condemn), STATED(UDP_LENGTH, condemn),     STATED(LRH_VERSION, condemn),
    STATED(GRH_VERSION, condemn),  STATED(BTH_VERSION, condemn),    STATED(IP_CHECKSUM, condemn),
    STATED(UDP_CHECKSUM, object),  STATED(ICRC, condemn),           STATED(LRH_RESERVED, object),
    STATED(BTH_BYTE_4, object),    STATED(BTH_BYTE_8, object),      STATED(DETH_RESERVED, object),
    STATED(FETH_RESERVED, object), STATED(XRCETH_RESERVED, object), STATED(CNP_LENGTH, object),
    STATED(CNP_RESERVED, object),  STATED(QKEY, condemn),           STATED(MAD_VERSION, condemn),
    STATED(CM_VERSION, condemn),   STATED(CM_METHOD, condemn),
};

static void check_stated(const struct hearing *hearing, const struct roce_scrutiny *scrutiny,
                         enum roce_scrutinised which)
{
    struct roce_stated value = scrutiny->values[which];

    if (value.seen != value.due)
        stated[which].raise(hearing, stated[which].breach, value.seen, value.due);
}

static void check_framing(const struct hearing *hearing, const struct roce_packet *packet)
{
    if (packet->fault == ROCE_FAULT_GRH_LENGTH)
        condemn(hearing, ROCE_BREACH_GRH_LENGTH, 0, 0);
    else if (packet->fault == ROCE_FAULT_NO_BTH)
        condemn(hearing, ROCE_BREACH_NO_BTH, 0, 0);
    else if (packet->fault == ROCE_FAULT_SHORT_FOR_OPCODE)
        condemn(hearing, ROCE_BREACH_TOO_SHORT, 0, 0);
    if (packet->vcrc_status == ROCE_CRC_BAD)
        condemn(hearing, ROCE_BREACH_VCRC, 0, 0);
}

static void check_opcode(const struct hearing *hearing, const struct roce_packet *packet)
{
    const struct roce_opcode *opcode = roce_opcode_of(packet);
    bool is_connected = opcode->transport && opcode->transport != ROCE_TRANSPORT_UD;

    if (!opcode->name && !(opcode->traits & ROCE_OP_VENDOR))
        condemn(hearing, ROCE_BREACH_RESERVED_OPCODE, packet->opcode, 0);
    if (is_connected && (packet->dest_qp < MANAGEMENT_QPS || packet->dest_qp == MULTICAST_QP))
        object(hearing, ROCE_BREACH_DATAGRAM_QP, packet->dest_qp, 0);
    if (!(opcode->traits & ROCE_OP_CNP))
        return;
    if (!(packet->flags & ROCE_PACKET_BECN))
        object(hearing, ROCE_BREACH_CNP_WITHOUT_BECN, 0, 0);
    if (packet->psn)
        object(hearing, ROCE_BREACH_CNP_PSN, packet->psn, 0);
}

static void check_syndrome(const struct hearing *hearing, const struct roce_packet *packet)
{
    const struct roce_opcode *opcode = roce_opcode_of(packet);
    unsigned kind = roce_syndrome_kind(packet->syndrome);
    unsigned last_code = opcode->transport == ROCE_TRANSPORT_RD ? ROCE_NAK_INVALID_RD_REQUEST
                                                                : ROCE_NAK_REMOTE_OPERATION;

    if (kind == ROCE_SYNDROME_ACK)
        return;
    if (kind != ROCE_SYNDROME_RNR &&
        (kind != ROCE_SYNDROME_NAK || roce_syndrome_code(packet->syndrome) > last_code))
        condemn(hearing, ROCE_BREACH_RESERVED_SYNDROME, packet->syndrome, 0);
    else if (opcode->traits & ROCE_OP_REPLY)
        condemn(hearing, ROCE_BREACH_NAK_IN_REPLY, packet->syndrome, 0);
}

static void check_target(const struct hearing *hearing, const struct roce_packet *packet)
{
    bool is_atomic = verb_of(packet->opcode) == ROCE_VERB_ATOMIC;

    if (is_atomic && packet->virtual_address % ATOMIC_SIZE)
        condemn(hearing, ROCE_BREACH_UNALIGNED, packet->virtual_address, ATOMIC_SIZE);
    if (is_atomic && roce_has_header(packet, ROCE_HEADER_RETH) && packet->dma_length != ATOMIC_SIZE)
        condemn(hearing, ROCE_BREACH_ATOMIC_WRITE_LENGTH, packet->dma_length, ATOMIC_SIZE);
    else if (packet->dma_length > LONGEST_MESSAGE)
        condemn(hearing, ROCE_BREACH_TOO_LONG, packet->dma_length, LONGEST_MESSAGE);
}

static bool pkeys_match(uint16_t a, uint16_t b)
{
    return !((a ^ b) & PKEY_PARTITION) && ((a | b) & PKEY_MEMBER);
}

/* A change is raised once, and so is not the change back. */
static void follow_pkey(const struct hearing *hearing, struct audit *audit, uint16_t pkey)
{
    const struct audit *peer = audit_of(hearing->step->shard, hearing->half->peer);

    if (!audit->has_pkey) {
        audit->has_pkey = true;
        audit->first_pkey = pkey;
        if (peer && peer->has_pkey && !pkeys_match(pkey, peer->first_pkey))
            object(hearing, ROCE_BREACH_PKEY_OF_PEER, pkey, peer->first_pkey);
    } else if (pkey != audit->first_pkey && pkey != audit->last_pkey) {
        object(hearing, ROCE_BREACH_PKEY_CHANGED, pkey, audit->first_pkey);
    }
    if ((pkey ^ audit->first_pkey) & PKEY_PARTITION)
        hearing->exhibit->flags |= EXHIBIT_FLAWED;
    audit->last_pkey = pkey;
}

/* The RC tracker checks only what is new to it, and takes the MTU from the packets. */
static void check_size(const struct hearing *hearing, const struct audit *audit)
{
    struct step *step = hearing->step;
    uint32_t payload = step->packet->payload_length;
    uint32_t mtu = audit->announced_mtu;

    if (!(step->traits & (ROCE_OP_REQUEST | ROCE_OP_RESPONSE)) ||
        (hearing->exhibit->flags & EXHIBIT_CHARGED))
        return;
    /* The tracker has learnt nothing yet from a packet that is held back. */
    bool shows_mtu = !hearing->half->mtu && !(step->traits & ROCE_OP_LAST) && is_mtu(payload);
    if (!shows_mtu && !rc_check_pad_and_size(step, hearing->half))
        hearing->exhibit->flags |= EXHIBIT_FLAWED | EXHIBIT_CHARGED;
    else if (mtu && (step->traits & ROCE_OP_LAST ? payload > mtu : payload != mtu))
        condemn(hearing, ROCE_BREACH_OTHER_MTU, payload, mtu);
}

static void check_cm(const struct hearing *hearing, const struct roce_packet *packet)
{
    struct roce_cm cm;

    if (roce_cm_decode(packet, &cm) && cm.type == ROCE_CM_REQ && cm.has_parameters && !cm.path_mtu)
        object(hearing, ROCE_BREACH_CM_MTU, 0, 0);
}

static void check_contents(const struct hearing *hearing, uint16_t pkey)
{
    const struct roce_packet *packet = hearing->step->packet;
    struct audit *audit = audit_of(hearing->step->shard, hearing->half);

    check_opcode(hearing, packet);
    check_syndrome(hearing, packet);
    check_target(hearing, packet);
    check_cm(hearing, packet);
    if (!(pkey & PKEY_PARTITION))
        condemn(hearing, ROCE_BREACH_PKEY_INVALID, pkey, 0);
    else if (audit)
        follow_pkey(hearing, audit, pkey);
    if (audit && !packet->fault)
        check_size(hearing, audit);
}

void check_headers(struct step *step, struct half *half, struct exhibit *exhibit)
{
    const struct roce_packet *packet = step->packet;
    struct hearing hearing = {step, half, exhibit};
    struct roce_scrutiny scrutiny;

    roce_scrutinise(packet, &scrutiny);
    exhibit->digest = scrutiny.digest;
    exhibit->digested = (uint16_t)scrutiny.digested;
    /* Whatever else is wrong with a damaged packet may be the damage. */
    if (step->damaged) {
        check_stated(&hearing, &scrutiny, ROCE_SCRUTINY_ICRC);
        return;
    }
    check_framing(&hearing, packet);
    for (enum roce_scrutinised which = 0; which < ROCE_SCRUTINY_COUNT; which++)
        check_stated(&hearing, &scrutiny, which);
    if (packet->kind == ROCE_KIND_TRANSPORT)
        check_contents(&hearing, scrutiny.pkey);
}
