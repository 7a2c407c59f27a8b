/* The state of the screens, and what they may ask of one another. All on the screen's thread. */
#ifndef ROCE_TUI_APP_H
#define ROCE_TUI_APP_H

#include "draw/scrolling.h"
#include "draw/terminal.h"
#include "model/sampler.h"

struct app;

/* One table of these drives the keys, the bottom bar and the help. */
struct binding {
    int keys[8];
    const char *name;  /* of the keys */
    const char *label; /* on the bottom bar; NULL leaves it off */
    const char *help;  /* NULL leaves it out */
    void (*act)(struct app *app, int key);
    int rank; /* higher ranks leave a narrow bar first */
};

struct screen {
    const char *title;
    void (*draw)(struct app *app, struct area area);
    void (*move)(struct app *app, enum motion motion);
    const struct binding *bindings; /* ends with a row of zeros; they come before the common ones */
};

extern const struct screen connections_screen;
extern const struct screen pfc_screen;
extern const struct screen findings_screen;
extern const struct screen causes_screen;
extern const struct screen points_screen;
extern const struct screen storage_screen;
extern const struct screen jobs_screen;
extern const struct screen connection_screen;
extern const struct screen packet_screen;
extern const struct screen sort_screen;
extern const struct screen help_screen;

#define TAB_COUNT 7
extern const struct screen *const tabs[TAB_COUNT];
extern const struct binding common_bindings[];

/* A line of input in place of the bottom bar. */
struct prompt_type {
    const char *label;
    bool is_question; /* takes y or n, not text */
    size_t size;      /* of the text */
    void (*accept)(struct app *app);
    void (*change)(struct app *app); /* these two may be NULL */
    void (*cancel)(struct app *app);
};

struct prompt {
    const struct prompt_type *type; /* NULL if none is open */
    char text[JOB_PATH_SIZE];
    bool is_suggestion; /* which typing replaces */
};

struct table_state {
    struct cursor cursor;
    bool follows; /* the user has chosen `selected`; until then, the selection stays at the top */
    struct row selected;
    int end_width; /* only grows, so that columns stand still */
    enum grouping measured;
    bool drilled; /* into a group; `outer` and `outer_row` lead back */
    struct query outer;
    struct row outer_row;
    struct cursor sort_menu;
};

enum pane {
    PANE_FIGURES,
    PANE_LATENCY,
    PANE_PLOT,
    PANE_LADDER,
    PANE_COUNT,
};

struct connection_state {
    enum pane pane;
    struct cursor figures;
    struct cursor ladder;
    struct cursor fields;
    uint64_t frame;   /* the selected packet; UINT64_MAX stays with the newest */
    bool seeks_frame; /* it was asked for, and the focus has not come yet */
    bool centers;     /* the selection has jumped, and the ladder is to put it in its middle */
    bool is_held;    /* updates are passed over, because they would take the selected packet away */
    bool end_chosen; /* otherwise the end that sent more is shown */
    size_t end;
    unsigned zoom;         /* the plot spans 1 / 2^zoom of the packets' time */
    int64_t plot_step_ns;  /* of a column, as last drawn */
    size_t latency_choice; /* among the histograms that have samples */
};

struct findings_state {
    struct cursor cursor;
    struct cursor detail;
    bool newest_first;
    roce_finding_set opened;
    bool follows;
    bool on_episode;
    struct roce_occurrence selected; /* only its kind, unless `on_episode` */
};

struct causes_state {
    struct cursor cursor;
    struct cursor detail;
    bool follows;
    struct roce_cause selected;
};

struct pfc_state {
    struct cursor cursor;
    bool follows;
    struct pauser selected;
};

#define SCREEN_DEPTH 4 /* a tab, a connection, a packet, and the help */

struct app {
    const struct roce_top_options *options;
    struct sampler *sampler;
    struct wishes wishes;
    bool quitting;

    struct roce_session_status *status; /* always the newest */
    bool whole;                         /* see shows_whole_capture(); frozen with the next three */
    struct history *history;
    struct listing *listing;
    struct focus *focus;
    struct history *next_history; /* what came while the view was frozen */

    const struct screen *stack[SCREEN_DEPTH];
    size_t depth;
    struct prompt prompt;
    struct notice notice;
    struct job job; /* while it is being asked about */

    struct table_state table;
    struct connection_state connection;
    struct findings_state findings;
    struct pfc_state pfc;
    struct causes_state causes;
    struct cursor points;
    struct cursor storage;
    struct cursor jobs;
    struct cursor help;
    struct roce_printer printer;
};

static inline const struct screen *current_screen(const struct app *app)
{
    return app->stack[app->depth - 1];
}

static inline const struct roce_snapshot *shown_snapshot(const struct app *app)
{
    return app->listing->sample->snapshot;
}

static inline const struct diagnosis *shown_diagnosis(const struct app *app)
{
    return app->listing->sample->diagnosis;
}

/* app.c */
void app_wish(struct app *app); /* after changing `wishes` */
void app_show_tab(struct app *app, const struct screen *screen);
void app_push(struct app *app, const struct screen *screen);
void app_back(struct app *app, int key);
struct roce_phrase app_moment(const struct app *app, int64_t ns, int decimals);

/* keys.c */
void handle_key(struct app *app, int key);
void draw_bottom_bar(struct app *app, struct area area);

/* prompt.c */
void prompt_open(struct app *app, const struct prompt_type *type, const char *text);
void prompt_key(struct app *app, int key);
void draw_prompt(const struct app *app, struct area area);

/* actions.c */
void ask_to_reset(struct app *app, int key);
void ask_to_save_report(struct app *app, int key);
void ask_to_save_packets(struct app *app, int key);

/* header.c and meters.c; the first two take their rows from `area` */
void draw_header(struct app *app, struct area *area);
void draw_meters(const struct app *app, struct area *area);
void draw_history(const struct app *app, struct area area, unsigned series, enum ink ink);
void draw_history_axis(const struct app *app, struct area area);
double history_peak(const struct app *app, int width, unsigned series);

/* connections.c, and the sort menu beside it */
void table_refind(struct app *app); /* after the listing has changed */
void table_show_filtered(struct app *app, const char *filter);
void table_sort_by(struct app *app, enum column_id column);
void draw_table(struct app *app, struct area area);

/* findings.c */
void findings_show(struct app *app, enum roce_finding_kind kind);

/* pfc.c and ecn.c */
bool is_about_pauses(enum roce_finding_kind kind);
int ecn_height(const struct app *app); /* that it would fill */
void draw_ecn(const struct app *app, struct area area);

/* connection.c. `frame` is the packet to show, or 0. */
void open_connection(struct app *app, roce_flow flow, uint64_t frame);

/* Puts a newer focus in place, and gives back the one that is not needed. */
struct focus *connection_update(struct app *app, struct focus *newer);
void connection_release(struct app *app); /* from being held */

#endif
