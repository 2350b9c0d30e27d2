/* The log. Each record is written at once, so that a crash or a kill loses none. */
#include "sampler.h"
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_SEGMENTS 512
#define WORKSPACES 64
/* Out of the way of a program that counts on getting the lowest descriptor. */
#define HIGH_DESCRIPTOR 200
#define INFO_TABLE_BYTES 16
/* Older C libraries lack these. */
#define CLOSE_RANGE 436
#define UNSHARE_FIRST 2

/* The heap's recorder sets this while it takes a snapshot, which is not the program's time. */
extern volatile int labkit_is_snapshotting __attribute__((weak));

bool labkit_is_sampling;

static int descriptor;
static struct stat identity;
static rlim_t most_bytes;
static Span segments[MOST_SEGMENTS];
static int segment_count;
static Workspace workspaces[WORKSPACES];

/* The program may have closed the log, and opened a file of its own in its place. */
static void append(const void *bytes, size_t size) {
    struct stat now;
    bool is_ours = fstat(descriptor, &now) == 0 && now.st_ino == identity.st_ino &&
                   now.st_dev == identity.st_dev;
    bool has_room = is_ours && now.st_size + WORKSPACES * sizeof(Record) < most_bytes;
    if (!has_room || write(descriptor, bytes, size) != (ssize_t)size) labkit_is_sampling = false;
}

static size_t size_of(const Record *record) {
    return offsetof(Record, frames) + record->count * sizeof(Word);
}

static int note_object(struct dl_phdr_info *object, size_t size, void *unused) {
    for (int index = 0; index < object->dlpi_phnum && segment_count < MOST_SEGMENTS; index++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[index];
        bool is_code = header->p_type == PT_LOAD && header->p_flags & PF_X;
        if (!is_code || !(header->p_flags & PF_R)) continue;
        Word start = object->dlpi_addr + header->p_vaddr, end = start + header->p_memsz;
        segments[segment_count++] = (Span){start, end};

        Record record = {RECORD_OBJECT, 0, 0, object->dlpi_addr, start, end};
        record.frames[0] = header->p_offset;
        char *path = (char *)(record.frames + 1);
        size_t room = sizeof record.frames - sizeof(Word) - 1;
        if (object->dlpi_name[0]) strncpy(path, object->dlpi_name, room);
        else if (readlink("/proc/self/exe", path, room) < 0) path[0] = 0;
        record.count = strlen(path) / sizeof(Word) + 2;
        append(&record, size_of(&record));
    }
    return 0;
}

static void stop_in_child(void) { labkit_is_sampling = false; }

bool labkit_open_log(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/XXXXXX.samples", folder);
    int low = mkostemps(path, strlen(".samples"), O_APPEND | O_CLOEXEC);
    if (low < 0) return false;
    descriptor = fcntl(low, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR);
    if (descriptor < 0) descriptor = low;
    else close(low);

    struct rlimit limit; /* a write beyond it would kill the program */
    if (fstat(descriptor, &identity) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0) return false;
    most_bytes = limit.rlim_cur;
    labkit_is_sampling = true;
    append(LOG_MAGIC, strlen(LOG_MAGIC));
    dl_iterate_phdr(note_object, NULL);
    pthread_atfork(NULL, NULL, stop_in_child);
    return labkit_is_sampling;
}

/* From Linux 5.9, this thread gets descriptors of its own, and takes none of the program's. */
void labkit_keep_only_the_log(void) {
    if (syscall(CLOSE_RANGE, descriptor + 1, UINT_MAX, UNSHARE_FIRST) == 0 && descriptor > 0)
        syscall(CLOSE_RANGE, 0, descriptor - 1, 0);
}

/* Whether it is in code that was loaded at the start, with room for an info table before it. */
bool labkit_is_code(Word address) {
    for (int index = 0; index < segment_count; index++)
        if (address >= segments[index].top + INFO_TABLE_BYTES && address < segments[index].end)
            return true;
    return false;
}

/* NULL if this sample is to be dropped. */
Workspace *labkit_begin_record(RecordKind kind, uint64_t weight) {
    bool is_ours = kind != RECORD_ALLOCATION && &labkit_is_snapshotting && labkit_is_snapshotting;
    if (!labkit_is_sampling || is_ours) return NULL;
    for (Workspace *space = workspaces; space < workspaces + WORKSPACES; space++) {
        if (__atomic_test_and_set(&space->is_taken, __ATOMIC_ACQUIRE)) continue;
        memset(&space->record, 0, offsetof(Record, frames));
        space->record.kind = kind;
        space->record.weight = weight;
        space->window_start = space->window_end = 0;
        return space;
    }
    return NULL;
}

void labkit_end_record(Workspace *space) {
    append(&space->record, size_of(&space->record));
    __atomic_clear(&space->is_taken, __ATOMIC_RELEASE);
}
