/* Chooses the moments for snapshots: as the heap grows, now and then, and when asked by SIGRTMAX.
 *
 * It forces no collection unless it is asked. Link with --wrap of initScheduler, select and
 * traceUserMarker.
 *   LABKIT_HEAP          the folder for PID.timeline and PID-N.snapshot; else this is idle
 *   LABKIT_HEAP_ASK_MS   the time at which it asks itself for a snapshot
 */
#define _GNU_SOURCE
#include "snapshot.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SMALLEST_BYTES (1 << 20)
/* How much the heap must exceed the largest snapshot: surely, or by the estimate between majors. */
#define SURE_GROWTH 1.1
#define LIKELY_GROWTH 1.4
/* Other snapshots come ever more rarely, and only after several times what the last one cost. */
#define ROUTINE_SPACING 1.15
#define SHORTEST_GAP_S 0.01
#define REST_PER_COST 4
/* The non-moving collector is never sure, so its wrong guesses may cost this much before a rest. */
#define FREE_GUESSING_S 1.0
#define TIMELINE_SPACING 1.02
#define MOST_MARKERS 200

extern RtsConfig runtime_config __asm__("rtsConfig") __attribute__((weak));
extern char __executable_start;
void __real_initScheduler(void) __attribute__((weak));
void __real_traceUserMarker(Capability *, char *) __attribute__((weak));
int __real_select(int, fd_set *, fd_set *, fd_set *, struct timeval *);

typedef struct {
    StgFunTable functions;
    StgRegTable registers;
} CapabilityStart;

/* The sampler drops its samples while this is set. */
volatile int labkit_is_snapshotting;

static char *folder;
static RtsConfig programs_config;
static double started_s;
static volatile sig_atomic_t is_asked;
static sem_t requests;
static pthread_mutex_t collecting = PTHREAD_MUTEX_INITIALIZER;
static bool is_over;

/* All of this starts anew in a forked program. */
static struct {
    pid_t process, child;
    Outcome *outcome;
    unsigned snapshots, markers;
    StgWord allocated_bytes;
    double wrong_guesses_s;
    /* The CPU clock runs on through exec, so it holds the time of whatever started the program. */
    double launcher_s;
    double collector_s, last_mutator_s, major_noted_s, minor_noted_s, rests_until_s, guesses_again_s;
    /* The runtime's bound on the live heap counts old garbage. This much of it is known to be. */
    StgWord garbage_bytes, largest_bytes;
    StgWord last_bytes, bound_at_last_bytes;
} state;

static double elapsed_s(void) { return heap_clock_s(CLOCK_MONOTONIC) - started_s; }

static double mutator_s(void) {
    return heap_clock_s(CLOCK_PROCESS_CPUTIME_ID) - state.launcher_s - state.collector_s;
}

/* The file is opened each time, since the program may close what it does not know. */
static void note(const char *event, StgWord live_bytes, const char *text) {
    char path[4096], line[512];
    StgWord anonymous;
    snprintf(path, sizeof path, "%s/%d.timeline", folder, getpid());
    int length = snprintf(line, sizeof line, "%s\t%.0f\t%.0f\t%lu\t%lu\t%lu\t%.200s\n", event,
                          1e6 * elapsed_s(), 1e6 * mutator_s(), state.allocated_bytes, live_bytes,
                          heap_resident_bytes(&anonymous), text);
    for (char *end = line; (end = strchr(end, '\n')) && end[1];) *end = ' ';
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0) return;
    if (write(file, line, length) != length) is_over = true;
    close(file);
}

static void reap(int options) {
    if (state.child <= 0) return;
    int status = 0;
    pid_t ended;
    do ended = waitpid(state.child, &status, __WCLONE | options);
    while (ended < 0 && errno == EINTR);
    if (!ended) return;
    state.child = 0;
    Outcome outcome = *state.outcome;
    state.rests_until_s = elapsed_s() + REST_PER_COST * outcome.cost_s;
    if (status) {
        note("lost", 0, "");
        outcome.walked_bytes = state.last_bytes;
    }
    if (outcome.walked_bytes < SURE_GROWTH * state.largest_bytes) {
        state.wrong_guesses_s += outcome.cost_s;
        if (!RtsFlags.GcFlags.useNonmoving || state.wrong_guesses_s > FREE_GUESSING_S)
            state.guesses_again_s = state.rests_until_s;
    }
    if (state.bound_at_last_bytes > outcome.walked_bytes)
        state.garbage_bytes = state.bound_at_last_bytes - outcome.walked_bytes;
    if (outcome.walked_bytes > state.largest_bytes) state.largest_bytes = outcome.walked_bytes;
    state.last_bytes = outcome.walked_bytes;
}

static void snapshot(StgWord live_bytes) {
    char path[4096];
    labkit_is_snapshotting = 1;
    reap(0);
    Moment moment = {elapsed_s(), mutator_s(), state.allocated_bytes, live_bytes, is_asked};
    is_asked = 0;
    state.last_mutator_s = moment.mutator_s;
    snprintf(path, sizeof path, "%s/%d-%u.snapshot", folder, state.process, state.snapshots++);
    state.child = heap_start_snapshot(path, moment, state.outcome);
    if (state.child < 0) note("lost", 0, "");
    state.collector_s += mutator_s() - moment.mutator_s;
    labkit_is_snapshotting = 0;
}

/* An idle threaded program makes no collection of its own. */
static void *serve_requests(void *unused STG_UNUSED) {
    for (;;) {
        if (sem_wait(&requests)) continue;
        pthread_mutex_lock(&collecting);
        if (is_asked && !is_over) hs_perform_gc();
        pthread_mutex_unlock(&collecting);
    }
    return NULL;
}

static void start_serving_requests(void) {
    sigset_t all, before;
    pthread_t server;
    sigfillset(&all);
    pthread_mutex_init(&collecting, NULL);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (!pthread_create(&server, NULL, serve_requests, NULL)) pthread_detach(server);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static bool is_ready(void) {
    if (state.process != getpid()) {
        memset(&state, 0, sizeof state);
        state.process = getpid();
        state.launcher_s = heap_clock_s(CLOCK_PROCESS_CPUTIME_ID);
        int flags = MAP_SHARED | MAP_ANONYMOUS;
        state.outcome = mmap(NULL, sizeof(Outcome), PROT_READ | PROT_WRITE, flags, -1, 0);
        if (rtsSupportsBoundThreads()) start_serving_requests();
    }
    return !is_over && state.outcome != MAP_FAILED;
}

static bool is_due(StgWord likely_bytes, bool is_sure) {
    StgWord largest = state.largest_bytes > state.last_bytes ? state.largest_bytes : state.last_bytes;
    if (likely_bytes >= SMALLEST_BYTES) {
        if (is_sure && likely_bytes > SURE_GROWTH * largest) return true;
        bool may_guess = elapsed_s() >= state.guesses_again_s;
        if (may_guess && likely_bytes > LIKELY_GROWTH * largest) return true;
    }
    if (is_sure && likely_bytes < state.last_bytes / 16) return true;
    if (state.child > 0 || elapsed_s() < state.rests_until_s) return false;
    return !state.snapshots || mutator_s() > ROUTINE_SPACING * state.last_mutator_s + SHORTEST_GAP_S;
}

static void after_collection(const struct GCDetails_ *collection) {
    if (programs_config.gcDoneHook) programs_config.gcDoneHook(collection);
    int programs_errno = errno;
    if (!is_ready()) return;
    state.collector_s += collection->cpu_ns / 1e9;
    state.allocated_bytes += collection->allocated_bytes;
    reap(WNOHANG);
    StgWord bound = collection->live_bytes;
    bool is_sure = collection->gen == oldest_gen->no && !RtsFlags.GcFlags.useNonmoving;
    if (is_sure || bound < state.garbage_bytes) state.garbage_bytes = state.bound_at_last_bytes = 0;
    StgWord likely_bytes = bound - state.garbage_bytes;
    bool takes_one = is_asked || is_due(likely_bytes, is_sure);
    double *noted_s = is_sure ? &state.major_noted_s : &state.minor_noted_s;
    if (elapsed_s() > TIMELINE_SPACING * *noted_s) {
        note(is_sure ? "major" : "minor", likely_bytes, "");
        *noted_s = elapsed_s();
    }
    if (takes_one) {
        snapshot(is_sure ? bound : 0);
        state.last_bytes = likely_bytes;
        state.bound_at_last_bytes = bound;
    }
    errno = programs_errno;
}

/* The runtime without threads waits here when it is idle, and its heap is then at rest. */
int __wrap_select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *limit) {
    const CapabilityStart *only = (const CapabilityStart *)&MainCapability;
    if (is_asked && !rtsSupportsBoundThreads() && !only->registers.rCurrentTSO && is_ready()) {
        snapshot(0);
        state.bound_at_last_bytes = 0;
    }
    return __real_select(count, reads, writes, errors, limit);
}

void __wrap_traceUserMarker(Capability *capability, char *text) {
    if (folder && __atomic_fetch_add(&state.markers, 1, __ATOMIC_RELAXED) < MOST_MARKERS)
        note("marker", 0, text);
    __real_traceUserMarker(capability, text);
}

static void on_request(int signal STG_UNUSED) {
    int programs_errno = errno;
    is_asked = 1;
    sem_post(&requests);
    errno = programs_errno;
}

static void finish(void) {
    if (is_over || state.process != getpid()) return;
    is_over = true;
    note("end", 0, "");
    labkit_is_snapshotting = 1;
    reap(0);
    labkit_is_snapshotting = 0;
}

/* A program that has never collected gets its one snapshot from the runtime's last collection. */
static void before_shutdown(void) {
    if (state.process == getpid() && state.snapshots) {
        pthread_mutex_lock(&collecting);
        finish();
        pthread_mutex_unlock(&collecting);
    }
    if (programs_config.onExitHook) programs_config.onExitHook();
}

static void ask_after(long ms) {
    timer_t timer;
    struct sigevent request = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX};
    struct itimerspec when = {.it_value = {ms / 1000, ms % 1000 * 1000000}};
    if (!timer_create(CLOCK_MONOTONIC, &request, &timer)) timer_settime(timer, 0, &when, NULL);
}

/* Only a static runtime calls this. Addresses in a relocated program would mean nothing later. */
void __wrap_initScheduler(void) {
    __real_initScheduler();
    const char *given = getenv("LABKIT_HEAP"), *ask_ms = getenv("LABKIT_HEAP_ASK_MS");
    bool is_relocated = (StgWord)&__executable_start > UINT32_MAX;
    if (!given || is_relocated || rts_isProfiled()) return;
    folder = strdup(given);
    started_s = heap_clock_s(CLOCK_MONOTONIC);
    programs_config = runtime_config;
    runtime_config.gcDoneHook = after_collection;
    runtime_config.onExitHook = before_shutdown;
    RtsFlags.TraceFlags.user = true; /* or else a recent base skips traceMarker */
    atexit(finish);
    sem_init(&requests, 0, 0);
    sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = on_request, .sa_flags = SA_RESTART}, NULL);
    if (ask_ms) ask_after(atol(ask_ms));
    unsetenv("LABKIT_HEAP");
    unsetenv("LABKIT_HEAP_ASK_MS");
    if (is_ready()) note("start", 0, "");
}
