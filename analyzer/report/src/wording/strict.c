/* Sentences about the breaches of rules that only a strict analysis looks for. */
#include <inttypes.h>

#include "engine/sequence.h"
#include "wording/sentences.h"

/*
 * %p is the packet and %o the other one. %s and %d are the value seen and the value due, with a
 * second letter for their form: n a number, x hexadecimal, c a count, t a time. %r is the range of
 * PSNs that the two give, and %t the transport that is due.
 */
/* clang-format off */
static const char *const sentences[ROCE_BREACH_COUNT] = {
#define SAYS(name, text) [ROCE_BREACH_##name] = (text),
    SAYS(FRAME_LENGTH, "%p is a frame of %sc bytes, where its headers give %dc.")
    SAYS(UDP_LENGTH, "%p has a UDP length of %sc, where its IP header gives %dc.")
    SAYS(GRH_LENGTH, "%p has one length in its LRH and another in its GRH.")
    SAYS(NO_BTH, "a packet is too short to hold a BTH.")
    SAYS(TOO_SHORT, "%p is too short for its headers, its pad and the ICRC.")
    SAYS(LRH_VERSION, "%p has link version %sn in its LRH, where only %dn is defined.")
    SAYS(GRH_VERSION, "%p has version %sn in its GRH, where only %dn is defined.")
    SAYS(BTH_VERSION, "%p has transport header version %sn, where only %dn is defined.")
    SAYS(IP_CHECKSUM, "%p has the IPv4 header checksum %sx, where %dx is right.")
    SAYS(UDP_CHECKSUM, "%p has the UDP checksum %sx, where 0 or %dx is right.")
    SAYS(ICRC, "%p has the ICRC %sx, where %dx is right.")
    SAYS(VCRC, "%p has a VCRC that does not verify.")
    SAYS(RESERVED_OPCODE, "%p has an opcode that no transport defines.")
    SAYS(RESERVED_SYNDROME, "%p has the syndrome %sx, which is reserved.")
    SAYS(NAK_IN_REPLY, "%p has the syndrome %sx, which is a NAK's.")
    SAYS(LRH_RESERVED, "%p has the reserved bits %sx set in byte 1 of its LRH.")
    SAYS(BTH_BYTE_4, "%p has the reserved bits %sx set in byte 4 of its BTH.")
    SAYS(BTH_BYTE_8, "%p has the reserved bits %sx set in byte 8 of its BTH.")
    SAYS(DETH_RESERVED, "%p has %sx in the reserved byte of its DETH.")
    SAYS(XRCETH_RESERVED, "%p has %sx in the reserved byte of its XRCETH.")
    SAYS(FETH_RESERVED, "%p has the reserved bits %sx set in its FETH.")
    SAYS(PKEY_INVALID, "%p has the P_Key %sx, which names no partition.")
    SAYS(PKEY_CHANGED, "%p has the P_Key %sx, where its QP began with %dx.")
    SAYS(PKEY_OF_PEER, "%p has the P_Key %sx, which does not match its peer's, %dx.")
    SAYS(DATAGRAM_QP, "%p goes to QP %sx, which takes only datagrams.")
    SAYS(TRANSPORT_CHANGED, "%p goes to a QP that was taking %t.")
    SAYS(UNALIGNED, "%p has the address %sx, which is no multiple of %dn.")
    SAYS(TOO_LONG, "%p has the length %sc, where the most is %dc.")
    SAYS(ATOMIC_WRITE_LENGTH, "%p has the length %sc, where it must be %dc.")
    SAYS(OTHER_MTU, "%p has %sn bytes of payload, where CM agreed on an MTU of %dn.")
    SAYS(CNP_WITHOUT_BECN, "a CNP has its BECN bit clear.")
    SAYS(CNP_PSN, "a CNP has PSN %sn.")
    SAYS(CNP_LENGTH, "a CNP has %sn bytes between its BTH and its ICRC, and not %dn.")
    SAYS(CNP_RESERVED, "a CNP has %sn of its reserved bytes set.")
    SAYS(QKEY, "%p goes to QP 1 with the Q_Key %sx, and not %dx.")
    SAYS(MAD_VERSION, "%p holds a MAD of base version %sn, and not %dn.")
    SAYS(CM_VERSION, "%p holds a CM message of class version %sn, and not %dn.")
    SAYS(CM_METHOD, "%p holds a CM message with the method %sx, and not Send (%dx).")
    SAYS(CM_MTU, "%p holds a CM REQ with a reserved code for the path MTU.")
    SAYS(PSN_SKIPPED, "%p leaves out %r, which never passed.")
    SAYS(BEFORE_START, "%p lies before the requester's first PSN, %dn.")
    SAYS(OTHER_OPCODE, "%p takes a PSN of %o.")
    SAYS(OTHER_ADDRESS, "%p is sent again with the address %sx, where it had %dx.")
    SAYS(OTHER_KEY, "%p is sent again with the rkey %sx, where it had %dx.")
    SAYS(OTHER_LENGTH, "%p is sent again with the length %sc, where it had %dc.")
    SAYS(OTHER_SIZE, "%p is sent again with %sn bytes of payload, where it had %dn.")
    SAYS(OTHER_DATA, "%p is sent again with other data.")
    SAYS(RESUMED_ADDRESS, "%p resumes %o at the address %sx, where %dx is due.")
    SAYS(RESUMED_LENGTH, "%p resumes %o with the length %sc, where %dc bytes are left.")
    SAYS(CARRIED_ON, "after %o the requester goes on with %p, and never goes back.")
    SAYS(FELL_SILENT, "after %p the requester sends nothing more.")
    SAYS(TOO_SOON, "%p is sent again %st after an RNR NAK that asked for %dt.")
    SAYS(RETRIES, "%p is retry number %sn without progress, where the retry count is %dn.")
    SAYS(RNR_RETRIES, "%p is RNR retry number %sn in a row, where the peer allowed %dn.")
    SAYS(BEYOND_SENT, "%p answers no request that has passed; the requester's next PSN is %dn.")
    SAYS(BEFORE_SENT, "%p answers no request that has passed; the requester began at PSN %dn.")
    SAYS(STRAY_RESPONSE, "%p goes to a QP that has made no reliable request in the capture.")
    SAYS(OVER_GAP, "%p covers %r, which never passed.")
    SAYS(ACK_REGRESSES, "%p comes after the ACK of PSN %dn, though nothing was sent again.")
    SAYS(FLAW_ACCEPTED, "%p covers %o, which breaks a rule and had to be dropped or refused.")
    SAYS(REFUSED_ACCEPTED, "%p covers %o, which got an RNR NAK and has not come again.")
    SAYS(RESPONSE_KIND, "%p answers %o.")
    SAYS(RESPONSE_PLACE, "%p is packet %sn of %dn in the answer to %o.")
    SAYS(RESPONSE_SIZE, "%p has %sn bytes of payload, where %dn are due for %o.")
    SAYS(OTHER_RESULT, "%p gives %o another result than it got the first time.")
    SAYS(NAK_WITHOUT_GAP, "%p reports a gap, though no later PSN has passed.")
    SAYS(NAK_OF_ACKNOWLEDGED, "%p comes when all up to PSN %dn is acknowledged.")
    SAYS(RNR_INSIDE_SEND, "%p refuses %o, which does not begin its message.")
    SAYS(NAK_REPEATED, "%p comes again, though the requester has not gone back.")
    SAYS(AFTER_NAK_RECEIVED, "the requester sends %p after %o.")
    SAYS(AFTER_NAK_SENT, "the responder sends %p after %o.")
    SAYS(REPLY_MISSING, "%p got %sn of its %dn responses, and was never asked for again.")
    SAYS(UNANSWERED, "%p asks for an answer, and neither that nor a resend comes in the next %st.")
#undef SAYS
};
/* clang-format on */

static const char *acknowledge_name(uint8_t syndrome)
{
    unsigned kind = roce_syndrome_kind(syndrome);

    if (kind == ROCE_SYNDROME_NAK)
        return roce_syndrome_code(syndrome) ? "the fatal NAK" : "the sequence NAK";
    return kind == ROCE_SYNDROME_RNR   ? "the RNR NAK"
           : kind == ROCE_SYNDROME_ACK ? "the ACK"
                                       : "the Acknowledge";
}

static void say_packet(struct roce_sentence *out, uint8_t opcode, uint8_t syndrome, uint32_t psn)
{
    const struct roce_opcode *row = &roce_opcodes[opcode];

    if ((row->traits & (ROCE_OP_RESPONSE | ROCE_OP_REPLY)) == ROCE_OP_RESPONSE)
        roce_say(out, "%s of PSN %u", acknowledge_name(syndrome), psn);
    else if (row->name)
        roce_say(out, "%s at PSN %u", row->name, psn);
    else
        roce_say(out, "the packet 0x%02x at PSN %u", opcode, psn);
}

static void say_value(struct roce_sentence *out, uint64_t value, char form)
{
    if (form == 'x')
        roce_say(out, "0x%02" PRIx64, value);
    else if (form == 'c')
        roce_say(out, "%s", roce_count_text(value).text);
    else if (form == 't')
        roce_say(out, "%s", roce_duration_text((int64_t)ROCE_MIN(value, ELAPSED_MAX)).text);
    else
        roce_say(out, "%" PRIu64, value);
}

/* Returns what follows the placeholder, whose letter is at `at`. */
static const char *say_fact(struct roce_sentence *out, const struct roce_breach_facts *facts,
                            const char *at)
{
    if (*at == 's' || *at == 'd') {
        say_value(out, *at == 's' ? facts->seen : facts->due, at[1]);
        return at + 2;
    }
    if (*at == 'p')
        say_packet(out, facts->opcode, facts->syndrome, facts->psn);
    else if (*at == 'o')
        say_packet(out, facts->other_opcode, facts->other_syndrome, facts->other_psn);
    else if (*at == 'r')
        roce_say(out, "%s", roce_psns_text(facts->seen & PSN_MASK, facts->due).text);
    else
        roce_say(out, "%s", roce_transport_name(facts->due % ROCE_TRANSPORT_COUNT));
    return at + 1;
}

void roce_say_breach(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    const struct roce_breach_facts *facts = &occurrence->facts.breach;

    for (const char *at = sentences[facts->what]; *at;) {
        int plain = (int)strcspn(at, "%");

        roce_say(out, "%.*s", plain, at);
        at = at[plain] ? say_fact(out, facts, at + plain + 1) : at + plain;
    }
}

void roce_say_no_rdma(struct roce_sentence *out, const struct roce_occurrence *occurrence)
{
    (void)occurrence;
    roce_say(out, "The capture holds no RDMA packet, so no rule could be checked.");
}
