// Times a model's runs: all at once, or in turns with the other side of a comparison.
#include "runner.h"

#define ANSWERS 3
#define IDLE_CHECK_US 500
// OpenMP's threads spin longest, for a fifth of a second.
#define LONGEST_SPIN_US 300000

typedef struct {
    const Runtime *runtime;
    const Options *options;
    Measurements *measured;
    int64_t peak_after_warmup;
    int64_t saved_profile_bytes;
} Timer;

Phase phase_reached(void) {
    double end = microseconds(CLOCK_MONOTONIC);
    return (Phase){.reached = true, .end = end, .memory = own_memory()};
}

Phase phase_timed(double time) {
    Phase phase = phase_reached();
    phase.timed = true;
    phase.time = time;
    return phase;
}

void add_sample(Samples *samples, double time) {
    if (samples->count == samples->capacity) {
        samples->capacity = 2 * samples->capacity + 256;
        samples->times = reallocate(samples->times, samples->capacity, sizeof(double));
    }
    samples->times[samples->count++] = time;
}

static void time_run(Timer *timer, Samples *samples) {
    double started = microseconds(CLOCK_MONOTONIC);
    timer->runtime->run();
    double time = microseconds(CLOCK_MONOTONIC) - started;

    add_sample(samples, time);
    add_sample(&timer->measured->starts, started);
    if (samples == &timer->measured->latency) {
        timer->measured->runs++;
    }
    if (!timer->measured->first_inference.reached) {
        timer->measured->first_inference = phase_timed(time);
    }
    if (timer->runtime->after_run) {
        timer->saved_profile_bytes = timer->runtime->after_run();
    }
}

// A profile has an event for each operator of each run, in the runtime's memory or in a file.
static bool is_profile_full(const Timer *timer, size_t fewest_runs) {
    int64_t limit = timer->options->profile_memory;
    if (!limit || timer->measured->latency.count < fewest_runs) {
        return false;
    }
    int64_t growth = own_memory().peak - timer->peak_after_warmup;
    return growth + timer->saved_profile_bytes > limit;
}

// A runtime's workers spin for a while after a run, on the cores that the other side needs.
static void wait_until_idle(void) {
    double give_up = microseconds(CLOCK_MONOTONIC) + LONGEST_SPIN_US;
    while (microseconds(CLOCK_MONOTONIC) < give_up) {
        double used_before = microseconds(CLOCK_PROCESS_CPUTIME_ID);
        usleep(IDLE_CHECK_US);
        double used = microseconds(CLOCK_PROCESS_CPUTIME_ID) - used_before;
        // Linux adds a running thread's time only at each tick, so the time alone can miss one.
        if (used < IDLE_CHECK_US / 2 && !has_running_worker()) {
            return;
        }
    }
}

bool wait_for_turn(size_t *runs) {
    wait_until_idle();
    const char answer[] = "ready\n";
    if (write(ANSWERS, answer, strlen(answer)) < 0) {
        fail(BAD_USAGE, "Turns are answered on descriptor 3: %s", strerror(errno));
    }
    *runs = 0;
    char letter;
    while (read(STDIN_FILENO, &letter, 1) == 1) {
        if (letter == '\n') {
            return true;
        }
        if (letter >= '0' && letter <= '9') {
            *runs = *runs * 10 + (size_t)(letter - '0');
        }
    }
    return false;
}

static void warm_up(Timer *timer) {
    bool binds = timer->options->bind_threads || timer->options->takes_turns;
    if (binds) {
        bind_threads();
    }
    for (size_t i = 0; i < timer->options->warmup; i++) {
        time_run(timer, &timer->measured->warmup);
    }
    generated.steps.count = 0;
    // Some runtimes start their workers only in their first run.
    if (binds) {
        bind_threads();
    }
    timer->peak_after_warmup = own_memory().peak;
}

static void time_at_once(Timer *timer) {
    const Options *options = timer->options;
    Samples *latency = &timer->measured->latency;
    double end = microseconds(CLOCK_MONOTONIC) + options->seconds * 1e6;
    while (latency->count < options->runs && !is_profile_full(timer, 1)) {
        time_run(timer, latency);
        bool may_end = options->seconds > 0 && latency->count >= options->fewest_runs;
        if (may_end && microseconds(CLOCK_MONOTONIC) > end) {
            return;
        }
    }
}

// Takes away the last run, which has `each` samples. It replaces the run that lies `back` before
// it, unless that is 0.
static void move_last(Samples *samples, size_t each, size_t back) {
    samples->count -= each;
    for (size_t i = samples->count; i < samples->count + each; i++) {
        samples->times[i - back * each] = samples->times[i];
    }
}

// Marsaglia's xorshift. It draws again in place of a division, which 32-bit ARM lacks.
static uint64_t random_below(uint64_t limit) {
    static uint64_t state = 88172645463325252u;
    uint64_t mask = 0;
    while (mask < limit) {
        mask = 2 * mask + 1;
    }
    do {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
    } while ((state & mask) >= limit);
    return state & mask;
}

// Reservoir sampling: each run has the same chance to be kept, whatever pattern the slow ones have.
static void time_for_duration(Timer *timer) {
    Measurements *measured = timer->measured;
    size_t most = timer->options->runs;
    double end = microseconds(CLOCK_MONOTONIC) + timer->options->duration * 1e6;
    do {
        time_run(timer, &measured->latency);
        if (measured->latency.count > most) {
            uint64_t drawn = random_below(measured->runs);
            size_t back = drawn < most ? most - (size_t)drawn : 0;
            move_last(&measured->latency, 1, back);
            move_last(&measured->starts, 1, back);
            move_last(&generated.steps, generated.token_count, back);
        }
    } while (microseconds(CLOCK_MONOTONIC) < end);
}

static void time_in_turns(Timer *timer) {
    size_t runs;
    // With a full profile it still answers, since to leave would cut the other side short.
    while (wait_for_turn(&runs)) {
        // The lab does not count the first run of a turn, so a profile needs two.
        for (size_t i = 0; i < runs && !is_profile_full(timer, 2); i++) {
            time_run(timer, &timer->measured->latency);
        }
    }
}

void measure(const Runtime *runtime, const Options *options, Measurements *measured) {
    Timer timer = {.runtime = runtime, .options = options, .measured = measured};
    warm_up(&timer);
    if (options->takes_turns) {
        time_in_turns(&timer);
    } else if (options->duration) {
        time_for_duration(&timer);
    } else {
        time_at_once(&timer);
    }
    measured->steady = phase_reached();
}
