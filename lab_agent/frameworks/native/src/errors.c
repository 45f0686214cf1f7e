// Ends the runner with one line that names the cause.
#include "system.h"

static Failure stage_failure = BAD_LIBRARY;
static const char *stage_text = "The runtime cannot start";
static int real_stderr = -1;
static int log_reader = -1;

// A runtime says where in its own source it failed, which tells the user nothing.
static bool is_source_line(const char *word) {
    return strchr(word, '/') && (strstr(word, ".cc:") || strstr(word, ".h:"));
}

void fail(Failure failure, const char *format, ...) {
    // Static, since the memory may have run out.
    static char message[4000];
    static char line[sizeof message + 20] = "ailab error:";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    size_t length = strlen(line);
    const char *spaces = " \t\r\n";
    char *rest;
    for (char *word = strtok_r(message, spaces, &rest); word;
         word = strtok_r(NULL, spaces, &rest)) {
        if (!is_source_line(word)) {
            length += (size_t)snprintf(line + length, sizeof line - length, " %s", word);
        }
    }
    if (line[length - 1] != '.') {
        line[length++] = '.';
    }
    line[length++] = '\n';
    release_log();
    ssize_t written = write(STDERR_FILENO, line, length);
    (void)written;
    _exit((int)failure);
}

void begin_stage(Failure failure, const char *what) {
    stage_failure = failure;
    stage_text = what;
}

// Neither runtime has a status that it keeps for this.
static bool tells_of_memory(const char *cause) {
    const char *signs[] = {"bad_alloc", "Failed to allocate memory", "Cannot allocate memory"};
    for (size_t i = 0; i < COUNT(signs); i++) {
        if (strstr(cause, signs[i])) {
            return true;
        }
    }
    return false;
}

void fail_stage(const char *cause) {
    if (tells_of_memory(cause)) {
        fail(TOO_LITTLE_MEMORY, "%s, since the device has too little memory: %s", stage_text,
             cause);
    }
    fail(stage_failure, "%s: %s", stage_text, cause);
}

// What the runtime has written just before it aborts would be lost with the pipe.
static void fail_on_abort(int number) {
    (void)number;
    const char *log = release_log();
    const char *last_line = log;
    for (const char *letter = log; *letter; letter++) {
        if (letter[0] == '\n' && letter[1]) {
            last_line = letter + 1;
        }
    }
    fail_stage(*last_line ? last_line : "the runtime aborted");
}

void capture_log(void) {
    int ends[2];
    if (log_reader >= 0 || pipe(ends) != 0) {
        return;
    }
    // Nothing reads the pipe meanwhile, so a runtime that fills it must not be made to wait.
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    fcntl(ends[1], F_SETFL, O_NONBLOCK);
    log_reader = ends[0];
    real_stderr = dup(STDERR_FILENO);
    dup2(ends[1], STDERR_FILENO);
    close(ends[1]);
    signal(SIGABRT, fail_on_abort);
    errno = 0;
}

const char *release_log(void) {
    static char log[65536];
    if (log_reader < 0) {
        return "";
    }
    int runtimes_errno = errno;
    signal(SIGABRT, SIG_DFL);
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    ssize_t length = read(log_reader, log, sizeof log - 1);
    close(log_reader);
    log_reader = -1;
    log[length > 0 ? length : 0] = '\0';
    errno = runtimes_errno;
    return log;
}
