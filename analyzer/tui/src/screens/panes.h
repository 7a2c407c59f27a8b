/* The parts of one connection's screen. Each is drawn only with a focus that was found. */
#ifndef ROCE_TUI_PANES_H
#define ROCE_TUI_PANES_H

#include "app.h"

void draw_figures(struct app *app, struct area area);
void draw_latency(struct app *app, struct area area);
void draw_plot(struct app *app, struct area area);
void draw_ladder(struct app *app, struct area area);

void move_in_latency(struct app *app, enum motion motion);
void move_in_ladder(struct app *app, enum motion motion);
void move_in_plot(struct app *app, enum motion motion);

/* Selects a packet by its index in the focus. */
void select_packet(struct app *app, size_t index);
void select_next_trouble(struct app *app, int key);

/* Which of the connection's packets are there; empty if all are. */
struct roce_phrase coverage_words(const struct focus *focus);

/* False, with the reason drawn, if none is. */
bool check_packets(const struct focus *focus, struct area area);

struct packet_words {
    struct roce_phrase summary;
    struct roce_phrase verdict;
};

/* Decodes the focus's packet `index` into `packet`. */
struct packet_words describe_packet(struct app *app, size_t index, struct roce_packet *packet);

static inline struct roce_phrase end_name(const struct roce_connection *connection, size_t end)
{
    return end_words(&connection->ends[end].address, end_number(connection, end));
}

#endif
