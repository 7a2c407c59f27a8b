/* One packet, described for people or as JSON. */
#ifndef ROCE_REPORT_PACKET_H
#define ROCE_REPORT_PACKET_H

#include "dissector/nccl.h"
#include "engine/engine.h"
#include "report/printer.h"

/* Parts of a line, without its end. Where `verdict` is NULL, the source QP is left out. */
void roce_print_endpoints(struct roce_printer *printer, const struct roce_packet *packet,
                          const struct roce_verdict *verdict);
void roce_print_summary(struct roce_printer *printer, const struct roce_packet *packet);

/* The part of a summary that an NCCL clear-to-send adds. */
void roce_print_offer(struct roce_printer *printer, const struct roce_nccl_offer *offer);

/* "retransmission, resends #12". Writes nothing unless roce_verdict_has_text(). */
void roce_print_verdict(struct roce_printer *printer, const struct roce_verdict *verdict);
bool roce_verdict_has_text(const struct roce_verdict *verdict);
enum roce_severity roce_verdict_severity(const struct roce_verdict *verdict);

/* "acknowledges", "resends" and so on; NULL for ROCE_RELATION_NONE. */
const char *roce_relation_name(enum roce_relation relation);

/* Every field of the dissector's table: as indented lines, or as a JSON object. */
void roce_print_fields(struct roce_printer *printer, const struct roce_packet *packet);
void roce_json_fields(struct roce_printer *printer, const char *key,
                      const struct roce_packet *packet);

struct roce_dump_style {
    int64_t origin_ns; /* text counts time from here */
    bool fields;
    bool color;
    struct roce_decode_options decode; /* for the packets that sFlow has sampled */
};

/* Whole lines. */
void roce_dump_text(struct roce_printer *printer, const struct roce_dump_style *style,
                    const struct roce_packet *packet, const struct roce_verdict *verdict);
void roce_dump_json(struct roce_printer *printer, const struct roce_dump_style *style,
                    const struct roce_packet *packet, const struct roce_verdict *verdict);

#endif
