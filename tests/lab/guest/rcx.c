/*
 * rcx: a small RC exerciser on libibverbs, for traffic the stock tools cannot
 * make (chosen PSNs, missing receives, bad keys, immediates, invalidation).
 *
 *   rcx [key=value ...]            responder
 *   rcx peer=ADDR [key=value ...]  requester
 *
 * Give both ends the same options; they are listed in `options` below.
 * ops=write:4096,read:100,... is the cycle of messages that each QP sends.
 * Everything posted and completed is printed as one JSON object per line.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MAX_QPS     64
#define MAX_MSGS    256
#define MAX_OPS     32
#define MAX_SIZE    (1 << 20)
#define ATOMIC_AREA (MAX_QPS * 8)
#define BUF_SIZE    (MAX_SIZE + ATOMIC_AREA)
#define LEN(a)      (sizeof(a) / sizeof((a)[0]))
#define CHECK(x)                                                                                   \
    do {                                                                                           \
        if (!(x)) {                                                                                \
            perror(#x);                                                                            \
            exit(2);                                                                               \
        }                                                                                          \
    } while (0)

static long gid = 1, port = 18600, qps = 1, count = 1, depth = 1, mtu = 1024, seed = 1;
static long psn = -1, psn_step, timeout = 18, retry = 7, rnr_retry = 7, rnr_timer = 12;
static long recv_size = MAX_SIZE, recv_delay, bad_rkey = -1, skip_qpns, shuffle, both;
static long no_atomics, tclass, seconds = 30;

static const struct {
    const char *name;
    long *value;
} options[] = {
    {"gid", &gid},
    {"port", &port},
    {"qps", &qps},
    {"mtu", &mtu},
    {"seed", &seed},
    {"count", &count},       /* messages per QP */
    {"depth", &depth},       /* messages in flight per QP */
    {"psn", &psn},           /* start PSN of the first QP; -1: random for each */
    {"psn_step", &psn_step}, /* added for each further QP */
    {"timeout", &timeout},   /* ACK timeout: 4.096 us * 2^timeout */
    {"retry", &retry},
    {"rnr_retry", &rnr_retry},
    {"rnr_timer", &rnr_timer},
    {"recv_size", &recv_size},
    {"recv_delay", &recv_delay}, /* ms before receives are posted; -1: never */
    {"bad_rkey", &bad_rkey},     /* index of the message that gets a wrong rkey */
    {"skip_qpns", &skip_qpns},   /* unused QPs to create first, shifting the numbers */
    {"shuffle", &shuffle},       /* pair the QPs in random order */
    {"both", &both},             /* the responder sends the same messages too */
    {"no_atomics", &no_atomics}, /* leave remote atomics disabled on the QPs */
    {"tclass", &tclass},
    {"seconds", &seconds}, /* hard limit on the run */
};

static const struct kind {
    const char *name;
    enum ibv_wr_opcode opcode;
    int needs_recv;
} kinds[] = {
    {"send", IBV_WR_SEND, 1},
    {"send_imm", IBV_WR_SEND_WITH_IMM, 1},
    {"send_inv", IBV_WR_SEND_WITH_INV, 1},
    {"write", IBV_WR_RDMA_WRITE, 0},
    {"write_imm", IBV_WR_RDMA_WRITE_WITH_IMM, 1},
    {"read", IBV_WR_RDMA_READ, 0},
    {"fetch_add", IBV_WR_ATOMIC_FETCH_AND_ADD, 0},
    {"cmp_swap", IBV_WR_ATOMIC_CMP_AND_SWP, 0},
};

static struct {
    const struct kind *kind;
    uint32_t size;
} ops[MAX_OPS];
static int n_ops;

/* Exchanged over TCP as it is: both ends run the same binary. */
static struct endpoint {
    union ibv_gid gid;
    uint64_t addr;
    uint32_t rkey, qpn[MAX_QPS], psn[MAX_QPS];
    uint32_t window_rkey[MAX_MSGS]; /* targets of send_inv, on the first QP */
} local, remote;

static struct ibv_context *ctx;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_mr *mr;
static struct ibv_qp *qp[MAX_QPS];
static uint8_t *buf;
static int posted[MAX_QPS], completed[MAX_QPS], failed[MAX_QPS];

static long now_ms(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

static void parse_ops(char *list)
{
    for (char *item = strtok(list, ","); item; item = strtok(NULL, ",")) {
        char *size = strchr(item, ':');
        CHECK(size && n_ops < MAX_OPS);
        *size++ = 0;
        for (size_t k = 0; k < LEN(kinds); k++)
            if (!strcmp(item, kinds[k].name))
                ops[n_ops].kind = &kinds[k];
        ops[n_ops].size = strtoul(size, NULL, 0);
        CHECK(ops[n_ops].kind && ops[n_ops].size <= MAX_SIZE);
        n_ops++;
    }
}

static const char *parse_args(int argc, char **argv)
{
    const char *peer = NULL;

    for (int i = 1; i < argc; i++) {
        char *value = strchr(argv[i], '=');
        size_t k = 0;
        CHECK(value);
        *value++ = 0;
        if (!strcmp(argv[i], "peer")) {
            peer = value;
        } else if (!strcmp(argv[i], "ops")) {
            parse_ops(value);
        } else {
            while (k < LEN(options) && strcmp(argv[i], options[k].name) != 0)
                k++;
            CHECK(k < LEN(options));
            *options[k].value = strtol(value, NULL, 0);
        }
    }
    CHECK(n_ops > 0 && qps > 0 && qps <= MAX_QPS && count <= MAX_MSGS);
    return peer;
}

static int open_socket(const char *peer)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST}, *ai;
    char service[16];
    int fd, on = 1;

    snprintf(service, sizeof(service), "%ld", port);
    CHECK(!getaddrinfo(peer ? peer : "::", service, &hints, &ai));
    CHECK((fd = socket(ai->ai_family, SOCK_STREAM, 0)) >= 0);
    if (peer) {
        CHECK(!connect(fd, ai->ai_addr, ai->ai_addrlen));
    } else {
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
        CHECK(!bind(fd, ai->ai_addr, ai->ai_addrlen) && !listen(fd, 1));
        CHECK((fd = accept(fd, NULL, NULL)) >= 0);
    }
    freeaddrinfo(ai);
    return fd;
}

static void exchange(int fd)
{
    CHECK(write(fd, &local, sizeof(local)) == sizeof(local));
    CHECK(recv(fd, &remote, sizeof(remote), MSG_WAITALL) == sizeof(remote));
}

static const int remote_access =
    IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;

static void create_resources(void)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);

    CHECK(devices && devices[0] && (ctx = ibv_open_device(devices[0])));
    CHECK(fcntl(ctx->async_fd, F_SETFL, O_NONBLOCK) == 0);
    CHECK((pd = ibv_alloc_pd(ctx)) && (cq = ibv_create_cq(ctx, 8192, NULL, NULL, 0)));
    CHECK((buf = aligned_alloc(4096, BUF_SIZE + 4096 - ATOMIC_AREA)));
    for (int i = 0; i < BUF_SIZE; i++)
        buf[i] = i < MAX_SIZE ? i % 251 : 0;
    CHECK((mr = ibv_reg_mr(pd, buf, BUF_SIZE,
                           IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND | remote_access)));
    CHECK(!ibv_query_gid(ctx, 1, gid, &local.gid));
    local.addr = (uintptr_t)buf;
    local.rkey = mr->rkey;

    for (int i = (int)-skip_qpns; i < qps; i++) {
        struct ibv_qp_init_attr init = {
            .send_cq = cq,
            .recv_cq = cq,
            .qp_type = IBV_QPT_RC,
            .sq_sig_all = 1,
            .cap = {.max_send_wr = count + 1,
                    .max_recv_wr = count + 1,
                    .max_send_sge = 1,
                    .max_recv_sge = 1},
        };
        struct ibv_qp *created = ibv_create_qp(pd, &init);
        CHECK(created);
        if (i < 0)
            continue;
        int slot = shuffle ? (int)(lrand48() % (i + 1)) : i;
        qp[i] = qp[slot];
        qp[slot] = created;
    }
    for (int i = 0; i < qps; i++) {
        local.qpn[i] = qp[i]->qp_num;
        local.psn[i] = (psn < 0 ? lrand48() : psn + i * psn_step) & 0xffffff;
    }
}

static void connect_qp(int i)
{
    struct ibv_qp_attr a = {
        .qp_state = IBV_QPS_INIT,
        .port_num = 1,
        .qp_access_flags = remote_access,
        .path_mtu = __builtin_ctzl(mtu) - 7,
        .dest_qp_num = remote.qpn[i],
        .rq_psn = remote.psn[i],
        .sq_psn = local.psn[i],
        .max_dest_rd_atomic = 16,
        .max_rd_atomic = 16,
        .min_rnr_timer = rnr_timer,
        .timeout = timeout,
        .retry_cnt = retry,
        .rnr_retry = rnr_retry,
        .ah_attr = {.is_global = 1,
                    .port_num = 1,
                    .grh = {.dgid = remote.gid,
                            .sgid_index = gid,
                            .hop_limit = 64,
                            .traffic_class = tclass}},
    };

    if (no_atomics)
        a.qp_access_flags &= ~IBV_ACCESS_REMOTE_ATOMIC;
    CHECK(!ibv_modify_qp(qp[i], &a,
                         IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
    a.qp_state = IBV_QPS_RTR;
    CHECK(!ibv_modify_qp(qp[i], &a,
                         IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                             IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
    a.qp_state = IBV_QPS_RTS;
    CHECK(!ibv_modify_qp(qp[i], &a,
                         IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                             IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
    printf("{\"event\":\"qp\",\"qpn\":%u,\"psn\":%u,\"remote_qpn\":%u,\"remote_psn\":%u,"
           "\"addr\":%lu,\"rkey\":%u}\n",
           local.qpn[i], local.psn[i], remote.qpn[i], remote.psn[i], local.addr, local.rkey);
}

/* Bind one memory window for each send_inv that the peer is going to send. */
static void bind_windows(void)
{
    for (int m = 0; m < count; m++) {
        if (ops[m % n_ops].kind->opcode != IBV_WR_SEND_WITH_INV)
            continue;
        struct ibv_mw *mw = ibv_alloc_mw(pd, IBV_MW_TYPE_2);
        CHECK(mw && qps == 1);
        struct ibv_send_wr *bad, wr = {
                                     .opcode = IBV_WR_BIND_MW,
                                     .bind_mw = {mw,
                                                 ibv_inc_rkey(mw->rkey),
                                                 {mr, local.addr, 4096, IBV_ACCESS_REMOTE_WRITE}},
                                 };
        struct ibv_wc wc;
        CHECK(!ibv_post_send(qp[0], &wr, &bad));
        while (ibv_poll_cq(cq, 1, &wc) == 0)
            usleep(500);
        CHECK(wc.status == IBV_WC_SUCCESS);
        local.window_rkey[m] = wr.bind_mw.rkey;
    }
}

static void post_receives(void)
{
    for (int i = 0; i < qps; i++)
        for (int m = 0; m < count; m++) {
            struct ibv_sge sge = {local.addr, recv_size, mr->lkey};
            struct ibv_recv_wr *bad,
                wr = {.wr_id = 1ull << 32 | i << 16 | m, .sg_list = &sge, .num_sge = 1};
            if (ops[m % n_ops].kind->needs_recv)
                CHECK(!ibv_post_recv(qp[i], &wr, &bad));
        }
}

static void post_message(int i)
{
    int m = posted[i];
    const struct kind *kind = ops[m % n_ops].kind;
    struct ibv_sge sge = {local.addr, ops[m % n_ops].size, mr->lkey};
    struct ibv_send_wr *bad, wr = {.wr_id = i << 16 | m,
                                   .sg_list = &sge,
                                   .num_sge = sge.length > 0,
                                   .opcode = kind->opcode,
                                   .imm_data = htonl(0xabcd0000u + m)};
    uint32_t rkey = m == bad_rkey ? remote.rkey ^ 0x5a5a00 : remote.rkey;

    if (wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD || wr.opcode == IBV_WR_ATOMIC_CMP_AND_SWP) {
        wr.wr.atomic.remote_addr = remote.addr + MAX_SIZE + sizeof(uint64_t) * i;
        wr.wr.atomic.rkey = rkey;
        wr.wr.atomic.compare_add = wr.opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? m : 1;
        wr.wr.atomic.swap = m + 1;
    } else {
        wr.wr.rdma.remote_addr = remote.addr;
        wr.wr.rdma.rkey = rkey;
    }
    if (wr.opcode == IBV_WR_SEND_WITH_INV)
        wr.invalidate_rkey = remote.window_rkey[m];
    CHECK(!ibv_post_send(qp[i], &wr, &bad));
    posted[i]++;
    printf("{\"event\":\"post\",\"qpn\":%u,\"index\":%d,\"op\":\"%s\",\"bytes\":%u}\n",
           local.qpn[i], m, kind->name, sge.length);
}

static int poll_events(void)
{
    struct ibv_async_event event;
    struct ibv_wc wc;
    int n = 0;

    for (; ibv_poll_cq(cq, 1, &wc) > 0; n++) {
        int is_recv = (int)(wc.wr_id >> 32), i = (uint16_t)(wc.wr_id >> 16), m = (uint16_t)wc.wr_id;
        printf("{\"event\":\"%s\",\"qpn\":%u,\"index\":%d,\"op\":\"%s\",\"status\":\"%s\"}\n",
               is_recv ? "recv_wc" : "send_wc", local.qpn[i], m, ops[m % n_ops].kind->name,
               ibv_wc_status_str(wc.status));
        completed[i] += !is_recv;
        failed[i] |= wc.status != IBV_WC_SUCCESS;
    }
    while (!ibv_get_async_event(ctx, &event)) {
        printf("{\"event\":\"async\",\"type\":\"%s\"}\n", ibv_event_type_str(event.event_type));
        ibv_ack_async_event(&event);
    }
    return n;
}

/* Keep `depth` messages in flight on each healthy QP; 0 once nothing is left. */
static int keep_sending(void)
{
    int busy = 0;

    for (int i = 0; i < qps; i++) {
        while (!failed[i] && posted[i] < count && posted[i] - completed[i] < depth)
            post_message(i);
        busy |= completed[i] < posted[i];
    }
    return busy;
}

int main(int argc, char **argv)
{
    const char *peer = parse_args(argc, argv);
    int done = 0, peer_done = 0, status = 0, fd;
    static char out[1 << 20];
    char byte = 0;

    setvbuf(stdout, out, _IOFBF, sizeof(out));
    alarm(seconds + 5);
    srand48(seed * 2 + !peer);
    create_resources();
    fd = open_socket(peer);
    exchange(fd);
    for (int i = 0; i < qps; i++)
        connect_qp(i);
    int receives_due = !peer || both;
    if (receives_due)
        bind_windows();
    if (receives_due && recv_delay == 0) {
        post_receives();
        receives_due = 0;
    }
    exchange(fd); /* a barrier, which also carries the window keys */

    for (long start = now_ms(); !(done && peer_done);) {
        if (now_ms() - start > seconds * 1000) {
            puts("{\"event\":\"deadline\"}");
            return 3;
        }
        if (receives_due && recv_delay > 0 && now_ms() - start >= recv_delay) {
            post_receives();
            receives_due = 0;
        }
        if (!done && !((peer || both) && keep_sending())) {
            CHECK(write(fd, &byte, 1) == 1);
            done = 1;
        }
        if (!poll_events() && poll(&(struct pollfd){fd, POLLIN, 0}, !peer_done, 1) > 0)
            peer_done = 1;
    }
    recv(fd, &byte, 1, 0); /* unread data would turn the close into a reset */
    usleep(200000);        /* let packets still in flight meet a live QP */
    poll_events();
    for (int i = 0; i < qps; i++)
        status |= failed[i];
    return status;
}
