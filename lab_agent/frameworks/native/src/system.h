// What the runner needs of the system: errors, memory, files, clocks, libraries and cores.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __ANDROID__
#include "android/libc.h"
#else
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>
#endif

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LIKE_PRINTF(position) __attribute__((format(printf, position, position + 1)))

// errors.c

// The runner's exit status, which tells the agent what cure to offer.
typedef enum {
    BAD_USAGE = 2,
    BAD_LIBRARY = 3,
    CANNOT_LOAD = 4,
    CANNOT_RUN = 5,
    TOO_LITTLE_MEMORY = 6,
} Failure;

_Noreturn void fail(Failure failure, const char *format, ...) LIKE_PRINTF(2);
// `what` begins the line of any failure within the runtime: "LiteRT cannot load a.tflite".
void begin_stage(Failure failure, const char *what);
_Noreturn void fail_stage(const char *cause);
// Between these two, whatever the runtime writes to the standard error is held back. `errno` starts
// at 0, and is left as the runtime has set it.
void capture_log(void);
const char *release_log(void);

// system.c

typedef struct {
    int64_t resident;
    int64_t peak;
} Memory;

// Zeroed. What is allocated once is never freed, since the process is short-lived.
void *allocate(size_t count, size_t size);
void *reallocate(void *block, size_t count, size_t size);
char *format_text(const char *format, ...) LIKE_PRINTF(1);
const char *file_name(const char *path);
FILE *open_file(const char *path, const char *mode);
void close_written(FILE *file, const char *path);
size_t file_size(const char *path);
void read_file(const char *path, void *data, size_t size);
// Of a file in /proc or /sys. The text is empty where there is none.
void read_fact(const char *path, char *text, size_t size);
double microseconds(clockid_t clock);
Memory own_memory(void);
void require_memory(size_t bytes, const char *what);
void volunteer_for_oom_kill(void);

// library.c

void *open_library(const char *path);

// cores.c

// Call it before any thread is bound, which narrows what the system answers.
void find_cores(void);
// The number of physical cores that the launch is pinned to, or 0 if it may use them all.
int pinned_cores(void);
// Threads that start after this are taken for the runtime's workers.
void note_other_threads(void);
void bind_threads(void);
void unbind_main_thread(void);
bool has_running_worker(void);
