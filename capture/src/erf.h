/* The header of an Endace ERF record. */
#ifndef ROCE_CAPTURE_ERF_H
#define ROCE_CAPTURE_ERF_H

enum erf_layout {
    ERF_SECONDS = 4,
    ERF_TYPE = 8,
    ERF_RECORD_LENGTH = 10,
    ERF_LOSS_COUNT = 12,
    ERF_HEADER_BYTES = 16,
};

#define ERF_TYPE_MASK 0x7F
#define ERF_LAST_TYPE 48

/* These record types keep a filter's colour in place of the loss count. */
#define ERF_COLOUR_TYPES (1 << 10 | 1 << 11 | 1 << 15 | 1 << 16 | 1 << 17 | 1 << 19 | 1 << 20)

#endif
