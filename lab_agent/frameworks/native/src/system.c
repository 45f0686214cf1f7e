// Memory, files and clocks.
#include "system.h"

#ifdef __APPLE__
#include <mach/mach.h>
#endif

#define MEGABYTE 1e6

void *reallocate(void *block, size_t count, size_t size) {
    size_t bytes;
    bool overflows = __builtin_mul_overflow(count, size, &bytes);
    void *resized = overflows ? NULL : realloc(block, bytes ? bytes : 1);
    if (!resized) {
        fail_stage("Cannot allocate memory");
    }
    return resized;
}

void *allocate(size_t count, size_t size) {
    void *block = reallocate(NULL, count, size);
    return memset(block, 0, count * size);
}

char *format_text(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        fail_stage("Cannot allocate memory");
    }
    return text;
}

const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file) {
        fail(BAD_USAGE, "%s cannot be opened: %s", path, strerror(errno));
    }
    return file;
}

void close_written(FILE *file, const char *path) {
    bool failed = ferror(file);
    if (fclose(file) != 0 || failed) {
        fail(BAD_USAGE, "%s cannot be written: %s", path, strerror(errno));
    }
}

size_t file_size(const char *path) {
    FILE *file = open_file(path, "rb");
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (size < 0) {
        fail(BAD_USAGE, "%s cannot be read: %s", path, strerror(errno));
    }
    fclose(file);
    return (size_t)size;
}

void read_file(const char *path, void *data, size_t size) {
    FILE *file = open_file(path, "rb");
    if (size && fread(data, 1, size, file) != size) {
        fail(BAD_USAGE, "%s cannot be read to its end", path);
    }
    fclose(file);
}

void read_fact(const char *path, char *text, size_t size) {
    text[0] = '\0';
    FILE *file = fopen(path, "r");
    if (file) {
        text[fread(text, 1, size - 1, file)] = '\0';
        fclose(file);
    }
}

double microseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

// From a line of /proc such as "VmHWM: 1200 kB", or 0 if there is none.
static int64_t bytes_after(const char *text, const char *label) {
    const char *line = strstr(text, label);
    return line ? strtoll(line + strlen(label), NULL, 10) * 1024 : 0;
}

Memory own_memory(void) {
#ifdef __APPLE__
    mach_task_basic_info_data_t info = {0};
    mach_msg_type_number_t count = MACH_TASK_BASIC_INFO_COUNT;
    task_info(mach_task_self(), MACH_TASK_BASIC_INFO, (task_info_t)&info, &count);
    return (Memory){(int64_t)info.resident_size, (int64_t)info.resident_size_max};
#else
    // The peak of getrusage would include that of whatever process started this one.
    char status[8192];
    read_fact("/proc/self/status", status, sizeof status);
    return (Memory){bytes_after(status, "VmRSS:"), bytes_after(status, "VmHWM:")};
#endif
}

// Linux grants more memory than it has, and kills without a word when that is used.
void require_memory(size_t bytes, const char *what) {
    char facts[4096];
    read_fact("/proc/meminfo", facts, sizeof facts);
    int64_t available = bytes_after(facts, "MemAvailable:");
    if (!available) {
        return;
    }
    available += bytes_after(facts, "SwapFree:");
    if (bytes > (uint64_t)available) {
        fail(TOO_LITTLE_MEMORY,
             "The device has too little memory: %s takes %.0f MB, and %.0f MB is free", what,
             (double)bytes / MEGABYTE, (double)(size_t)available / MEGABYTE);
    }
}

// What adbd starts inherits its immunity, so a model that is too large would kill all else first.
void volunteer_for_oom_kill(void) {
    FILE *file = fopen("/proc/self/oom_score_adj", "w");
    if (file) {
        fputs("1000", file);
        fclose(file);
    }
}
