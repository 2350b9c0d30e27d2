/* Interrupts each thread on its own CPU clock, and notes when none can run.
 *
 * Such a signal only reaches a thread that is running, so it cuts no sleep or read short. Unlike
 * setitimer's, these timers outlive neither fork nor exec, and leave SIGPROF to the program.
 */
#include "sampler.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define SAMPLE_SIGNAL (SIGRTMAX - 1)
/* The kernel looks at CPU timers once a tick, and says how many periods have passed. */
#define PERIOD_NS 2000000
/* Out of step with the runtime's own timer, of 10 ms. */
#define WATCH_NS 9300000
#define MOST_THREADS 1024
/* From a chunk's start to SpLim: its header, and RESERVED_STACK_WORDS. */
#define STACK_LIMIT_OFFSET ((3 + 21) * sizeof(Word))

#pragma weak labkit_ask_runtime

typedef struct {
    pid_t id;
    int timer;
    bool is_alive;
} Thread;

static Thread threads[MOST_THREADS];
static int thread_count;

/* In Haskell code, and in C that has left them alone, rbp is Sp and r15 is SpLim. */
static void walk_from_registers(Workspace *space, const greg_t *registers) {
    Span room;
    Word saved_top, top = registers[REG_RBP];
    if (!labkit_chunk_at(registers[REG_R15] - STACK_LIMIT_OFFSET, &room, &saved_top)) return;
    if (top >= room.top && top < room.end) labkit_walk(space, (Span){top, room.end}, true);
}

static void take_sample(int signal, siginfo_t *cause, void *context) {
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    int saved_errno = errno;
    uint64_t periods = 1 + (cause->si_code == SI_TIMER ? cause->si_overrun : 0);
    Workspace *space = labkit_begin_record(RECORD_PROGRAM, periods * PERIOD_NS);
    if (space) {
        space->record.running = registers[REG_RIP];
        if (labkit_ask_runtime) labkit_ask_runtime(space, registers[REG_RSP], registers[REG_RBP]);
        if (space->record.kind == RECORD_PROGRAM && !space->record.count && !space->record.is_whole)
            walk_from_registers(space, registers);
        labkit_end_record(space);
    }
    errno = saved_errno;
}

static void keep_timing(pid_t id) {
    for (Thread *thread = threads; thread < threads + thread_count; thread++) {
        if (thread->id != id) continue;
        thread->is_alive = true;
        return;
    }
    /* As pthread_getcpuclockid gives it, which needs a pthread_t. */
    clockid_t cpu_clock = (~(unsigned)id << 3) | 6;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = id;
    int timer;
    if (thread_count == MOST_THREADS) return;
    if (syscall(SYS_timer_create, cpu_clock, &event, &timer) != 0) return;
    struct itimerspec schedule = {{0, PERIOD_NS}, {0, PERIOD_NS}};
    syscall(SYS_timer_settime, timer, 0, &schedule, NULL);
    threads[thread_count++] = (Thread){id, timer, true};
}

static void time_every_thread(DIR *listing, pid_t watcher) {
    for (int index = 0; index < thread_count; index++) threads[index].is_alive = false;
    rewinddir(listing);
    for (struct dirent *entry; (entry = readdir(listing));) {
        pid_t id = atoi(entry->d_name);
        if (id > 0 && id != watcher) keep_timing(id);
    }
    for (int index = thread_count - 1; index >= 0; index--) {
        if (threads[index].is_alive) continue;
        syscall(SYS_timer_delete, threads[index].timer);
        threads[index] = threads[--thread_count];
    }
}

/* A thread that only waits for a core is not waiting: the machine is busy. */
static bool can_any_thread_run(DIR *listing) {
    for (int index = 0; index < thread_count; index++) {
        char path[32], status[64] = "";
        snprintf(path, sizeof path, "%d/stat", threads[index].id);
        int file = openat(dirfd(listing), path, O_RDONLY | O_CLOEXEC);
        if (file < 0) continue;
        bool is_read = read(file, status, sizeof status - 1) > 0;
        close(file);
        const char *name_end = is_read ? strrchr(status, ')') : NULL;
        if (name_end && strncmp(name_end, ") R", 3) == 0) return true;
    }
    return false;
}

static int64_t now_ns(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void *watch(void *started) {
    labkit_keep_only_the_log();
    DIR *listing = opendir("/proc/self/task");
    sem_post(started);
    if (!listing) return NULL;
    int64_t elapsed_ns = now_ns(CLOCK_MONOTONIC), cpu_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID);
    while (labkit_is_sampling) {
        time_every_thread(listing, syscall(SYS_gettid));
        nanosleep(&(struct timespec){0, WATCH_NS}, NULL);
        int64_t passed_ns = now_ns(CLOCK_MONOTONIC) - elapsed_ns;
        int64_t used_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
        elapsed_ns += passed_ns;
        cpu_ns += used_ns;
        if (used_ns >= passed_ns || can_any_thread_run(listing)) continue;
        Workspace *space = labkit_begin_record(RECORD_WAITING, passed_ns);
        if (space) labkit_end_record(space);
    }
    return NULL;
}

/* Neither the program nor its children see how it was started. labkit puts its library first. */
static void restore_environment(void) {
    unsetenv("LABKIT_SAMPLES");
    const char *preloaded = getenv("LD_PRELOAD");
    if (labkit_ask_runtime || !preloaded) return;
    const char *others = strchr(preloaded, ':');
    if (others) setenv("LD_PRELOAD", others + 1, true);
    else unsetenv("LD_PRELOAD");
}

__attribute__((constructor)) static void start(void) {
    const char *folder = getenv("LABKIT_SAMPLES");
    if (!folder) return;
    bool is_open = labkit_open_log(folder);
    restore_environment();
    if (!is_open) return;

    struct sigaction action = {.sa_sigaction = take_sample};
    action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
    sigfillset(&action.sa_mask);
    sigaction(SAMPLE_SIGNAL, &action, NULL);

    static sem_t started;
    sigset_t usual;
    pthread_t watcher;
    sem_init(&started, false, 0);
    pthread_sigmask(SIG_SETMASK, &action.sa_mask, &usual); /* the watcher takes no signal */
    if (pthread_create(&watcher, NULL, watch, &started) == 0) sem_wait(&started);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}
