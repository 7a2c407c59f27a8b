/* What listens to the tap. */
#ifndef ROCE_PLUGIN_TAPS_H
#define ROCE_PLUGIN_TAPS_H

void conversations_register(void);  /* -z conv,roce and -z endpoints,roce */
void flow_graph_register(void);     /* -z flow,roce */
void follow_register(void);         /* -z follow,roce */
void graphs_register(void);         /* -z roce,graphs */
void report_register(void);         /* -z roce,report */
void response_times_register(void); /* -z roce,srt */
void statistics_register(void);     /* -z roce,tree */

#endif
