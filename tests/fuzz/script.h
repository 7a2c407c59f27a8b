/*
 * The inputs of the engine and MPA targets: TWINS_OPTION_BYTES of options, then steps. A step opens
 * with two bytes, its kind and the time since the last (see time_after()).
 */
#ifndef FUZZ_SCRIPT_H
#define FUZZ_SCRIPT_H

#define NVME_PORT 4420
#define NFS_PORT  20049
#define WRITE_KEY 0x77

enum common_step {
    STEP_RAW,     /* a frame, as take_frame() reads it */
    STEP_CONTROL, /* a snapshot, capture drops, a tick or a link speed; its value */
    FIRST_OWN_STEP,
};

/*
 * A lane is one direction of one of eight connections: lane ^ 1 is the way back. Each step names
 * one in its third byte. Kinds that are not listed are STEP_PACKET.
 */
#define LANES 16

enum engine_step {
    STEP_CM = FIRST_OWN_STEP, /* message type, communication id, parameters, quirk */
    STEP_PAUSE,               /* priority, quanta (2) */
    STEP_LLDP,                /* priorities with PFC, an application (3) */
    STEP_JUMP,                /* the lane's next PSN (3), and a new QP number */
    STEP_BURST,               /* opcode, count: so many packets in order */
    STEP_PACKET,     /* opcode, PSN from the lane's next, size, syndrome or length, quirk */
    STEP_WRITE = 14, /* a WRITE Only for NCCL: with an immediate, address (2), a count, its bytes */
    STEP_MESSAGE,    /* a SEND for the storage layer: zeros at its end, a count, its bytes */
    ENGINE_STEPS,
};

/* A packet's size is in these units, and a RETH's length in SCRIPT_MTU / 4. */
#define SCRIPT_SIZE_UNIT 16
#define SCRIPT_MTU       1024

/* What is odd about a packet: the low four bits of the byte, with a value in the rest. */
enum quirk {
    QUIRK_NONE,
    QUIRK_ACK_REQUEST,
    QUIRK_CE,
    QUIRK_BAD_ICRC,
    QUIRK_CUT,
    QUIRK_DSCP,
    QUIRK_PCP,
    QUIRK_SECOND_COPY,
    QUIRK_MIRRORED,
    QUIRK_PORT,
    QUIRK_INTERFACE,
    QUIRK_FAR_PSN,
    QUIRK_MSN,
    QUIRK_ODD_SIZE,
    QUIRK_HUGE_LENGTH,
    QUIRK_OTHER_HOST,
};

/* The third byte of each names a direction of one of two connections. The rest are STEP_SEND. */
enum mpa_step {
    STEP_SETUP = FIRST_OWN_STEP, /* writes a set-up frame: flags, revision, private data */
    STEP_FPDU,                   /* writes an FPDU: opcode, quirk, length (2), its first bytes */
    STEP_NOISE,                  /* writes bytes as they are */
    STEP_SEEK,                   /* moves the sender's place in its stream (2) */
    STEP_SEND,                   /* sends a segment: TCP flags, length (2), snap length */
    MPA_STEPS = 8,
};

#endif
