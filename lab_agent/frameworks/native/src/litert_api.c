// Finds LiteRT's functions in its library, and the cause of a failure in its log.
#include "litert_api.h"

#define MOST_CAUSES 3

LiteRtApi lrt;

static void *require(void *library, const char *path, const char *name) {
    void *function = dlsym(library, name);
    if (!function) {
        fail(BAD_LIBRARY, "%s has no %s. The built-in runner needs libLiteRt of LiteRT %s or later",
             file_name(path), name, OLDEST_RELEASE);
    }
    return function;
}

void find_litert_functions(const char *path) {
    void *library = open_library(path);
    require(library, path, "LiteRtCreateModelFromFd");
#define FIND(result, name, ...) lrt.name = require(library, path, "LiteRt" #name);
    LITERT_FUNCTIONS(FIND)
    lrt.counts_operators = dlsym(library, "LiteRtCompiledModelGetDelegationMetrics");
    if (lrt.counts_operators) {
        LITERT_COUNTING_FUNCTIONS(FIND)
    }
}

// By LiteRtStatus.
static const char *status_text(Status status) {
    switch (status) {
    case 2:
        return "Cannot allocate memory";
    case 500:
    case 501:
        return "the file is not a valid .tflite model";
    case 504:
        return "the accelerator does not take all of its operators";
    default:
        return format_text("status %d", status);
    }
}

// Of a line such as "ERROR: [model.cc:12] Text". Null for a line that only traces the calls.
static const char *logged_cause(const char *line) {
    const char *label = "ERROR: ";
    if (strncmp(line, label, strlen(label)) == 0) {
        line += strlen(label);
    } else if (!strstr(line, "└ ")) {
        return NULL;
    }
    const char *branch = strstr(line, "└ ");
    if (branch) {
        return logged_cause(
            format_text("%s%s", strstr(branch, label) ? "" : label, branch + strlen("└ ")));
    }
    if (line[0] == '[' && strchr(line, ']')) {
        line = strchr(line, ']') + 1;
    }
    while (*line == ' ') {
        line++;
    }
    return *line ? line : NULL;
}

void check_litert(Status status) {
    if (!status) {
        return;
    }
    char *log = format_text("%s", release_log());
    const char *causes = "";
    int count = 0;
    char *rest;
    for (char *line = strtok_r(log, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *cause = logged_cause(line);
        if (cause && !strstr(causes, cause) && count++ < MOST_CAUSES) {
            bool has_stop = cause[strlen(cause) - 1] == '.';
            causes = format_text("%s%s%s ", causes, cause, has_stop ? "" : ".");
        }
    }
    fail_stage(count ? causes : status_text(status));
}
