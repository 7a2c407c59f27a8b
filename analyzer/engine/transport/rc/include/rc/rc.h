/* The connected transports: RC and XRC, and UC, which is RC without its responses. */
#ifndef RC_RC_H
#define RC_RC_H

#include "core/transport.h"

extern const struct transport_ops rc_ops;

/* The most packets that are looked ahead at, and then offered to the fast path. */
#define ROW_PACKETS ((size_t)256)

/* A packet's place in a row that is offered to the fast path. */
struct guess {
    struct half *half;   /* by the packet's hash. It may be any other, or a free slot */
    int64_t previous_ns; /* of the half's packet before, once this one is taken */
};

/*
 * The fast path, which only RC has. Takes and counts packets for as long as each is the next of a
 * connection with nothing the matter, and returns how many. `verdicts` is by frame, or NULL.
 */
size_t rc_take_fast(struct step *step, const struct prepared *packets, struct guess *guesses,
                    size_t count, struct roce_verdict *verdicts);

/* Fetches into the cache what the fast path will need for these halves, which may be any. */
void rc_fetch_state(const struct half *const *halves, size_t count);
/* The same for the slow path, and one request. */
void rc_fetch_place(const struct half *half, uint32_t psn);

/* A response, or a run of READ responses, in the form that can wait for its connection to pair. */
struct response {
    int64_t time_ns;
    uint64_t frame;
    uint32_t psn; /* of the last packet */
    uint32_t packets;
    uint32_t msn;
    uint16_t payload;
    uint8_t opcode;
    uint8_t syndrome;
    bool msn_cut; /* these two by the capture's cut */
    bool may_be_nak;
    bool incomplete; /* other responses were seen and not kept, so what this skips is no hole */
};

static inline bool response_is_nak(const struct response *response)
{
    return roce_syndrome_kind(response->syndrome) != ROCE_SYNDROME_ACK;
}

static inline bool response_is_ack(const struct response *response)
{
    return !(traits_of(response->opcode) & ROCE_OP_REPLY) && !response_is_nak(response);
}

static inline bool response_is_fatal(const struct response *response)
{
    return roce_syndrome_kind(response->syndrome) == ROCE_SYNDROME_NAK &&
           roce_syndrome_code(response->syndrome) != ROCE_NAK_SEQUENCE;
}

struct response response_of(const struct roce_packet *packet);
/* False if the sender has garbled what the response means. */
bool response_is_usable(const struct roce_packet *packet);

/* What pairing and CM need of a half's PSN space */

bool rc_is_requester(const struct half *half);
/* Whether a request with this PSN takes the half one step further, or back. */
bool rc_is_next(const struct half *half, uint32_t psn);
bool rc_is_behind(const struct half *half, uint32_t psn);
/* The frame that began the half's last round of resends, or 0. */
uint64_t rc_round_frame(const struct half *half);

/* CM has announced a half's MTU, or its first PSN. An MTU of 0 changes nothing. */
void rc_infer_mtu(struct half *half, uint16_t mtu);
void rc_announce_psn(const struct step *step, struct half *half, uint32_t psn);
/* The two have just been paired. */
void rc_share_mtu(const struct half *from, struct half *to);

/* The step's packet has a reserved or a vendor's opcode, and may have taken the half's next PSN. */
void rc_note_foreign(const struct step *step, struct half *half);

void rc_apply_response(struct step *step, struct half *requester, const struct response *response);
/* A NAK of an unpaired half explains why `requester` goes back, though it pairs nothing. */
void rc_borrow_nak(struct step *step, struct half *requester, const struct response *nak);
/* `requester` is NULL if it was never found. */
void rc_raise_fatal_nak(struct step *step, struct half *requester, struct half *responder,
                        const struct response *nak);

/* False, after raising it, if the pad or the size of the step's packet is illegal. */
bool rc_check_pad_and_size(struct step *step, struct half *sender);

/* reuse.c: whether a packet that is out of sequence is from a new connection on the same QP. */

enum belonging {
    BELONGS_HERE,
    BELONGS_TO_NEW,
    BELONGS_UNDECIDED, /* the MSN of the next ACK will tell */
};

/* `idle_ns` is the time since the half's last packet. */
enum belonging rc_request_belongs(const struct step *step, const struct half *half,
                                  int64_t idle_ns);
/* `undecided` requests of the peer have been waiting for this response. */
enum belonging rc_response_belongs(const struct step *step, const struct half *half,
                                   int64_t idle_ns, uint32_t undecided);
/* Closes the episode, with any pending NAK: undecided requests are no part of it. */
void rc_close_episode(struct step *step, struct half *half);
/* Gives an undecided request the verdict that it would have as a resend. */
void rc_presume_resend(struct step *step, const struct half *half, int64_t idle_ns);
/* Whether all the half's requests are finished. */
bool rc_is_drained(const struct half *half);

/* repeats.c: questions about a packet that is no step ahead. */

/* Whether the protocol has a reason to send the bytes of an earlier packet again. */
bool rc_explains_repeat(const struct step *step, const struct half *half, struct moment earlier);
/* Whether a damaged request cannot conjure up a gap, even if the damage is in its PSN. */
bool rc_damage_is_harmless(const struct half *half, uint32_t psn);

#endif
