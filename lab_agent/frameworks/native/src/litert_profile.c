// Writes the events of LiteRT's profiler, a line for each run.
#include "litert_api.h"

static void *profiler;
static FILE *file;

void start_litert_profile(void *compiled, const char *path) {
    check_litert(lrt.CompiledModelGetProfiler(compiled, &profiler));
    check_litert(lrt.StartProfiler(profiler));
    file = open_file(path, "w");
}

void restart_litert_profile(void) {
    if (profiler) {
        // LiteRtResetProfiler would stop the recording too.
        check_litert(lrt.StartProfiler(profiler));
    }
}

// By LiteRtProfilerEventType. Null for an event that is no operator's.
static const char *kind_of(int type) {
    switch (type) {
    case 2:
        return "operator";
    case 4:
        return "delegate_operator";
    case 8:
        return "delegated_operator";
    default:
        return NULL;
    }
}

int64_t save_litert_run_profile(void) {
    if (!profiler) {
        return 0;
    }
    int count;
    check_litert(lrt.GetNumProfilerEvents(profiler, &count));
    ProfileEvent *events = allocate((size_t)count, sizeof(ProfileEvent));
    check_litert(lrt.GetProfilerEvents(profiler, count, events));
    const char *comma = "";
    fputc('[', file);
    for (int i = 0; i < count; i++) {
        const ProfileEvent *event = &events[i];
        const char *kind = kind_of(event->type);
        if (!kind) {
            continue;
        }
        fprintf(file, "%s{\"tag\": ", comma);
        write_string(file, event->tag);
        fprintf(file, ", \"kind\": \"%s\", \"node\": %lld, \"subgraph\": %lld, \"time\": %lld}",
                kind, (long long)event->node, (long long)event->subgraph,
                (long long)event->elapsed_us);
        comma = ", ";
    }
    fputs("]\n", file);
    free(events);
    restart_litert_profile();
    return ftell(file);
}

void end_litert_profile(const char *path) {
    close_written(file, path);
}
