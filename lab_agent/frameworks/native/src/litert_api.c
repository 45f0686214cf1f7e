// Finds LiteRT's functions in its library, and translates its failures and its shapes.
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

static const char *skip(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

// The text of a line such as "ERROR: [model.cc:12] Text", or of one that continues it after "└".
// It is empty for any other line, and for one that only traces the calls.
static const char *logged_cause(const char *line) {
    const char *cause = skip(skip(line, "└ "), "ERROR: ");
    if (cause == line) {
        return "";
    }
    if (cause[0] == '[' && strchr(cause, ']')) {
        cause = strchr(cause, ']') + 1;
    }
    return skip(cause, " ");
}

void fail_litert(Status status, const char *log) {
    // An operator that is refused its memory gives the status of any other failure.
    const char *causes = errno == ENOMEM ? "Cannot allocate memory. " : "";
    char *lines = format_text("%s", log);
    int count = 0;
    char *rest;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const char *cause = logged_cause(line);
        if (*cause && !strstr(causes, cause) && count++ < MOST_CAUSES) {
            bool has_stop = cause[strlen(cause) - 1] == '.';
            causes = format_text("%s%s%s ", causes, cause, has_stop ? "" : ".");
        }
    }
    fail_stage(*causes ? causes : status_text(status));
}

void check_litert(Status status) {
    if (status) {
        fail_litert(status, release_log());
    }
}

static void check_rank(size_t rank) {
    if (rank > MOST_AXES) {
        fail_stage("a tensor has more than 8 axes");
    }
}

Shape shape_of(Layout layout) {
    check_rank(layout.rank);
    Shape shape = {layout.rank, allocate(layout.rank, sizeof(int64_t))};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        shape.sizes[axis] = layout.dimensions[axis];
    }
    return shape;
}

Layout layout_of(Shape shape) {
    check_rank(shape.rank);
    Layout layout = {.rank = (unsigned)shape.rank};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        layout.dimensions[axis] = (int32_t)shape.sizes[axis];
    }
    return layout;
}
