// Finds the cores that a launch may use, and binds its threads to them. Only Linux tells them.
#include "system.h"

#ifdef __APPLE__

void find_cores(void) {}
int pinned_cores(void) {
    return 0;
}
void note_other_threads(void) {}
void bind_threads(void) {}
void unbind_main_thread(void) {}
bool has_running_worker(void) {
    return false;
}

#else

#define MOST_THREADS 1024

typedef struct {
    int processor;
    // The lowest of the processors that share the core.
    long first_sibling;
    long speed;
} Core;

typedef struct {
    int count;
    pid_t ids[MOST_THREADS];
} Threads;

static cpu_set_t allowed;
static int allowed_count;
// One processor of each core, the fastest first.
static Core cores[CPU_SETSIZE];
static int core_count;
static Threads other_threads;

static long processor_fact(int processor, const char *name, long otherwise) {
    char path[128];
    char text[64];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/%s", processor, name);
    read_fact(path, text, sizeof text);
    return text[0] ? (long)strtoll(text, NULL, 10) : otherwise;
}

static void add_core(int processor) {
    long first_sibling = processor_fact(processor, "topology/thread_siblings_list", processor);
    for (int i = 0; i < core_count; i++) {
        if (cores[i].first_sibling == first_sibling) {
            return;
        }
    }
    long top_clock = processor_fact(processor, "cpufreq/cpuinfo_max_freq", 0);
    long speed = processor_fact(processor, "cpu_capacity", top_clock);
    int place = core_count++;
    while (place > 0 && cores[place - 1].speed < speed) {
        cores[place] = cores[place - 1];
        place--;
    }
    cores[place] = (Core){processor, first_sibling, speed};
}

void find_cores(void) {
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        return;
    }
    for (int processor = 0; processor < CPU_SETSIZE; processor++) {
        if (CPU_ISSET((size_t)processor, &allowed)) {
            allowed_count++;
            add_core(processor);
        }
    }
}

int pinned_cores(void) {
    return allowed_count == sysconf(_SC_NPROCESSORS_ONLN) ? 0 : core_count;
}

static bool is_other_thread(pid_t id) {
    for (int i = 0; i < other_threads.count; i++) {
        if (other_threads.ids[i] == id) {
            return true;
        }
    }
    return false;
}

// The kernel lists them in the order in which they started.
static Threads new_threads(void) {
    Threads threads = {0};
    DIR *folder = opendir("/proc/self/task");
    if (!folder) {
        return threads;
    }
    struct dirent *entry;
    while ((entry = readdir(folder)) && threads.count < MOST_THREADS) {
        pid_t id = (pid_t)strtoll(entry->d_name, NULL, 10);
        if (id && !is_other_thread(id)) {
            threads.ids[threads.count++] = id;
        }
    }
    closedir(folder);
    return threads;
}

void note_other_threads(void) {
    other_threads = new_threads();
}

static void bind_thread(pid_t id, Core core) {
    cpu_set_t only = {0};
    CPU_SET((size_t)core.processor, &only);
    // It fails if the thread has ended meanwhile, which does no harm.
    sched_setaffinity(id, sizeof only, &only);
}

// Beside a busy process the scheduler often leaves two threads on one core for a whole launch,
// which would make the two sides of a pair differ by chance.
void bind_threads(void) {
    Threads workers = new_threads();
    if (workers.count == 0 || workers.count >= core_count) {
        return;
    }
    bind_thread(0, cores[0]);
    for (int i = 0; i < workers.count; i++) {
        bind_thread(workers.ids[i], cores[i + 1]);
    }
}

void unbind_main_thread(void) {
    if (allowed_count) {
        sched_setaffinity(0, sizeof allowed, &allowed);
    }
}

bool has_running_worker(void) {
    Threads workers = new_threads();
    for (int i = 0; i < workers.count; i++) {
        char path[64];
        char facts[128];
        snprintf(path, sizeof path, "/proc/self/task/%d/stat", workers.ids[i]);
        read_fact(path, facts, sizeof facts);
        // The state follows the thread's name, which is in brackets.
        if (strstr(facts, ") R ")) {
            return true;
        }
    }
    return false;
}

#endif
